from datetime import timedelta
from typing import Any

from django.core.management import CommandError, CommandParser

from recommender.building.health import DEFAULT_MAX_AGE, health_of
from recommender.management.base import RecommenderCommand, chosen_recommenders

HOUR = timedelta(hours=1)


class Command(RecommenderCommand):
    help = "For monitoring: exits with 1 if a model is missing or stale, or if its last rebuild or its serving failed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("model", nargs="?", help="A label such as blog.Article. By default, every model.")
        parser.add_argument(
            "--max-age", type=float, default=DEFAULT_MAX_AGE / HOUR, metavar="HOURS", help="Default: %(default)g."
        )

    def handle(self, *args: Any, model: str | None, max_age: float, **options: Any) -> None:
        if not 0 < max_age < 1e6:
            raise CommandError(f"--max-age must be a number of hours above 0, not {max_age:g}.")
        problems = []
        for recommender in chosen_recommenders(model):
            health = health_of(recommender)
            problems += [f"{recommender.label}: {problem}" for problem in health.problems(max_age * HOUR)]
            if health.age is not None:
                self.stdout.write(f"Serving {health.active}, which is {health.age / HOUR:.1f} hours old.")
        if problems:
            raise CommandError("\n".join(problems))
