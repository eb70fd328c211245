import logging
from typing import Any

from django.core.management import CommandError, CommandParser

from recommender.building.leases import Busy
from recommender.building.rebuild import rebuild
from recommender.management.base import RecommenderCommand, chosen_recommenders

logger = logging.getLogger(__name__)


class Command(RecommenderCommand):
    help = "Builds, checks and activates a new model. Needs no broker."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("model", nargs="?", help="A label such as blog.Article. By default, every model.")
        parser.add_argument("--force", action="store_true", help="Activate the build even if it fails its checks.")

    def handle(self, *args: Any, model: str | None, force: bool, **options: Any) -> None:
        failures = []
        for recommender in chosen_recommenders(model):
            try:
                build = rebuild(recommender, force)
            except Busy as busy:
                self.stdout.write(str(busy))
            except Exception as error:
                # The other models still get their turn.
                logger.exception("The rebuild of %s failed.", recommender.label)
                failures.append(f"{recommender.label} failed. {type(error).__name__}: {error}")
            else:
                if build.problem and not force:
                    failures.append(f"{build} was not activated. {build.problem} Use --force if that is intended.")
                elif options["verbosity"]:
                    self.stdout.write(
                        f"Activated {build}: {build.n_items:,} items, {build.n_readers:,} readers and "
                        f"{build.n_feedback:,} likes, ratings and reads, in {build.seconds:.1f} s."
                    )
        if failures:
            raise CommandError("\n".join(failures))
