from django.apps import apps
from django.urls import path

from recommender.web.lazy import LazyView

if apps.is_installed("drf_spectacular"):
    from recommender.rest import openapi  # noqa: F401

urlpatterns = [
    path("events/", LazyView("recommender.rest.feedback.Events"), name="events"),
    path("me/data/", LazyView("recommender.rest.feedback.MyData"), name="my-data"),
    path("<model>/recommendations/", LazyView("recommender.rest.lists.Recommendations"), name="recommendations"),
    path("<model>/similar-users/", LazyView("recommender.rest.lists.SimilarUsers"), name="similar-users"),
    path("<model>/feedback/", LazyView("recommender.rest.feedback.ManyFeedback"), name="many-feedback"),
    path("<model>/<path:key>/similar/", LazyView("recommender.rest.lists.Similar"), name="similar"),
    path("<model>/<path:key>/feedback/", LazyView("recommender.rest.feedback.Feedback"), name="feedback"),
    path("<model>/<path:key>/like/", LazyView("recommender.rest.feedback.Like"), name="like"),
    path("<model>/<path:key>/rating/", LazyView("recommender.rest.feedback.Rating"), name="rating"),
    path("<model>/<path:key>/read/", LazyView("recommender.rest.feedback.Read"), name="read"),
]
