from django.urls import URLPattern, URLResolver, include, path

app_name = "recommender"
urlpatterns: list[URLPattern | URLResolver] = []
urlpatterns += [path("", include("recommender.pages.urls")), path("", include("recommender.rest.urls"))]
