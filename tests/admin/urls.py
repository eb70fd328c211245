from django.contrib.admin import AdminSite
from django.urls import path

from recommender.admin import register_admin
from tests.site.urls import urlpatterns as usual

desk = AdminSite(name="desk")
register_admin(desk)

urlpatterns = [path("desk/", desk.urls), *usual]
