from typing import Any

from django.core.management import CommandParser

from recommender.files.exporting import Export
from recommender.files.problems import counted
from recommender.management.base import RecommenderCommand
from recommender.management.file_options import add_output_option, write_output
from recommender.registry import get_recommender


class Command(RecommenderCommand):
    help = "Writes a model's likes, ratings and reads as CSV, which recommender_import loads again unchanged."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("model", help="A label such as blog.Article.")
        add_output_option(parser)

    def handle(self, *args: Any, model: str, output: str | None, verbosity: int, **options: Any) -> None:
        export = Export.read(get_recommender(model))
        write_output(self, output, export.text(verbosity > 0 and bool(output or not self.stdout.isatty())))
        if output and verbosity:
            self.stdout.write(f"Wrote {counted(len(export.log), 'row')} to {output}.")
        if export.n_left_out:
            note = f"Left out {counted(export.n_left_out, 'row')} of visitors, who have no account to import them into."
            self.stderr.write(note, self.style.WARNING)
