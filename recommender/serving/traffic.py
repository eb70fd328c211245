"""Which strategy serves a reader."""

import hashlib
import random
from collections.abc import Callable, Mapping

from django.core.exceptions import ValidationError

from recommender.registry import Reader, Recommender
from recommender.registry.reader import Identity

#: An arm of `traffic` for letters alone, whose readers all get the same items.
SAME_PICKS = "same_picks"


def named_strategy(recommender: Recommender, name: object) -> str:
    """The strategy that was asked for, or the default."""
    if name is None:
        return next(iter(recommender.strategies))
    if not isinstance(name, str) or name not in recommender.all_strategies():
        known = ", ".join(recommender.all_strategies())
        raise ValidationError(f"There is no strategy {name!r:.80}. Choose from: {known}.", code="strategy")
    return name


def page_traffic(recommender: Recommender) -> dict[str, float]:
    """The arms that are strategies, and that have a share."""
    return {name: share for name, share in (recommender.traffic or {}).items() if share and name != SAME_PICKS}


def strategy_chooser(recommender: Recommender, name: object = None) -> Callable[[Reader], str]:
    """Gives each reader the strategy that was asked for, or else their arm of the live comparison."""
    named, traffic = named_strategy(recommender, name), page_traffic(recommender) if name is None else {}

    def choose(reader: Reader) -> str:
        if not traffic:
            return named
        if identity := reader.identity:
            return arm_at(traffic, stable_share(identity, recommender.label))
        if reader.request is None:
            return named
        # Every list of one page view falls in the same arm.
        return arm_at(traffic, vars(reader.request).setdefault("_recommender_share", random.random()))

    return choose


def stable_share(identity: Identity, purpose: str) -> float:
    """A number from 0 to 1 that is always the same for a reader, and unrelated between purposes."""
    digest = hashlib.blake2b(f"{purpose}\0{identity.is_visitor:d}{identity.key}".encode(), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48


def arm_at(traffic: Mapping[str, float], share: float) -> str:
    left = share * float(sum(traffic.values()))
    for name, size in traffic.items():
        left -= float(size)
        if left < 0:
            return name
    return next(iter(traffic))
