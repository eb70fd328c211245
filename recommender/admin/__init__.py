"""The app's pages in Django's admin. For an `AdminSite` of your own, call `register_admin(site)`."""

from django.contrib import admin

from recommender.admin.dashboard import DashboardAdmin
from recommender.models import Dashboard

__all__ = ["register_admin"]


def register_admin(site: admin.AdminSite) -> None:
    site.register(Dashboard, DashboardAdmin)


register_admin(admin.site)
