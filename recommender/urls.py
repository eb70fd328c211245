from django.urls import URLPattern, URLResolver, include, path

app_name = "recommender"
urlpatterns: list[URLPattern | URLResolver] = [path("letters/", include("recommender.pages.letters"))]
urlpatterns += [path("", include("recommender.pages.urls")), path("", include("recommender.rest.urls"))]
