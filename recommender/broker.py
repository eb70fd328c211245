"""Whether the site has Celery workers to hand work to."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from celery import Celery


def celery_app() -> Celery[Any] | None:
    """The site's app, if it has a broker and does not run its tasks in the caller."""
    if not find_spec("celery"):
        return None
    from celery import current_app

    return current_app if current_app.conf.broker_write_url and not current_app.conf.task_always_eager else None
