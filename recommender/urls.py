from django.urls import include, path

app_name = "recommender"
urlpatterns = [path("", include("recommender.pages.urls")), path("", include("recommender.rest.urls"))]
