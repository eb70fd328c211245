"""A small magazine that shows the app at work. It is for one person on their own machine: never deploy it."""

from site_demo.celery import app as celery_app

__all__ = ["celery_app"]
