"""Counting what a browser reports."""

from collections import Counter

from django.core.exceptions import ValidationError

from recommender.feedback import limits
from recommender.measuring import totals
from recommender.measuring.tokens import read_token
from recommender.measuring.totals import Slot
from recommender.registry import Reader, Who, all_recommenders, as_reader
from recommender.registry.reader import Identity

MAX_TOKENS = 200
MAX_TOKEN_LENGTH = 4000


def record_events(request: Who, seen: object = (), clicked: object = ()) -> None:
    """Count the tokens. A forged one is ignored, since a page may outlive the key that signed it."""
    in_view, followed = _valid_tokens("seen", seen), _valid_tokens("clicked", clicked)
    if not (in_view or followed):
        return
    reader = as_reader(request)
    assert reader.request is not None
    tracked = {each.label for each in all_recommenders() if each.may_track(reader.request)}
    if not tracked or not limits.may_write(reader, "events"):
        return
    client = client_identity(reader)
    shown: Counter[Slot] = Counter()
    clicks: Counter[Slot] = Counter()
    # What was clicked was in view, even if that report never came.
    for token in in_view | followed:
        if (slot := read_token(token)) and slot.label in tracked:
            shown[slot] += is_first_this_hour(client, "seen", token)
            clicks[slot] += token in followed and is_first_this_hour(client, "clicked", token)
    for slot in sorted(shown + clicks):
        totals.add(slot, totals.bucket_of(client), shown[slot], clicks[slot])


def client_identity(reader: Reader) -> Identity:
    """The reader's identity, or for want of a session one made of their address and browser."""
    assert reader.request is not None
    return reader.identity or Identity(True, repr(limits.client_of(reader.request)))


def is_first_this_hour(client: Identity, event: str, token: str) -> bool:
    return limits.is_allowed(1, 3600, client, event, token)


def _valid_tokens(name: str, tokens: object) -> set[str]:
    if not isinstance(tokens, list | tuple) or len(tokens) > MAX_TOKENS:
        raise ValidationError(f"{name} must be a list of at most {MAX_TOKENS} tokens.", code=name)
    if not all(isinstance(token, str) and len(token) <= MAX_TOKEN_LENGTH for token in tokens):
        raise ValidationError(f"{name} must hold only the tokens that came with a list.", code=name)
    return set(tokens)
