from django.contrib import admin
from django.contrib.auth.views import LoginView
from django.urls import include, path

from site_demo.magazine import readers, views

urlpatterns = [
    path("", views.home, name="home"),
    path("articles/<int:pk>/", views.article, name="article"),
    path("sections/<int:pk>/", views.section, name="section"),
    path("cached/", views.cached, name="cached"),
    path("letter/", views.letter, name="letter"),
    path("switch/", readers.switch, name="switch"),
    path("accounts/login/", LoginView.as_view(), name="login"),
    path("admin/", admin.site.urls),
    path("recommender/", include("recommender.urls")),
]
