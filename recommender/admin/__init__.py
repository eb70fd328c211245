"""The app's pages in Django's admin. For an `AdminSite` of your own, call `register_admin(site)`."""

from django.contrib import admin

from recommender.admin.dashboard import DashboardAdmin
from recommender.admin.feedback import FeedbackAdmin
from recommender.admin.inspector import InspectorAdmin
from recommender.admin.issues import IssueAdmin
from recommender.admin.rules import RuleAdmin
from recommender.models import Dashboard, Inspector, Issue, Like, Rating, Read, Rule

__all__ = ["register_admin"]


def register_admin(site: admin.AdminSite) -> None:
    site.register(Dashboard, DashboardAdmin)
    site.register(Inspector, InspectorAdmin)
    site.register([Like, Rating, Read], FeedbackAdmin)
    site.register(Issue, IssueAdmin)
    site.register(Rule, RuleAdmin)


register_admin(admin.site)
