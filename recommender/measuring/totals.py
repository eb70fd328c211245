"""Adding to the daily totals."""

import zlib
from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from django.db.models import Case, F, When
from django.utils import timezone

from recommender.models import Tally
from recommender.registry.reader import Identity
from recommender.serving.traffic import stable_share

BUCKETS = 64


class Slot(NamedTuple):
    """Where something was shown, and what chose it. The names are `Tally`'s."""

    label: str
    audience: str
    split: str
    placement: str
    strategy: str


def bucket_of(identity: Identity) -> int:
    return int(stable_share(identity, "bucket") * BUCKETS)


def split_of(traffic: Mapping[str, float] | None) -> str:
    """Names a comparison. Other shares put readers in other arms, so they start a new one."""
    arms = [(name, float(share)) for name, share in (traffic or {}).items() if share]
    return f"{zlib.crc32(repr(arms).encode()):08x}" if len(arms) > 1 else ""


def today() -> date:
    return timezone.now().astimezone(timezone.get_default_timezone()).date()


def add(slot: Slot, bucket: int, shown: int = 0, clicks: int = 0) -> None:
    """Each step is one statement, so that concurrent requests lose no count."""
    where = {**slot._asdict(), "day": today(), "bucket": bucket}
    row, more = Tally.objects.filter(**where), {"shown": F("shown") + shown, "clicks": F("clicks") + clicks}
    if not row.update(**more):
        Tally.objects.bulk_create([Tally(**where)], ignore_conflicts=True)
        row.update(**more)


def add_shown(slot: Slot, by_bucket: Mapping[int, int]) -> None:
    """Add to many buckets in two statements."""
    where = {**slot._asdict(), "day": today()}
    Tally.objects.bulk_create([Tally(**where, bucket=bucket) for bucket in sorted(by_bucket)], ignore_conflicts=True)
    more = Case(*(When(bucket=bucket, then=count) for bucket, count in by_bucket.items()))
    Tally.objects.filter(**where, bucket__in=by_bucket).update(shown=F("shown") + more)
