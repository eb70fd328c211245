"""The lists, buttons and stars are all in the templates: no view has to know of them."""

from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import cache_page

from recommender.models import Issue
from recommender.querysets import with_feedback
from site_demo.magazine.models import Article, Section

ORDERS = {
    "newest": F("published").desc(nulls_last=True),
    "most liked": F("like_count").desc(),
    "best rated": F("rating_mean").desc(nulls_last=True),
}


def home(request: HttpRequest) -> HttpResponse:
    articles = Article.published_now()
    most_liked = with_feedback(articles, "like_count").filter(like_count__gt=0).order_by("-like_count", "pk")
    return render(request, "magazine/home.html", {"latest": articles[:5], "most_liked": most_liked[:5]})


def article(request: HttpRequest, pk: int) -> HttpResponse:
    return render(request, "magazine/article.html", {"article": get_object_or_404(Article.published_now(), pk=pk)})


def section(request: HttpRequest, pk: int) -> HttpResponse:
    chosen = get_object_or_404(Section, pk=pk)
    order = request.GET["order"] if request.GET.get("order") in ORDERS else "newest"
    articles = with_feedback(Article.published_now().filter(section=chosen)).order_by(ORDERS[order], "pk")
    page = Paginator(articles, 15).get_page(request.GET.get("page"))
    return render(request, "magazine/section.html", {"section": chosen, "page": page, "order": order, "orders": ORDERS})


def letter(request: HttpRequest) -> HttpResponse:
    from recommender.newsletter.proofs import preview  # it loads NumPy, which start-up can do without

    issue, _ = Issue.objects.get_or_create(label=Article._meta.label_lower, name="This week")
    message = preview(issue, request.user, viewer=request.user) if request.user.is_authenticated else None
    return render(request, "magazine/letter.html", {"letter": message})


@cache_page(300)
def cached(request: HttpRequest) -> HttpResponse:
    return render(request, "magazine/cached.html", {"latest": Article.published_now()[:5]})
