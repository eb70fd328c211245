"""Reads, writes and rebuilds together, on gunicorn and PostgreSQL. Fails on an error, a lost write or growing memory.

python -m benchmarks.soak [--minutes 10] [--rate 20]
"""

import argparse
import json
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

import psutil
from django.core.management import call_command
from django.db import connection, connections
from django.test import Client
from django.utils import timezone

from benchmarks.site import fill, scratch_site
from tests.services import free_port, is_listening, running, site_environment, wait_for

LABEL = "site.article"
READERS, ARTICLES, FEEDBACK = 2000, 2000, 40_000
WORKERS, THREADS, CLIENTS, READERS_PER_CLIENT = 2, 4, 8, 25
# Most requests are about a few articles, so that writes meet.
HOT_ARTICLES = 20
REBUILDS = 20
MOST_GROWTH = 0.05
CSRF_TOKEN = "s" * 32


class Browser:
    """Acts for some readers, one request at a time, and remembers each write that the site confirmed."""

    def __init__(self, port: int, readers: Sequence[int]) -> None:
        self.port, self.chance = port, random.Random(readers[0])
        self.sessions = {reader: log_in(reader) for reader in readers}
        self.written: dict[tuple[int, int, str], float | None] = {}
        self.counts: Counter[str] = Counter()

    def browse(self, pause: float, done: threading.Event) -> None:
        steps = [self.view, self.view, self.view_anonymously, self.list, self.like, self.rate, self.unlike]
        while not done.wait(self.chance.uniform(0, 2 * pause)):
            article = self.chance.randrange(self.chance.choice([HOT_ARTICLES, ARTICLES]))
            self.chance.choice(steps)(self.chance.choice([*self.sessions]), article)

    def view(self, reader: int | None, article: int) -> None:
        from tests.production.urls import ENTRIES, ENTRY

        self.counts["short lists"] += self.send(reader, "GET", f"/article/{article}/").count(ENTRY) != ENTRIES
        if reader is not None:
            self.confirm(reader, article, "read", 1)

    def view_anonymously(self, reader: int, article: int) -> None:
        self.view(None, article)

    def list(self, reader: int, article: int) -> None:
        answer = self.send(reader, "GET", f"/recommender/{LABEL}/recommendations/?n=10")
        self.counts["short lists"] += answer.count('"score"') != 10

    def like(self, reader: int, article: int) -> None:
        liked = self.chance.random() < 0.9
        self.send(reader, "PUT", f"/recommender/{LABEL}/{article}/like/", liked)
        self.confirm(reader, article, "like", 1 if liked else -1)

    def unlike(self, reader: int, article: int) -> None:
        self.send(reader, "DELETE", f"/article/{article}/like/")
        self.confirm(reader, article, "like", None)

    def rate(self, reader: int, article: int) -> None:
        stars = self.chance.randint(1, 5)
        self.send(reader, "PUT", f"/recommender/{LABEL}/{article}/rating/", stars)
        self.confirm(reader, article, "rating", stars)

    def confirm(self, reader: int, article: int, kind: str, value: float | None) -> None:
        self.written[reader, article, kind] = value
        self.counts["writes"] += 1

    def send(self, reader: int | None, method: str, path: str, value: object = None) -> str:
        headers = {"Content-Type": "application/json", "X-CSRFToken": CSRF_TOKEN}
        if reader is not None:
            headers["Cookie"] = f"sessionid={self.sessions[reader]}; csrftoken={CSRF_TOKEN}"
        server = HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            server.request(method, path, None if value is None else json.dumps({"value": value}), headers)
            answer = server.getresponse()
            self.counts.update({"requests": 1, "answers other than 200": int(answer.status != 200)})
            return answer.read().decode()
        finally:
            server.close()


def log_in(reader: int) -> str:
    from tests.site.models import User

    client = Client()
    client.force_login(User.objects.get(pk=reader))
    return client.cookies["sessionid"].value


def rebuild(environment: dict[str, str]) -> None:
    """Publish an article, and run the command as cron would."""
    from tests.site.models import Article

    Article.objects.create(pk=Article.objects.count(), title="Late news", published=timezone.now())
    connections.close_all()
    command = [sys.executable, "-m", "django", "recommender_rebuild", LABEL, "--verbosity=0"]
    subprocess.run(command, env=environment, check=True)


def repeat(work: Callable[[], object], period: float, done: threading.Event) -> list[object]:
    results, due = [], time.monotonic() + period / 2
    while not done.wait(max(due - time.monotonic(), 0)):
        results.append(work())
        due += period
    return results


def megabytes(pid: int) -> float:
    return sum(worker.memory_info().rss for worker in psutil.Process(pid).children()) / 1e6


def stored_feedback() -> dict[tuple[int, int, str], float]:
    from recommender.core.codes import Kind
    from recommender.models import Feedback

    rows = Feedback.objects.values_list("reader_key__key", "item_key__key", "kind", "value")
    return {(int(reader), int(item), Kind(kind).name.lower()): value for reader, item, kind, value in rows}


def soak(seconds: float, rate: float, folder: Path) -> list[str]:
    """Print the figures, and return what went wrong."""
    fill(READERS, ARTICLES, FEEDBACK, folder / "feedback.csv")
    call_command("recommender_import", LABEL, folder / "feedback.csv")
    database = {name: connection.settings_dict[name] for name in ("ENGINE", "NAME", "USER", "HOST")}
    environment = site_environment(
        DATABASES={"default": {**database, "ATOMIC_REQUESTS": True, "CONN_MAX_AGE": 60}},
        RECOMMENDER={"CACHE_DIR": str(folder)},
        ROOT_URLCONF="tests.production.urls",
    )
    rebuild(environment)
    port, done, expected = free_port(), threading.Event(), stored_feedback()
    browsers = [Browser(port, range(first, CLIENTS * READERS_PER_CLIENT, CLIENTS)) for first in range(CLIENTS)]
    command = [sys.executable, "-m", "gunicorn", f"--bind=127.0.0.1:{port}", f"--workers={WORKERS}"]
    command += [f"--threads={THREADS}", "--log-level=warning", "--no-control-socket"]
    command += ["django.core.wsgi:get_wsgi_application()"]
    with running(command, environment) as server, ThreadPoolExecutor(CLIENTS + 2) as pool:
        wait_for(lambda: is_listening(port), "gunicorn")
        visits = [pool.submit(browser.browse, CLIENTS / rate, done) for browser in browsers]
        rebuilds = pool.submit(repeat, lambda: rebuild(environment), seconds / REBUILDS, done)
        samples = pool.submit(repeat, lambda: megabytes(server.popen.pid), seconds / 100, done)
        try:
            time.sleep(seconds)
        finally:
            done.set()
        for visit in visits:
            visit.result()
        n_rebuilds, memory, log = len(rebuilds.result()), samples.result(), server.output()

    counts = sum((browser.counts for browser in browsers), Counter())
    for browser in browsers:
        expected |= browser.written
    stored = stored_feedback()
    counts["lost or stray rows"] = sum(stored.get(row) != expected.get(row) for row in {*stored, *expected})
    counts["lines in the server's log"] = len(log.splitlines())
    fifths = [median(memory[len(memory) * at // 5 : len(memory) * (at + 1) // 5]) for at in range(5)]
    faults = ["answers other than 200", "short lists", "lost or stray rows", "lines in the server's log"]
    print(f"{counts['requests']:,} requests, of which {counts['writes']:,} wrote, beside {n_rebuilds} rebuilds")
    print(", ".join(f"{counts[name]} {name}" for name in faults))
    print(f"The workers' memory in each fifth of the run: {', '.join(f'{each:.0f}' for each in fifths)} MB")
    call_command("recommender_status", LABEL)
    # The first fifth is the warm-up.
    is_growing = fifths[-1] > fifths[1] * (1 + MOST_GROWTH)
    return [name for name in faults if counts[name]] + ["growing memory"] * is_growing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--rate", type=float, default=20, help="requests a second, at most")
    arguments = parser.parse_args()
    if min(arguments.minutes, arguments.rate) <= 0:
        parser.error("--minutes and --rate must be above 0")
    with scratch_site("postgresql") as folder:
        failures = soak(arguments.minutes * 60, arguments.rate, folder)
    if failures:
        sys.exit(f"The soak failed: {', '.join(failures)}.")


if __name__ == "__main__":
    main()
