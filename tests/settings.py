"""The test site. TEST_DATABASE chooses sqlite (the default), postgresql or mariadb, on this machine."""

import json
import os
import tempfile
from pathlib import Path

import django

# Each run has its own database, so that runs can go side by side.
_NAME = f"test_recommender_{os.getpid()}"
_FILE = str(Path(tempfile.gettempdir()) / f"{_NAME}.sqlite3")
_DATABASES = {
    "sqlite": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": _FILE,  # in memory, a live server's threads would share one connection
        "TEST": {"NAME": _FILE},
        "OPTIONS": {"init_command": "PRAGMA synchronous=OFF"},
    },
    "postgresql": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": "postgres",
        "USER": os.environ.get("PGUSER", "postgres"),
        "HOST": "127.0.0.1",
        "TEST": {"NAME": _NAME},
    },
    "mariadb": {
        "ENGINE": "django.db.backends.mysql",
        "USER": os.environ.get("MARIADB_USER", "root"),
        "HOST": "127.0.0.1",
        "TEST": {"NAME": _NAME, "CHARSET": "utf8mb4"},
    },
}
DATABASES = {"default": _DATABASES[os.environ.get("TEST_DATABASE", "sqlite")]}

SECRET_KEY = "tests"
ALLOWED_HOSTS = ["testserver", "localhost", "127.0.0.1"]
INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "recommender",
    "tests.site",
]
# Only the app's own migration is under test.
MIGRATION_MODULES = dict.fromkeys(["admin", "auth", "contenttypes", "sessions"])
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
AUTH_USER_MODEL = "site.User"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if django.VERSION >= (6, 1):
    MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}
ROOT_URLCONF = "tests.site.urls"
STATIC_URL = "/static/"
TIME_ZONE = "UTC"

# A process that a test starts is handed the test's database, and any other settings.
globals().update(json.loads(os.environ.get("TEST_SETTINGS", "{}")))
