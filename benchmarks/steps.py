"""The steps that `benchmarks.doors` times. Each group yields names with the calls to time."""

import json
import re
from collections import deque
from datetime import timedelta
from functools import partial
from html import unescape
from io import StringIO
from itertools import cycle

import numpy as np
import psutil
from django.core.management import call_command
from django.db import connection
from django.template import RequestContext, Template
from django.test import Client, RequestFactory
from django.urls import reverse
from django.utils import timezone

from benchmarks.rebuild import plain_neighbours
from recommender import shortcuts, tasks
from recommender.building.activation import active_build, stored_builds
from recommender.models import Catalogue, Feedback, Read
from recommender.registry import get_recommender
from recommender.serving.current import _keepers, current_stage
from recommender.strategies import ItemKNN
from tests.site.models import Article, User
from tests.site.planted import store_likes

LABEL = "site.article"
CALLS = 200
LONG_HISTORY = 10_000


def command(*words):
    return partial(call_command, *map(str, words), stdout=StringIO(), stderr=StringIO())


def sample(model, size=CALLS):
    pks = np.random.default_rng(1).integers(model.objects.filter(pk__gte=0).count(), size=size).tolist()
    found = model.objects.in_bulk(pks)
    return [found[pk] for pk in pks]


def logged_in(user):
    client = Client()
    client.force_login(user)
    return client


def answered(send, *arguments, **options):
    response = send(*arguments, **options)
    assert response.status_code < 300, response.content[:500]


def rendered(template, user, item):
    request = RequestFactory().get("/")
    request.user, request.session = user, {}
    return template.render(RequestContext(request, {"article": item}))


def importing(folder):
    yield "Import", [command("recommender_import", LABEL, folder / "feedback.csv")]
    heavy = User.objects.create(pk=-1, username="heavy")
    read = Article.objects.order_by("-pk").values_list("pk", flat=True)[
        : min(LONG_HISTORY, Article.objects.count() // 2)
    ]
    store_likes([(heavy.pk, pk) for pk in read], timezone.now().timestamp())
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # as autovacuum would, within a minute


def exporting(folder):
    yield "Export", [command("recommender_export", LABEL, "--output", folder / "export.csv")]


def first_rebuild(folder):
    yield "First rebuild, with tuning", [command("recommender_rebuild", LABEL)]


def rebuilding(folder):
    yield "Routine rebuild: command", [command("recommender_rebuild", LABEL)]
    yield "Routine rebuild: task, in a warm worker", [partial(tasks.rebuild.apply, [LABEL], throw=True)]


def evaluating(folder):
    yield "Evaluate", [command("recommender_evaluate", LABEL)]


def predicting(folder):
    pairs = list(zip(sample(User, 10_000), sample(Article, 10_000), strict=True))
    rows = "".join(f"{at},{user.pk},{item.pk}\n" for at, (user, item) in enumerate(pairs))
    (folder / "test.csv").write_text(f"id,user,item\n{rows}")
    yield "Predict one: Python", [partial(shortcuts.predict, *pair) for pair in pairs[:CALLS]]
    yield "Predict 10,000: command", [command("recommender_predict", LABEL, "--test", folder / "test.csv")]


def two_bare_queries(user):
    history = list(Feedback.objects.filter(reader_key=user.pk + 1).values_list("item_key", flat=True))
    return list(Article.objects.filter(is_draft=False, pk__in=history[:10]))


def listing(folder):
    users, items = sample(User), sample(Article)
    pairs = list(zip(users, items, strict=True))
    recommend = partial(shortcuts.recommend, model=Article)
    yield "A process's first list", [partial(recommend, users[0])]
    yield "Two bare queries", [partial(two_bare_queries, user) for user in users]
    yield "List: Python", [partial(recommend, user) for user in users]
    yield "List: Python, anonymous", [partial(recommend, None)] * CALLS
    yield "List: Python, near an article", [partial(recommend, user, near=item) for user, item in pairs]
    yield "List: Python, filter passes 1 in 1,000", [partial(recommend, user, section="7") for user in users]
    yield "Similar: Python", [partial(shortcuts.similar, item) for item in items]
    yield "Similar users: Python", [partial(shortcuts.similar_users, user, Article) for user in users]
    for name, tag in (("List", f'recommendations "{LABEL}"'), ("Similar", "similar_items article")):
        for door, option in (("tag", ""), ("deferred tag", "deferred=True")):
            template = Template(f"{{% load recommender %}}{{% {tag} n=10 {option} %}}")
            yield f"{name}: {door}", [partial(rendered, template, *pair) for pair in pairs]
        signed = unescape(re.search(r'data-widget="([^"]+)"', rendered(template, *pairs[0]))[1])
        fill = {"path": reverse("recommender:widgets-fill"), "data": json.dumps({"widgets": [signed]})}
        clients = [logged_in(user) for user in users]
        yield (
            f"{name}: the deferred tag's request",
            [partial(answered, client.post, **fill, content_type="application/json") for client in clients],
        )
        paths = [
            f"/recommender/{LABEL}/{'recommendations' if name == 'List' else f'{item.pk}/similar'}/" for item in items
        ]
        yield (
            f"{name}: REST",
            [partial(answered, client.get, path) for client, path in zip(clients, paths, strict=True)],
        )


def long_history(folder):
    heavy = User.objects.get(pk=-1)
    size = Feedback.objects.for_user(heavy).count()
    yield f"List: Python, reader with {size:,} likes", [partial(shortcuts.recommend, heavy, Article)] * CALLS


def swapping(folder):
    """Another process rolls back, so this one must download the build while it serves."""
    users, recommender = cycle(sample(User)), get_recommender(Article)
    older = stored_builds(LABEL).last()
    shortcuts.recommend(next(users), Article)
    before = current_stage(recommender).trained

    def until_swapped():
        Catalogue.objects.update(active=older)
        while _keepers[LABEL].stage.trained is before:
            yield partial(shortcuts.recommend, next(users), Article)
        yield from (partial(shortcuts.recommend, next(users), Article) for _ in range(CALLS))

    if older != active_build(LABEL):
        yield "List: Python, while the build is swapped", until_swapped()
    memory = psutil.Process().memory_maps()
    mapped = sum(part.size for part in memory if ".build" in part.path) / 1e6
    copied = sum(part.anonymous for part in memory if ".build" in part.path) / 1e6
    yield (
        f"List: Python, with builds of {mapped:,.0f} MB mapped and {copied:,.0f} MB copied",
        [partial(shortcuts.recommend, next(users), Article)],
    )


def liking(folder):
    pairs = list(zip(sample(User), sample(Article), strict=True))
    yield "Like: Python", [partial(shortcuts.like, *pair) for pair in pairs]
    body = {"data": {"value": False}, "content_type": "application/json"}
    yield (
        "Like: REST",
        [
            partial(answered, logged_in(user).put, f"/recommender/{LABEL}/{item.pk}/like/", **body)
            for user, item in pairs
        ],
    )
    template = Template("{% load recommender %}{% for each in article %}{% like_buttons each %}{% endfor %}")
    yield "50 like buttons: tag", [partial(rendered, template, user, sample(Article, 50)) for user, _ in pairs[:20]]


def batch(folder):
    yield "Batch for every user", [lambda: deque(shortcuts.recommend_many(User.objects.all(), Article), 0)]


def newsletter(folder):
    get_recommender(Article).get_subscribers = User.objects.all
    since = f"--since={timezone.now() - timedelta(days=30):%Y-%m-%d}"
    words = "recommender_newsletter", LABEL, "--issue=one", since, "--csv", folder / "letters.csv"
    yield "Newsletter for every user: CSV", [command(*words)]


def administering(folder):
    client = logged_in(User.objects.create_superuser("admin", id=-2))
    pages = {
        "dashboard": reverse("admin:recommender_dashboard"),
        "likes": reverse("admin:recommender_like_changelist"),
        "ratings": reverse("admin:recommender_rating_changelist"),
        "reads": reverse("admin:recommender_read_changelist"),
    }
    for name, path in pages.items():
        yield f"Admin: {name}", [partial(answered, client.get, path, follow=True)] * 7


def neighbours(folder):
    get_recommender(Article).strategies = {"items": ItemKNN(feedback="reads")}
    shortcuts.rebuild(Article)
    yield "Rebuild with ItemKNN alone: Python", [partial(shortcuts.rebuild, Article)] * 3
    yield "values_list and implicit's cosine model", [partial(plain_neighbours, Read.objects.all(), ItemKNN().k)] * 3


GROUPS = {
    "import": importing,
    "export": exporting,
    "first": first_rebuild,
    "rebuild": rebuilding,
    "evaluate": evaluating,
    "predict": predicting,
    "list": listing,
    "history": long_history,
    "swap": swapping,
    "like": liking,
    "batch": batch,
    "newsletter": newsletter,
    "admin": administering,
    "neighbours": neighbours,  # last, since it replaces the build
}
NEEDED = ("import", "first")
