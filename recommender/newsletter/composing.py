"""From a chunk of subscribers to their letters, in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils import translation

from recommender.garbage import collection_paused
from recommender.keys import batched, existing, key_of
from recommender.measuring.totals import Slot, bucket_of, split_of
from recommender.models import Delivery, Issue, Tally, Unsubscription
from recommender.newsletter.issues import eligible_items
from recommender.newsletter.subscriptions import load_subscribers, subscriber_keys
from recommender.registry import Reader, Recommender, get_recommender
from recommender.registry.reader import Identity
from recommender.serving.batches import USERS_PER_CHUNK, serve_many
from recommender.serving.lists import Ask
from recommender.serving.results import Recommendation
from recommender.serving.traffic import SAME_PICKS, stable_share

State = Delivery.State


@dataclass(slots=True)
class Letter:
    reader: Reader
    user_key: str
    address: str
    earlier: str | None = None  # what an earlier run made of it
    skipped: State | None = None
    arm: str = ""
    entries: list[Recommendation] = field(default_factory=list)
    item_keys: list[str] = field(default_factory=list)

    @classmethod
    def to(cls, user: Any, recommender: Recommender) -> Letter:
        reader = Reader(user, recommender.get_language(user) or settings.LANGUAGE_CODE)
        return cls(reader, key_of(user, get_user_model()), address_of(user))

    @property
    def identity(self) -> Identity:
        return Identity(False, self.user_key)

    @property
    def bucket(self) -> int:
        return bucket_of(self.identity)


def address_of(user: Any) -> str:
    """The user's email address, or nothing if it is not a valid one."""
    address = str(getattr(user, user.get_email_field_name(), "") or "").strip()
    try:
        validate_email(address)
    except ValidationError:
        return ""
    return address


def all_letters(issue: Issue) -> Iterator[list[Letter]]:
    """Every subscriber's letter, a chunk at a time."""
    for keys in batched(subscriber_keys(get_recommender(issue.label)), USERS_PER_CHUNK):
        with collection_paused():
            letters = compose(issue, keys)
        yield letters


def compose(issue: Issue, user_keys: Sequence[str]) -> list[Letter]:
    """A letter for each of these users who is still a subscriber. It either has entries, or says why it is skipped."""
    recommender = get_recommender(issue.label)
    users = load_subscribers(recommender, user_keys)
    letters = [Letter.to(users[key], recommender) for key in user_keys if key in users]
    this_issue = Delivery.objects.filter(issue=issue.pk, user_key__in=user_keys)
    earlier = dict(this_issue.values_list("user_key", "state")) if issue.pk else {}
    gone = set(Unsubscription.objects.filter(label=issue.label, user_key__in=user_keys).values_list("user_key"))
    for letter in letters:
        letter.earlier = earlier.get(letter.user_key)
        if letter.earlier in Delivery.FINAL:
            letter.skipped = State(letter.earlier)
        elif not letter.reader.user.is_active:
            letter.skipped = State.INACTIVE
        elif (letter.user_key,) in gone:
            letter.skipped = State.UNSUBSCRIBED
        elif not letter.address:
            letter.skipped = State.NO_ADDRESS
    fill(issue, [letter for letter in letters if not letter.skipped])
    return letters


def fill(issue: Issue, letters: Sequence[Letter]) -> None:
    """Choose the entries of each letter."""
    if not letters:
        return
    recommender, within, sent = get_recommender(issue.label), eligible_items(issue), _sent_before(issue, letters)
    traffic = recommender.traffic or {}
    same_share = float(traffic.get(SAME_PICKS, 0)) / float(sum(traffic.values()) or 1)
    groups: defaultdict[tuple[str, bool], list[Letter]] = defaultdict(list)
    for letter in letters:
        gets_the_same = same_share > 0 and stable_share(letter.identity, f"{issue.label} letters") < same_share
        groups[letter.reader.language, gets_the_same].append(letter)
    for (language, gets_the_same), group in groups.items():
        ask = Ask(issue.n, "popular" if gets_the_same else None, within=within, medium="letters", lead=issue.picks)
        with translation.override(language):
            lists = serve_many(recommender, [letter.reader for letter in group], ask, lambda _: sent)
            for letter, (_, entries) in zip(group, lists, strict=True):
                if entries:
                    letter.entries, letter.arm = entries, SAME_PICKS if gets_the_same else entries[0].strategy
                    letter.item_keys = [str(entry.item.pk) for entry in entries]
                else:
                    letter.skipped = State.EMPTY


def _sent_before(issue: Issue, letters: Sequence[Letter]) -> dict[Identity | None, list[str]]:
    others = list(Issue.objects.filter(label=issue.label).exclude(name=issue.name).values_list("pk", flat=True))
    rows = Delivery.objects.filter(user_key__in=[letter.user_key for letter in letters], issue__in=others)
    sent: defaultdict[Identity | None, list[str]] = defaultdict(list)
    for user_key, items in rows.values_list("user_key", "items"):
        sent[Identity(False, user_key)] += items
    return sent


def is_still_right(issue: Issue, letter: Letter) -> bool:
    """Whether the reader still wants letters, and may still see everything that this one names."""
    recommender = get_recommender(issue.label)
    behind = (entry.reason.item for entry in letter.entries if entry.reason.item is not None)
    named = {*letter.item_keys, *map(recommender.key, behind)}
    with translation.override(letter.reader.language):
        visible = existing(recommender.visible_to(letter.reader), named)
    return visible == named and not Unsubscription.objects.filter(label=issue.label, user_key=letter.user_key).exists()


def slot_of(issue: Issue, arm: str) -> Slot:
    """Where this issue's letters and clicks are counted."""
    split = split_of(get_recommender(issue.label).traffic)
    return Slot(issue.label, Tally.Audience.SUBSCRIBERS, split, issue.name, arm[: Tally.MAX_NAME_LENGTH])
