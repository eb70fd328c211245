from django.apps import apps
from django.urls import path

from recommender.rest import feedback, lists

if apps.is_installed("drf_spectacular"):
    from recommender.rest import openapi  # noqa: F401

urlpatterns = [
    path("events/", feedback.Events.as_view(), name="events"),
    path("me/data/", feedback.MyData.as_view(), name="my-data"),
    path("<model>/recommendations/", lists.Recommendations.as_view(), name="recommendations"),
    path("<model>/similar-users/", lists.SimilarUsers.as_view(), name="similar-users"),
    path("<model>/feedback/", feedback.ManyFeedback.as_view(), name="many-feedback"),
    path("<model>/<path:key>/similar/", lists.Similar.as_view(), name="similar"),
    path("<model>/<path:key>/feedback/", feedback.Feedback.as_view(), name="feedback"),
    path("<model>/<path:key>/like/", feedback.Like.as_view(), name="like"),
    path("<model>/<path:key>/rating/", feedback.Rating.as_view(), name="rating"),
    path("<model>/<path:key>/read/", feedback.Read.as_view(), name="read"),
]
