"""What the commands share."""

from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError

from recommender.registry import NotRegistered, Recommender, all_recommenders, get_recommender


class RecommenderCommand(BaseCommand):
    """Reports bad input in one line, with no traceback."""

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except NotRegistered as error:
            raise CommandError(str(error)) from error
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error


def chosen_recommenders(label: str | None) -> list[Recommender]:
    """The named model's recommender, or all of them."""
    if label is None and not all_recommenders():
        raise CommandError("No model is registered. Declare a Recommender in an app's recommenders.py.")
    return all_recommenders() if label is None else [get_recommender(label)]
