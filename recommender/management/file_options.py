"""The options of every command that reads feedback files."""

from argparse import ArgumentTypeError
from collections.abc import Mapping
from typing import Any, get_args

from django.core.management import CommandParser

from recommender.files.format import Dates, Format
from recommender.files.values import KINDS


def add_file_options(parser: CommandParser) -> None:
    group = parser.add_argument_group("how the file is written")
    group.add_argument(
        "--columns",
        default="",
        help="Other names in the header, as in user=personId,item=contentId, "
        "or the columns of a file with no header, as in user,item,value,time.",
    )
    group.add_argument(
        "--kinds", type=_kinds, default={}, help="Other names for events, as in VIEW=read,BOOKMARK=like,SHARE=skip."
    )
    group.add_argument("--dates", choices=get_args(Dates), help="How to read a date such as 01/02/2024 or 45323.")
    group.add_argument("--encoding", default="utf-8", help="Such as cp1252 or utf-16. By default, UTF-8.")


def file_format(options: Mapping[str, Any]) -> Format:
    # call_command() passes keyword options on unparsed.
    kinds = _kinds(options["kinds"]) if isinstance(options["kinds"], str) else options["kinds"]
    return Format(options["columns"], kinds, options["encoding"], options["dates"])


def _kinds(text: str) -> dict[str, str]:
    kinds = {}
    for part in text.split(","):
        name, _, kind = map(str.strip, part.rpartition("="))
        if not name or kind.lower() not in KINDS:
            raise ArgumentTypeError(f"{part!r} is not NAME=KIND, where KIND is one of {', '.join(KINDS)}.")
        kinds[name] = kind.lower()
    return kinds
