"""An app for a test's other processes, in which every user subscribes."""

from django.apps import AppConfig
from django.conf import settings
from django.contrib.auth import get_user_model


class Config(AppConfig):
    name = __name__

    def ready(self):
        from recommender.registry import get_recommender

        get_recommender("site.article").get_subscribers = lambda: get_user_model().objects.order_by("pk")


def site_settings(smtp):
    apps = [*settings.INSTALLED_APPS, f"{__name__}.Config"]
    return {"INSTALLED_APPS": apps, "RECOMMENDER": settings.RECOMMENDER, **smtp.settings}
