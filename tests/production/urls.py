"""A site's own views. They are atomic whenever the database says ATOMIC_REQUESTS."""

from django.http import HttpResponse
from django.template import engines
from django.urls import path

from recommender import shortcuts
from tests.site import urls
from tests.site.models import Article

PAGE = """{% load recommender %}<h1>{{ article.title }}</h1>
{% like_buttons article %}{% rating_stars article %}{% track_read article %}
{% recommendations "site.Article" n=5 near=article %}{% similar_items article n=5 %}"""
#: How often a whole page has this in it.
ENTRY, ENTRIES = 'href="/article/', 10


def page(request, pk):
    article = Article.objects.get(pk=pk)
    shortcuts.record_read(request, article)
    return HttpResponse(engines["django"].from_string(PAGE).render({"article": article}, request))


def like(request, pk):
    write = shortcuts.like if request.method == "PUT" else shortcuts.unlike
    write(request, Article.objects.get(pk=pk))
    return HttpResponse()


urlpatterns = [*urls.urlpatterns, path("article/<int:pk>/", page), path("article/<int:pk>/like/", like)]
