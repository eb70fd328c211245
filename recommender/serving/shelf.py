"""Asks the site's database, which has the last word, what may be listed and named."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any

from django.core.exceptions import FieldError, ValidationError
from django.db import connections
from django.db.models import Manager, QuerySet

from recommender.keys import KEYS_PER_QUERY, by_key, existing
from recommender.registry import Reader, Recommender

# Up to this many candidates are fetched whole in the query that checks them. Of more, only the chosen are.
FETCH_WHILE_CHECKING = 80


class Shelf:
    """The items open to one reader, or to several who have the same rights."""

    def __init__(
        self,
        visible: QuerySet[Any],
        eligible: QuerySet[Any],
        cache: dict[str, Any] | None = None,
        condition: Hashable = (),
    ) -> None:
        """`cache` has instances from earlier shelves of the same querysets. Their visibility is asked again."""
        self.visible, self.eligible = visible, eligible
        #: Names the filter, so that the rows which met it a moment ago can be tried first.
        self.condition = condition
        self.instances: dict[str, Any] = {} if cache is None else cache
        self.listable: set[str] = set()
        self.nameable: set[str] = set()
        self.checked: set[str] = set()
        #: Every eligible key, once they are known.
        self.all_keys: list[str] | None = None
        #: Those of them that the last selection had no row for.
        self.strangers: list[str] = []

    def check(self, keys: Iterable[str], maybe_named: Iterable[str] = ()) -> None:
        """Find out which of the keys are `listable`. If it costs no query, look at those that a reason may name too."""
        wanted = {*keys, *(maybe_named if self.eligible is self.visible else ())} - self.checked
        if self.all_keys is not None or not wanted:
            return
        self.checked |= wanted
        if len(wanted) <= FETCH_WHILE_CHECKING:
            found = by_key(self.eligible, wanted)
            self.instances.update(found)
            self.listable.update(found)
        else:
            self.listable |= existing(self.eligible, wanted)

    def read_all_keys(self, most: int | None) -> None:
        """Learn every eligible key, unless there are more than `most`."""
        keys = self.eligible.order_by().values_list("pk", flat=True)
        found = list(keys[: most + 1] if most else keys)
        if most is None or len(found) <= most:
            self.all_keys = list(map(str, found))
            self.listable = set(self.all_keys)

    def fetch(self, listed: Collection[str], named: Collection[str]) -> None:
        """Load the instances of the chosen items, and of those among `named` that are visible."""
        settled = self.listable | self.checked if self.eligible is self.visible else self.listable
        self.nameable = self.listable.intersection(named)
        doubtful = {key for key in named if key not in settled}
        missing = {key for key in (*listed, *self.nameable) if key not in self.instances}
        if len(doubtful) > FETCH_WHILE_CHECKING:
            doubtful = existing(self.visible, doubtful)
            self.nameable |= doubtful
            doubtful -= self.instances.keys()
        # What `filter_candidates` annotates or prefetches belongs on the listed items.
        if self.eligible is not self.visible and missing:
            self.instances.update(by_key(self.eligible, missing))
            missing = set()
        found = by_key(self.visible, missing | doubtful) if missing or doubtful else {}
        self.instances.update(found)
        self.nameable.update(found)


def querysets(
    recommender: Recommender, published: QuerySet[Any], reader: Reader
) -> tuple[QuerySet[Any], QuerySet[Any]]:
    """What the reader may see, and what is worth listing for them."""
    visible = recommender.restrict(published, reader)
    return visible, recommender.filter_candidates(visible, reader)


def narrowed(items: QuerySet[Any], within: object, filters: Mapping[str, Any] | None = None) -> QuerySet[Any]:
    """The items that are in the queryset `within`, and that match the exact lookups."""
    for name, value in (filters or {}).items():
        try:
            if isinstance(value, str) and "\0" in value:
                raise ValueError("text cannot hold a null character")
            items = items.filter(**{name: value})
        except (FieldError, TypeError, ValueError, ValidationError) as error:
            raise ValidationError(f"{name} cannot be {value!r:.80}.", code="filter") from error
    if within is None:
        return items
    subset = within.all() if isinstance(within, Manager) else within
    if not isinstance(subset, QuerySet) or not shares_rows(subset.model, items.model):
        raise ValidationError(f"within must be a queryset of {items.model._meta.label}.", code="within")
    if subset.query.is_sliced or subset.query.combinator:
        keys = list(subset.values_list("pk", flat=True))
        # MySQL allows no LIMIT in a subquery, and the others only so many parameters.
        is_inlined = len(keys) <= KEYS_PER_QUERY or connections[items.db].vendor == "mysql"
        return items.filter(pk__in=keys if is_inlined else subset.values("pk"))
    if subset.model is items.model and _is_plain(subset) and _is_plain(items):
        # Unlike a subquery, the database need not list the whole subset first.
        return items & subset.order_by()
    return items.filter(pk__in=subset.values("pk"))


def added_conditions(published: QuerySet[Any], eligible: QuerySet[Any]) -> Hashable:
    """What was filtered on beyond `get_queryset`, whose own conditions often hold the present time."""
    return tuple(eligible.query.where.children[len(published.query.where.children) :])


def shares_rows(one: Any, other: Any) -> bool:
    one, other = one._meta.concrete_model, other._meta.concrete_model
    return issubclass(one, other) or issubclass(other, one)


def _is_plain(items: QuerySet[Any]) -> bool:
    query = items.query
    return not (query.annotations or query.distinct or query.extra or query.values_select)
