"""Impressions and clicks: signed tokens go out with a list, and come back as daily totals that name nobody."""

from recommender.measuring.events import MAX_TOKENS, record_events
from recommender.measuring.tokens import make_tokens

__all__ = ["MAX_TOKENS", "make_tokens", "record_events"]
