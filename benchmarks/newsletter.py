"""How long `recommender_newsletter --csv` takes, in how much memory and how many queries.

python -m benchmarks.newsletter [--subscribers 100000] [--database postgresql]
"""

import argparse
import io
import time
from datetime import timedelta
from pathlib import Path

from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from benchmarks.site import fill, in_child, scratch_site

LABEL = "site.article"
ARTICLES = 10_000
FEEDBACK_PER_READER = 10
PERIOD = timedelta(days=7)


def prepare(subscribers: int, folder: Path) -> None:
    fill(subscribers, ARTICLES, FEEDBACK_PER_READER * subscribers, folder / "feedback.csv")
    call_command("recommender_import", LABEL, folder / "feedback.csv", verbosity=0, stdout=io.StringIO())
    call_command("recommender_rebuild", verbosity=0)


def write_issue(name: str, path: Path) -> tuple[float, float, int]:
    """Seconds on the clock and of CPU, and the number of queries."""
    queries = 0

    def count(execute, *arguments):
        nonlocal queries
        queries += 1
        return execute(*arguments)

    began, cpu = time.perf_counter(), time.process_time()
    with connection.execute_wrapper(count):
        since = timezone.now() - PERIOD
        call_command("recommender_newsletter", LABEL, issue=name, since=since, csv=path, stdout=io.StringIO())
    return time.perf_counter() - began, time.process_time() - cpu, queries


def only_list() -> float:
    """Seconds for the same readers' bare lists, as a yardstick."""
    from recommender.shortcuts import recommend_many
    from tests.site.models import Article, User

    began, recent = time.perf_counter(), Article.objects.filter(published__gte=timezone.now() - PERIOD)
    for _ in recommend_many(User.objects.all(), Article, 5, within=recent):
        pass
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subscribers", type=int, default=100_000)
    parser.add_argument("--issues", type=int, default=2)
    parser.add_argument("--database", default="sqlite", choices=["sqlite", "postgresql", "mariadb"])
    options = parser.parse_args()
    with scratch_site(options.database) as folder:
        from recommender.registry import get_recommender
        from recommender.serving.batches import USERS_PER_CHUNK
        from tests.site.models import User

        get_recommender(LABEL).get_subscribers = User.objects.all
        in_child(prepare, options.subscribers, folder)
        bare, _ = in_child(only_list)
        print(f"{options.subscribers:,} subscribers on {options.database}. recommend_many alone: {bare:.1f} s.")
        path, chunks = folder / "letters.csv", -(-options.subscribers // USERS_PER_CHUNK)
        for number in range(1, options.issues + 1):
            (seconds, cpu, queries), megabytes = in_child(write_issue, str(number), path)
            with path.open() as file:
                rows = sum(1 for _ in file) - 1
            print(
                f"Issue {number}: {rows:,} rows in {seconds:.1f} s ({cpu:.1f} s of CPU, {seconds / bare:.1f} times "
                f"the bare lists), {megabytes:.0f} MB, {queries / chunks:.0f} queries for each {USERS_PER_CHUNK:,}."
            )


if __name__ == "__main__":
    main()
