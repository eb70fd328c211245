"""Signals for sites to receive. The sender is the registered model. A receiver that raises is logged."""

from django.dispatch import Signal

#: A reader's feedback changed: `item`, `user`, `kind` ("like", "rating" or "read") and `value` (None if removed).
feedback_changed = Signal()

#: A rebuild stored a model: `build`, and `activated`, which is false if it failed its checks.
build_finished = Signal()
