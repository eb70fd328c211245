from typing import Any

import numpy as np
from django.core.management import CommandError, CommandParser

from recommender.core.arrays import Floats
from recommender.files.datasets import read_dataset, rows_of
from recommender.files.problems import counted, listed
from recommender.files.progress import progress_bar
from recommender.files.questions import Questions, answers_text, read_questions
from recommender.files.writing import refuse_overwriting
from recommender.management.base import RecommenderCommand
from recommender.management.file_options import add_file_options, add_output_option, file_format, write_output
from recommender.registry import get_recommender
from recommender.serving.predictions import Predictor
from recommender.strategies.parsing import parse_strategy


class Command(RecommenderCommand):
    help = "Writes id,rating for each row of a file of id,user,item, from the site's model or from a train file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("model", nargs="?", help="A label such as blog.Article.")
        parser.add_argument("--train", metavar="FILE", help="Learn from this file, in place of a model.")
        parser.add_argument("--test", metavar="FILE", required=True, help="It has the columns id, user and item.")
        parser.add_argument(
            "--strategy", help='One of the model\'s names or, with --train, a class and its settings: "UserKNN k=5".'
        )
        parser.add_argument("--round", action="store_true", help="Round to the rating step.")
        parser.add_argument("--no-header", action="store_true", help="Write no header.")
        add_output_option(parser)
        add_file_options(parser, test_file=True)

    def handle(self, *args: Any, model: str | None, train: str | None, test: str, **options: Any) -> None:
        if bool(model) == bool(train):
            raise CommandError("Give either a model, such as blog.Article, or --train FILE.")
        refuse_overwriting(options["output"], train, test)
        self.is_verbose = options["verbosity"] > 0
        recommender = get_recommender(model) if model else None
        questions = read_questions(test, file_format(options, test_file=True), recommender, self.is_verbose)
        if recommender:
            predictor = Predictor.of_site(recommender, options["strategy"], questions.users, questions.items)
        else:
            predictor = self._train(str(train), questions, options)
        ratings = self._predict(predictor, questions, options["round"])
        write_output(self, options["output"], answers_text(questions, ratings, header=not options["no_header"]))

    def _train(self, path: str, questions: Questions, options: dict[str, Any]) -> Predictor:
        strategy = parse_strategy(options["strategy"] or "Auto")
        train = read_dataset(path, file_format(options), progress=self.is_verbose)
        if train.ignored_columns:
            self._note(f"Columns of {path} that are not used: {listed(train.ignored_columns)}.")
        readers, items = rows_of(questions.users, train.users), rows_of(questions.items, train.items)
        return Predictor.of_data(train.data, strategy, readers, items, train.step)

    def _predict(self, predictor: Predictor, questions: Questions, rounded: bool) -> Floats:
        ratings, is_known = np.zeros(len(questions.ids)), predictor.item_rows[questions.item] >= 0
        with progress_bar(self.is_verbose, "Predicting", len(ratings)) as bar:
            for batch in predictor.batches(questions.user, questions.item, rounded):
                ratings[batch.pairs] = batch.ratings
                is_known[batch.pairs] &= batch.has_history
                bar.update(len(batch.pairs))
        if unknown := np.count_nonzero(~is_known):
            self._note(
                f"Gave a baseline to {unknown:,} of {counted(len(ratings), 'row')}, for an unknown user or item."
            )
        return ratings

    def _note(self, text: str) -> None:
        if self.is_verbose:
            self.stderr.write(text, self.style.WARNING)
