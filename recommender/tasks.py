"""Celery tasks. Each is safe to deliver twice. They need the `celery` extra."""

from celery import shared_task

from recommender import shortcuts
from recommender.registry import all_recommenders, get_recommender


@shared_task(acks_late=True)
def rebuild(label: str | None = None) -> dict[str, str]:
    """Rebuild one model, or all. A model that fails does not stop the others, and fails the task at the end."""
    outcomes, errors = {}, []
    for recommender in [get_recommender(label)] if label else all_recommenders():
        try:
            build = shortcuts.rebuild(recommender.model)
        except Exception as error:
            errors.append(error)
        else:
            outcome = (build.problem or f"Activated {build}.") if build else "Stepped aside for another rebuild."
            outcomes[recommender.label] = outcome
    if errors:
        raise errors[0]
    return outcomes
