import json
import logging
from dataclasses import replace
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError, CommandParser

from recommender.building.leases import Busy
from recommender.core.evaluation.report import NoTimes, Plan, evaluate
from recommender.evaluation.held_out import read_test_file
from recommender.evaluation.printing import as_text
from recommender.evaluation.runs import run_evaluation
from recommender.files.datasets import read_dataset
from recommender.files.problems import listed
from recommender.management.base import RecommenderCommand, chosen_recommenders
from recommender.management.file_options import add_file_options, file_format
from recommender.registry import Recommender
from recommender.strategies import BASELINES, Strategy
from recommender.strategies.parsing import parse_strategy

logger = logging.getLogger(__name__)

LIMITS = {"n": (1, 100), "folds": (2, 20), "days": (0.01, 365), "seed": (0, 2**32 - 1)}


class Command(RecommenderCommand):
    help = "Measures every strategy beside the baselines, prints the figures, and stores them for the dashboard."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("model", nargs="?", help="A label such as blog.Article. By default, every model.")
        parser.add_argument("--train", metavar="FILE", help="Evaluate on a file, in place of a model.")
        parser.add_argument(
            "--strategy",
            action="append",
            help='A declared name, or a class with its settings, as in "UserKNN k=10 aggregate=mean". Can be repeated.',
        )
        split = parser.add_mutually_exclusive_group()
        split.add_argument("--split", choices=["replay", "random"], help="By default, replay if there are times.")
        split.add_argument("--folds", type=int, metavar="K", help="Cross-validate on K random parts.")
        split.add_argument("--test", metavar="FILE", help="Judge on the feedback in this file.")
        parser.add_argument("--days", type=float, help="How far ahead of each moment a replay looks.")
        parser.add_argument("--n", type=int, default=Plan.n, help="The length of the lists. Default: %(default)s.")
        parser.add_argument("--all-readers", action="store_true", help="Take no sample, however large the data.")
        parser.add_argument("--seed", type=int, default=Plan.seed, help="For random splits and samples.")
        parser.add_argument("--json", action="store_true", help="One line of JSON for each model.")
        add_file_options(parser, test_file=True)

    def handle(self, *args: Any, model: str | None, train: str | None, **options: Any) -> None:
        plan = _plan(options)
        if train and model:
            raise CommandError("Give either a model or --train, and not both.")
        try:
            if train:
                self.evaluate_file(train, plan, options)
            else:
                self.evaluate_models(chosen_recommenders(model), plan, options)
        except NoTimes as error:
            raise CommandError(f"{error} Use --split random.") from error

    def evaluate_file(self, train: str, plan: Plan, options: dict[str, Any]) -> None:
        strategies = _strategies(options["strategy"], {**Recommender.strategies, **BASELINES})
        files = read_dataset(train, file_format(options), options["test"], test_form=file_format(options, True))
        if files.ignored_columns:
            self.stderr.write(f"Columns of {train} that are not used: {listed(files.ignored_columns)}.")
        self.show(evaluate(files.data, strategies, replace(plan, test=files.test)), options)

    def evaluate_models(self, recommenders: list[Recommender], plan: Plan, options: dict[str, Any]) -> None:
        if options["test"] and len(recommenders) > 1:
            raise CommandError("--test needs a model, or --train.")
        failures, test_form = [], file_format(options, test_file=True)
        for recommender in recommenders:
            strategies = _strategies(options["strategy"], recommender.all_strategies())
            read_test = options["test"] and partial(read_test_file, recommender, options["test"], test_form)
            try:
                run = run_evaluation(recommender, plan, strategies, read_test)
            except Busy as busy:
                (self.stderr if options["json"] else self.stdout).write(str(busy))
            except NoTimes, ValidationError:
                raise
            except Exception as error:
                # The other models still get their turn.
                logger.exception("The evaluation of %s failed.", recommender.label)
                failures.append(f"{recommender.label} failed. {type(error).__name__}: {error}")
            else:
                self.show({"model": recommender.label, **run.report}, options)
        if failures:
            raise CommandError("\n".join(failures))

    def show(self, report: dict[str, Any], options: dict[str, Any]) -> None:
        if options["json"]:
            self.stdout.write(json.dumps(report))
        elif options["verbosity"]:
            heading = f"{report['model']}\n\n" if "model" in report else ""
            self.stdout.write(f"{heading}{as_text(report)}\n\n")


def _plan(options: dict[str, Any]) -> Plan:
    for name, (least, most) in LIMITS.items():
        if options[name] is not None and not least <= options[name] <= most:
            raise CommandError(f"--{name} must be from {least} to {most}, not {options[name]}.")
    if options["days"] and (options["split"] == "random" or options["folds"] or options["test"]):
        raise CommandError("--days is only for a replay.")
    return Plan(**{name: options[name] for name in ("split", "folds", "days", "n", "all_readers", "seed")})


def _strategies(asked: list[str] | str | None, declared: dict[str, Strategy]) -> dict[str, Strategy]:
    """Those that were asked for, or else the declared ones, and then the baselines."""
    texts = [asked] if isinstance(asked, str) else asked or declared
    chosen = {text: declared.get(text) or parse_strategy(text) for text in texts}
    return chosen | {name: declared[name] for name in BASELINES}
