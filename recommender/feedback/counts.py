"""The numbers beside the buttons: at most two queries, however many items there are on the page."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count

from recommender.core.codes import Kind
from recommender.keys import batched
from recommender.models import Feedback
from recommender.registry import Reader, Recommender


@dataclass(slots=True)
class ItemTally:
    """Everyone's feedback on one item, and the reader's own."""

    likes: int = 0
    dislikes: int = 0
    rating_count: int = 0
    rating_total: float = 0
    my_like: bool | None = None
    my_rating: float | None = None

    @property
    def rating_mean(self) -> float | None:
        return self.rating_total / self.rating_count if self.rating_count else None


def tallies(recommender: Recommender, keys: Iterable[str], reader: Reader | None = None) -> dict[str, ItemTally]:
    """A tally for each key. Visibility is the caller's business."""
    found = {key: ItemTally() for key in keys}
    identity = reader.identity if reader else None
    for batch in batched(list(found)):
        chosen = {"item_key__label": recommender.label, "item_key__key__in": batch, "kind__lt": Kind.READ}
        columns = "item_key__key", "kind", "value"
        for key, kind, value, count in Feedback.objects.filter(**chosen).values_list(*columns).annotate(n=Count("*")):
            if kind == Kind.RATING:
                found[key].rating_count += count
                found[key].rating_total += count * value
            elif value > 0:
                found[key].likes += count
            else:
                found[key].dislikes += count
        if identity is None:
            continue
        for key, kind, value in Feedback.objects.for_identity(identity).filter(**chosen).values_list(*columns):
            if kind == Kind.RATING:
                found[key].my_rating = value
            else:
                found[key].my_like = value > 0
    return found
