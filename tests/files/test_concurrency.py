import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
from django.db import connection, connections

from recommender import shortcuts
from recommender.files import upserts
from recommender.models import Rating
from recommender.models.base import write_transaction
from tests.files.samples import run, write
from tests.production.threads import at_once
from tests.site.models import Article, User

SIDE = 100
HEADER = "user,item,kind,value,time\n"
KINDS = "like", "rating"


@pytest.mark.parametrize("in_transactions", [False, True])
def test_readers_write_during_two_imports(transactional_db, tmp_path, monkeypatch, in_transactions):
    monkeypatch.setattr(upserts, "BULK", 1000)
    users = User.objects.bulk_create(User(pk=pk, username=str(pk)) for pk in range(SIDE))
    articles = Article.objects.bulk_create(Article(pk=pk) for pk in range(SIDE))
    rows = [f"{user},{item},{kind},1,1000\n" for user in range(SIDE) for item in range(SIDE) for kind in KINDS]
    files = [write(tmp_path, HEADER + "".join(each), f"{n}.csv") for n, each in enumerate([rows, rows[::-1]])]
    done = threading.Event()

    def keep_writing(seed):
        choose, rated = random.Random(seed).choice, set()
        while not (rated and done.wait(0.02)):
            user, article = choose(users), choose(articles)
            for step in (shortcuts.like, shortcuts.unlike, lambda *pair: shortcuts.rate(*pair, 5)):
                with write_transaction() if in_transactions else nullcontext():
                    step(user, article)
            rated.add((str(user.pk), str(article.pk)))
        return rated

    def closing(work, *arguments):
        try:
            return work(*arguments)
        finally:
            connections.close_all()

    with ThreadPoolExecutor(6) as pool:
        writers = [pool.submit(closing, keep_writing, seed) for seed in range(4)]
        try:
            for each in [pool.submit(closing, run, "import", "site.Article", file) for file in files]:
                each.result()
        finally:
            done.set()
        rated = set().union(*(writer.result() for writer in writers))
    assert Rating.objects.count() == SIDE**2
    assert set(Rating.objects.filter(value=5).values_list("reader_key__key", "item_key__key")) == rated


def test_a_row_that_a_reader_stores_just_before_the_import_stands(transactional_db, tmp_path, monkeypatch):
    user, article = User.objects.create(pk=1), Article.objects.create(pk=1)
    Article.objects.create(pk=2)
    is_vacant = upserts.PostgreSQL._is_vacant

    def rate():
        at_once(lambda: shortcuts.rate(user, article, 5))

    if connection.vendor == "postgresql":  # where the import looks first, and then writes
        monkeypatch.setattr(upserts.PostgreSQL, "_is_vacant", lambda *given: (is_vacant(*given), rate())[0])
    else:
        rate()
    run("import", "site.Article", write(tmp_path, HEADER + "1,1,rating,1,1000\n1,2,rating,2,1000\n"))
    assert dict(Rating.objects.values_list("item_key__key", "value")) == {"1": 5, "2": 2}
