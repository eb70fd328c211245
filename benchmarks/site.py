"""A scratch copy of the test site, filled with made-up articles and feedback."""

import multiprocessing
import os
import resource
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import django
import numpy as np
from django.conf import settings
from django.db import connection, connections
from django.utils import timezone

from benchmarks.timing import skewed_feedback

YEAR = 365 * 86400
SECTIONS = 1000
WORDS_PER_ARTICLE = 40


@contextmanager
def scratch_site(database: str) -> Iterator[Path]:
    """Start Django on a new, empty database, and yield a scratch folder. It can be done once in a process."""
    os.environ.update(DJANGO_SETTINGS_MODULE="tests.settings", TEST_DATABASE=database)
    with tempfile.TemporaryDirectory() as folder:
        settings.DATABASES["default"]["OPTIONS"] = {}  # as durable as a real site
        settings.RECOMMENDER = {"CACHE_DIR": folder, "BASE_URL": "https://example.com", "WRITES_PER_MINUTE": 10**6}
        django.setup()
        name = connection.settings_dict["NAME"]
        connection.creation.create_test_db(verbosity=0, autoclobber=True)
        try:
            yield Path(folder)
        finally:
            connection.creation.destroy_test_db(name, verbosity=0)


def in_child[T](work: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    """Run a module-level function in a process of its own. Returns its result, and that process's peak megabytes."""
    if settings.configured:
        connections.close_all()
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(_with_peak, work, *arguments).result()


def _with_peak[T](work: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    return work(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def fill(readers: int, items: int, size: int, path: Path) -> None:
    """Create a year of articles and their readers, and write their feedback to a file to import.

    Of the feedback, 85% is reads, 12% likes and 3% ratings. Most comes within days of an article's publication.
    """
    from tests.site.models import Article, User

    rng, now = np.random.default_rng(0), timezone.now()
    ages = np.sort(rng.uniform(3600, YEAR, items))[::-1]
    words = np.array(["".join(rng.choice(list("bcdfghklmnprstvaeiou"), 7)) for _ in range(50_000)])
    texts = (words[rng.zipf(1.2, WORDS_PER_ARTICLE) % len(words)] for _ in range(items))
    articles = (
        Article(
            pk=pk,
            title=" ".join(text[:6]),
            body=" ".join(text[6:]),
            section=str(pk % SECTIONS),
            published=now - timedelta(seconds=ages[pk]),
        )
        for pk, text in enumerate(texts)
    )
    users = (User(pk=pk, username=str(pk), email=f"{pk}@example.com") for pk in range(readers))
    for model, rows in ((Article, articles), (User, users)):
        while batch := list(islice(rows, 20_000)):
            model.objects.bulk_create(batch)
    with connection.cursor() as cursor:
        cursor.execute("CREATE INDEX by_section ON site_article (section)")

    reader, item = skewed_feedback(readers, items, size)
    times = now.timestamp() - ages[item] + rng.exponential(3 * 86400, size) % ages[item]
    kinds = ["read,", "like,", "rating,2", "rating,4", "rating,5"]
    kind = rng.choice(len(kinds), size, p=[0.85, 0.12, 0.01, 0.01, 0.01])
    with path.open("w") as file:
        file.write("user,item,kind,value,time\n")
        for rows in np.array_split(times.argsort(), size // 500_000 + 1):
            columns = (column[rows].astype(int).tolist() for column in (reader, item, kind, times))
            file.writelines(f"{u},{i},{kinds[k]},{t}\n" for u, i, k, t in zip(*columns, strict=True))
