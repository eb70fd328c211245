"""A URLconf whose one page renders `settings.PAGE`, under a strict CSP."""

from django.conf import settings
from django.contrib.auth.views import LoginView
from django.http import HttpResponse
from django.template import engines
from django.urls import include, path
from django.utils import translation
from django.utils.decorators import method_decorator
from django.views.decorators.cache import cache_control, cache_page
from rest_framework.renderers import StaticHTMLRenderer
from rest_framework.response import Response
from rest_framework.views import APIView

from tests.site.models import Article

FRAME = """{% load cache i18n static recommender %}
{% get_current_language as code %}{% get_current_language_bidi as rtl %}
<!doctype html><html lang="{{ code }}" dir="{{ rtl|yesno:'rtl,ltr' }}"><head><title>Article</title>
<link rel="stylesheet" href="/site.css">{% recommender_assets %}</head>
<body><main><h1>{{ article.title }}</h1>BODY</main></body></html>"""
WIDGETS = """{% like_buttons article %}{% rating_stars article %}{% track_read article %}
{% recommendations "site.Article" n=5 heading="For you" %}"""
STYLE = "html { color-scheme: light dark; background: Canvas; font-family: sans-serif }"
TEMPLATES = {
    # With CSRF_USE_SESSIONS, Django would answer a request for the icon that the login overtook by deleting the cookie.
    "registration/login.html": """<link rel="icon" href="data:,">
<form method="post">{% csrf_token %}{{ form }}<button>Log in</button></form>""",
    "card.html": "{% load recommender %}{% like_buttons card %}{% rating_stars card %}",
    "cards.html": '{% for entry in entries %}{% include "card.html" with card=entry.item %}{% endfor %}',
    "titles.html": "{% for entry in entries %}[{{ entry.title }}]{% endfor %}{{ user }}",
    "base.html": "{% load cache %}{% cache 600 side %}{% block side %}{% endblock %}{% endcache %}",
}


def use(settings, body=WIDGETS):
    """Serve this site, with `body` on its pages."""
    from django.core.cache import cache

    cache.clear()
    [engine] = settings.TEMPLATES
    loaders = [("django.template.loaders.locmem.Loader", TEMPLATES), "django.template.loaders.app_directories.Loader"]
    options = {**engine["OPTIONS"], "loaders": [("django.template.loaders.cached.Loader", loaders)]}
    settings.TEMPLATES = [{**engine, "APP_DIRS": False, "OPTIONS": options}]
    settings.ROOT_URLCONF, settings.PAGE = __name__, FRAME.replace("BODY", body)


def page(request, pk):
    articles = Article.objects.order_by("pk")[: int(request.GET.get("many", 0))]
    context = {"article": Article.objects.filter(pk=pk).first(), "articles": articles, "Article": Article.objects}
    with translation.override(request.GET.get("language", "en")):
        html = engines["django"].from_string(settings.PAGE).render(context, request)
    return HttpResponse(html, headers={"Content-Security-Policy": "default-src 'self'"})


class ApiPage(APIView):
    """Cached as DRF's manual shows, so that the cache sees DRF's request and not Django's."""

    renderer_classes = [StaticHTMLRenderer]

    @method_decorator(cache_page(600))
    def get(self, request, pk):
        return Response(page(request, pk).text)


def fragment(request, pk):
    source = "{% load recommender %}{% like_buttons article deferred=True %}{% track_read article deferred=True %}"
    return HttpResponse(engines["django"].from_string(source).render({"article": Article.objects.get(pk=pk)}, request))


urlpatterns = [
    path("recommender/", include("recommender.urls")),
    path("accounts/login/", LoginView.as_view()),
    path("article/<int:pk>/", page),
    path("cached/<int:pk>/", cache_page(600)(page)),
    path("api-cached/<int:pk>/", ApiPage.as_view()),
    path("public/<int:pk>/", cache_control(public=True, max_age=600)(page)),
    path("fragment/<int:pk>/", fragment),
    path("site.css", lambda request: HttpResponse(STYLE, "text/css")),
    path("favicon.ico", lambda request: HttpResponse()),
]
