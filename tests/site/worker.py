"""The test site's Celery app."""

import os

from celery import Celery

app = Celery("site", broker=os.environ["TEST_BROKER"], backend=os.environ["TEST_BROKER"])
app.autodiscover_tasks()
