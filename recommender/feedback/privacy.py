"""Exporting and erasing what is stored about a reader, and letting old reads go."""

from collections.abc import Sequence
from typing import Any, cast

from django.db.models import F
from django.dispatch import Signal

from recommender import clock
from recommender.conf import options
from recommender.core.codes import Kind
from recommender.keys import batched
from recommender.models import AnonymousReads, Catalogue, Feedback, Read, ReaderKey
from recommender.models.base import write_transaction
from recommender.registry import Who, as_reader
from recommender.registry.reader import VISITOR_SESSION_KEY

ANONYMOUS_READS_DAYS = 90

#: For the app's other rooms that store something about users. Sent with `key`; a receiver returns more of the export.
user_exporting = Signal()
#: Sent with `keys`, and with `deleted`, which is true if the accounts themselves are gone.
users_erased = Signal()


def export_reader(who: Who) -> dict[str, Any]:
    """Everything stored about a reader, ready for JSON."""
    identity = as_reader(who).identity
    export: dict[str, Any] = {"likes": [], "ratings": [], "reads": []}
    rows = Feedback.objects.for_identity(identity).order_by("timestamp", "pk")
    for label, key, kind, value, seconds in rows.values_list(
        "item_key__label", "item_key__key", "kind", "value", "timestamp"
    ):
        entry = {"model": label, "id": key, "time": clock.to_datetime(seconds).isoformat() if seconds else None}
        if kind != Kind.READ:
            entry["value"] = value if kind == Kind.RATING else value > 0
        export[f"{Kind(kind).name.lower()}s"].append(entry)
    if identity and not identity.is_visitor:
        for _, more in user_exporting.send(None, key=identity.key):
            export |= cast("dict[str, Any]", more)
    return export


def erase_reader(who: Who) -> None:
    reader = as_reader(who)
    if identity := reader.identity:
        erase([identity.key], is_visitor=identity.is_visitor)
        if identity.is_visitor and reader.request:
            del reader.request.session[VISITOR_SESSION_KEY]


def erase(keys: Sequence[str], *, is_visitor: bool = False, deleted: bool = False) -> None:
    with write_transaction():
        known = ReaderKey.objects.filter(is_visitor=is_visitor)
        removed = sum(known.filter(key__in=batch).delete()[0] for batch in batched(keys))
        # A deleted user may be in a build through the site's own tables. The next rebuild prunes the builds before it.
        if removed or deleted:
            Catalogue.objects.update(erasures=F("erasures") + 1)
        if not is_visitor:
            users_erased.send(None, keys=keys, deleted=deleted)


def expire_reads(label: str) -> int:
    """Delete the reads that are past their retention, and count those of known readers. Undated ones stay."""
    days = options().READ_RETENTION_DAYS
    oldest_hour = clock.now() // 3600 - 24 * min(days or ANONYMOUS_READS_DAYS, ANONYMOUS_READS_DAYS)
    AnonymousReads.objects.filter(item_key__label=label, hour__lt=oldest_hour).delete()
    if days is None:
        return 0
    old = Read.objects.filter(item_key__label=label, timestamp__lt=clock.now() - days * 86400).exclude(timestamp=0)
    # In batches, so that readers' writes get their turn.
    ids = list(old.values_list("pk", flat=True))
    return sum(Feedback.objects.filter(pk__in=batch).delete()[0] for batch in batched(ids))
