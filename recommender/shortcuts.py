"""The Python interface. A reader is a user, `AnonymousUser`, a request, or `None` for anonymous.

Each function has a twin for async views, named with a leading "a": `arecommend`, `alike` and so on.
"""

import logging
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from typing import Any

from asgiref.sync import sync_to_async
from django.core.exceptions import ValidationError
from django.db.models import Manager, Model, QuerySet

from recommender.building.leases import Busy
from recommender.feedback import privacy, writes
from recommender.models import Build
from recommender.registry import Who, as_reader, get_recommender
from recommender.serving.results import Recommendation

logger = logging.getLogger(__name__)

ModelOrLabel = type[Model] | str


def like(reader: Who, item: Model) -> None:
    writes.set_like(reader, item, True)


def dislike(reader: Who, item: Model) -> None:
    writes.set_like(reader, item, False)


def unlike(reader: Who, item: Model) -> None:
    """Clear a like or a dislike."""
    writes.set_like(reader, item, None)


def rate(reader: Who, item: Model, value: float) -> None:
    writes.set_rating(reader, item, value)


def unrate(reader: Who, item: Model) -> None:
    writes.clear_rating(reader, item)


def record_read(reader: Who, item: Model) -> None:
    writes.record_read(reader, item)


def recommend(
    reader: Who,
    model: ModelOrLabel | Sequence[ModelOrLabel],
    n: int = 10,
    *,
    near: Model | None = None,
    within: QuerySet[Any] | Sequence[QuerySet[Any]] | None = None,
    exclude: Any = (),
    strategy: str | None = None,
    **filters: Any,
) -> list[Recommendation]:
    """What the reader should read next. Given several models, one list that mixes them."""
    from recommender.serving.lists import Ask, serve
    from recommender.serving.mixing import serve_mixed

    if isinstance(model, list | tuple):
        recommenders = list(dict.fromkeys(map(get_recommender, model)))
        return serve_mixed(recommenders, reader, Ask(n, strategy, within=within, filters=filters), near, exclude)
    recommender = get_recommender(model)  # type: ignore[arg-type]
    if near is not None and not (isinstance(near, Model) and get_recommender(near) is recommender):
        raise ValidationError(f"near must be an item of {recommender.label}, not {near!r:.80}.", code="near")
    ask = Ask(n, strategy, None if near is None else recommender.key(near), within=within, filters=filters)
    return serve(recommender, as_reader(reader, recommender), ask, exclude)


def similar(
    item: Model,
    n: int = 10,
    *,
    reader: Who = None,
    within: QuerySet[Any] | None = None,
    exclude: Any = (),
    strategy: str | None = None,
    **filters: Any,
) -> list[Recommendation]:
    """Items like this one, among those that the reader may see."""
    from recommender.serving.lists import Ask, serve

    recommender = get_recommender(item)
    ask = Ask(n, strategy, recommender.key(item), personal=False, within=within, filters=filters)
    return serve(recommender, as_reader(reader, recommender), ask, exclude)


def recommend_many(
    users: Iterable[Who] | Manager[Any],
    model: ModelOrLabel,
    n: int = 10,
    *,
    within: QuerySet[Any] | None = None,
    strategy: str | None = None,
) -> Iterator[tuple[Any, list[Recommendation]]]:
    """Each user with their list, in order and in bounded memory."""
    from recommender.serving.batches import serve_many
    from recommender.serving.lists import Ask
    from recommender.serving.traffic import named_strategy

    recommender = get_recommender(model)
    named_strategy(recommender, strategy)  # the generator would refuse it only when first read
    if not isinstance(users, Iterable | Manager):
        raise ValidationError(f"users must be a queryset or a list of users, not {users!r:.80}.", code="users")
    return serve_many(recommender, users, Ask(n, strategy, within=within))


def similar_users(
    user: Who, model: ModelOrLabel, n: int = 10, *, within: QuerySet[Any] | None = None, strategy: str | None = None
) -> list[Recommendation]:
    """Up to `n` active users whose likes and ratings are closest to this one's."""
    from recommender.serving import people

    return people.similar_users(get_recommender(model), as_reader(user), n, within, strategy)


def predict(reader: Who, item: Model, *, strategy: str | None = None) -> float:
    """The rating that the reader would give, or a number from -1 to 1 where the model has likes only."""
    from recommender.serving import predictions

    recommender = get_recommender(item)
    return predictions.predict(recommender, as_reader(reader), recommender.key(item), strategy)


def rebuild(model: ModelOrLabel, *, force: bool = False) -> Build | None:
    """Train, check and activate. A build with a `problem` serves only if forced. `None`: another rebuild is running."""
    from recommender.building import rebuild as building

    try:
        return building.rebuild(get_recommender(model), force)
    except Busy as busy:
        logger.warning("%s", busy)
        return None


def export_reader(user: Who) -> dict[str, Any]:
    return privacy.export_reader(user)


def erase_reader(user: Who) -> None:
    privacy.erase_reader(user)


alike = sync_to_async(like)
adislike = sync_to_async(dislike)
aunlike = sync_to_async(unlike)
arate = sync_to_async(rate)
aunrate = sync_to_async(unrate)
arecord_read = sync_to_async(record_read)
arecommend = sync_to_async(recommend)
asimilar = sync_to_async(similar)
asimilar_users = sync_to_async(similar_users)
apredict = sync_to_async(predict)
arebuild = sync_to_async(rebuild)
aexport_reader = sync_to_async(export_reader)
aerase_reader = sync_to_async(erase_reader)


async def arecommend_many(*args: Any, **kwargs: Any) -> AsyncIterator[tuple[Any, list[Recommendation]]]:
    lists = await sync_to_async(recommend_many)(*args, **kwargs)
    while pair := await sync_to_async(lambda: next(lists, None))():
        yield pair
