"""DEMO_DATA names a folder to show in place of the sample. DEMO_DATABASE names the SQLite file."""

import os
import zlib
from pathlib import Path

import django
from celery.schedules import crontab

BASE_DIR = Path(__file__).resolve().parent

DEMO_DATA = Path(os.environ["DEMO_DATA"]).expanduser().resolve() if os.environ.get("DEMO_DATA") else None
DEMO_PORT = os.environ.get("DEMO_PORT") or "8000"
# Each folder has its own database, so that going back and forth loses nothing.
_NAME = f"{DEMO_DATA.name}-{zlib.crc32(bytes(DEMO_DATA)):08x}" if DEMO_DATA else "sample"

DEBUG = True
SECRET_KEY = "the demo is served on loopback only"
ALLOWED_HOSTS = ["localhost", "127.0.0.1"]

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "recommender",
    "site_demo.magazine",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "site_demo.magazine.context.masthead",
            ]
        },
    }
]
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": os.environ.get("DEMO_DATABASE") or BASE_DIR.parent / f"demo-{_NAME}.sqlite3",
        "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": "PRAGMA journal_mode=WAL"},
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
ROOT_URLCONF = "site_demo.urls"
STATIC_URL = "/static/"
TIME_ZONE = "UTC"
LOGIN_REDIRECT_URL = "home"
# Browsers share cookies between ports, and the developer's own site may be on the next one.
SESSION_COOKIE_NAME = f"demo_session_{DEMO_PORT}"
if django.VERSION >= (6, 1):
    MAILERS = {"default": {"BACKEND": "django.core.mail.backends.console.EmailBackend"}}
else:
    EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"
DEFAULT_FROM_EMAIL = "The Long Table <letters@example.com>"

RECOMMENDER = {"BASE_URL": f"http://localhost:{DEMO_PORT}"}

CELERY_BROKER_URL = os.environ.get("CELERY_BROKER_URL")
CELERY_BEAT_SCHEDULE = {
    "rebuild": {"task": "recommender.tasks.rebuild", "schedule": crontab(minute=0)},
    "evaluate": {"task": "recommender.tasks.evaluate", "schedule": crontab(minute=30, hour=3)},
}
