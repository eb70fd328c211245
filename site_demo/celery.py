"""The site's Celery app. The demo runs without it; the schedule is in settings.py.

CELERY_BROKER_URL=redis://localhost:6379/0 celery --app site_demo worker --beat
"""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site_demo.settings")

app = Celery("site_demo")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
