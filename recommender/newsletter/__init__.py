"""A letter for each subscriber: composing, rendering and sending it, at most once."""

from recommender.newsletter.subscriptions import is_unsubscribed, resubscribe, subscription_changed, unsubscribe

__all__ = ["is_unsubscribed", "resubscribe", "subscription_changed", "unsubscribe"]
