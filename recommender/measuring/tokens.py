"""A token says where an entry was listed and by which strategy. It holds no reader and no time."""

import json
import zlib
from collections.abc import Sequence

from django.core import signing
from django.core.exceptions import ValidationError

from recommender.measuring.totals import Slot, split_of
from recommender.models import Tally
from recommender.registry import Reader, Recommender
from recommender.serving.results import Recommendation
from recommender.serving.traffic import page_traffic

SALT = "recommender.entry"


def make_tokens(
    recommender: Recommender,
    reader: Reader,
    entries: Sequence[Recommendation],
    placement: str,
    strategy: str | None = None,
) -> list[str]:
    """A token for each entry. `reader` and `strategy` are those that the list was asked for with."""
    if not (isinstance(placement, str) and placement.isprintable() and 0 < len(placement) <= Tally.MAX_NAME_LENGTH):
        message = f"A placement is a name of 1 to {Tally.MAX_NAME_LENGTH} characters, not {placement!r:.120}."
        raise ValidationError(message, code="placement")
    if not entries:
        return []
    identity = reader.identity
    by_chance = strategy is None and (identity is not None or reader.request is not None)
    slot = Slot(
        label=recommender.label,
        audience=Tally.Audience.READERS if identity else Tally.Audience.VISITORS,
        split=split_of(page_traffic(recommender)) if by_chance else "",
        placement=placement,
        strategy=entries[0].strategy[: Tally.MAX_NAME_LENGTH],
    )
    head, signer = signing.b64_encode(json.dumps(slot, separators=(",", ":")).encode()).decode(), _signer()
    return [signer.sign(f"{head}.{zlib.crc32(str(entry.item.pk).encode()):x}") for entry in entries]


def read_token(token: str) -> Slot | None:
    """`None` for a token that this site did not sign."""
    if not token.isascii():
        return None
    try:
        head, _, _ = _signer().unsign(token).partition(".")
    except signing.BadSignature:
        return None
    return Slot(*json.loads(signing.b64_decode(head.encode())))


def _signer() -> signing.Signer:
    return signing.Signer(salt=SALT)
