"""The options of the commands that read or write feedback files."""

from argparse import ArgumentTypeError
from collections.abc import Iterable, Mapping
from typing import Any, get_args

from django.core.management import BaseCommand, CommandParser

from recommender.files.format import Dates, Format
from recommender.files.values import KINDS
from recommender.files.writing import whole_file


def add_file_options(parser: CommandParser, test_file: bool = False) -> None:
    group = parser.add_argument_group("how the file is written")
    group.add_argument(
        "--columns",
        default="",
        help="Other names in the header, as in user=personId,item=contentId, "
        "or the columns of a file with no header, as in user,item,value,time.",
    )
    if test_file:
        group.add_argument("--test-columns", help="The same for the test file, where it differs.")
    group.add_argument(
        "--kinds", type=_kinds, default={}, help="Other names for events, as in VIEW=read,BOOKMARK=like,SHARE=skip."
    )
    group.add_argument("--dates", choices=get_args(Dates), help="How to read a date such as 01/02/2024 or 45323.")
    group.add_argument("--encoding", default="utf-8", help="Such as cp1252 or utf-16. By default, UTF-8.")


def file_format(options: Mapping[str, Any], test_file: bool = False) -> Format:
    # call_command() passes keyword options on unparsed.
    kinds = _kinds(options["kinds"]) if isinstance(options["kinds"], str) else options["kinds"]
    columns = (test_file and options["test_columns"]) or options["columns"]
    return Format(columns, kinds, options["encoding"], options["dates"])


def add_output_option(parser: CommandParser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help="Plain or .gz. By default, standard output.")


def write_output(command: BaseCommand, output: str | None, texts: Iterable[str]) -> None:
    if output:
        with whole_file(output) as file:
            file.writelines(texts)
    else:
        for text in texts:
            command.stdout.write(text, ending="")


def _kinds(text: str) -> dict[str, str]:
    kinds = {}
    for part in text.split(","):
        name, _, kind = map(str.strip, part.rpartition("="))
        if not name or kind.lower() not in KINDS:
            raise ArgumentTypeError(f"{part!r} is not NAME=KIND, where KIND is one of {', '.join(KINDS)}.")
        kinds[name] = kind.lower()
    return kinds
