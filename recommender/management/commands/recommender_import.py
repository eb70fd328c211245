from collections.abc import Iterator
from typing import Any

from django.core.management import CommandError, CommandParser

from recommender.files.importing import Outcome, import_file
from recommender.files.problems import BadFile, counted, listed
from recommender.management.base import RecommenderCommand
from recommender.management.file_options import add_file_options, file_format
from recommender.registry import get_recommender
from recommender.serving.changes import announce


class Command(RecommenderCommand):
    help = "Loads likes, ratings and reads from a CSV or TSV file, plain or .gz. All or nothing, and safe to repeat."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("model", help="A label such as blog.Article.")
        parser.add_argument("file", help="It has the columns user and item, and may have kind, value and time.")
        parser.add_argument("--dry-run", action="store_true", help="Check the file, and store nothing.")
        parser.add_argument("--skip-unknown", action="store_true", help="Leave out rows of unknown users and items.")
        parser.add_argument(
            "--rejects", metavar="FILE", help="Store the good rows, and write the others here with their reasons."
        )
        add_file_options(parser)

    def handle(self, *args: Any, model: str, file: str, dry_run: bool, rejects: str | None, **options: Any) -> None:
        recommender = get_recommender(model)
        try:
            outcome = import_file(
                recommender,
                file,
                file_format(options),
                dry_run=dry_run,
                skip_unknown=options["skip_unknown"],
                rejects=rejects,
                progress=options["verbosity"] > 0,
            )
        except BadFile as error:
            raise CommandError(f"Nothing was stored. {error.message}") from error
        announce(recommender.label)
        if options["verbosity"]:
            found = ", ".join(counted(count, kind) for kind, count in outcome.counts.items() if count) or "no rows"
            self.stdout.write(f"{'Would import' if dry_run else 'Imported'} {found} for {recommender.label}.")
            for note in _notes(outcome):
                self.stdout.write(note)
        # Rows that were left out are reported at every verbosity.
        for unknown in outcome.unknown:
            self.stdout.write(f"Left out {unknown}.", self.style.WARNING)
        if outcome.n_rejected:
            self.stdout.write(f"Wrote {counted(outcome.n_rejected, 'bad row')} to {rejects}.", self.style.WARNING)


def _notes(outcome: Outcome) -> Iterator[str]:
    if outcome.n_repeats:
        yield f"Merged {counted(outcome.n_repeats, 'repeat')}: the latest like or rating and the first read stand."
    if outcome.n_skipped:
        yield f"Skipped {counted(outcome.n_skipped, 'row')}, as --kinds says."
    if outcome.n_future:
        yield f"Found {counted(outcome.n_future, 'time')} in the future."
    if outcome.ignored_columns:
        yield f"Columns not used: {listed(outcome.ignored_columns)}."
        if not outcome.has_meanings:
            yield "With no kind, value or like column, every row is a like. Name one with --columns."
