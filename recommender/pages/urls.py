from django.urls import path

from recommender.pages import views

urlpatterns = [
    path("widgets/fill/", views.fill, name="widgets-fill"),
    path("widgets/submit/", views.submit, name="widgets-submit"),
    path("widgets/report/", views.report, name="widgets-report"),
]
