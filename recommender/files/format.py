"""What a user can say about how their file is written."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Dates = Literal["day-first", "month-first", "year-first", "unix", "spreadsheet"]


@dataclass(frozen=True)
class Format:
    #: "user=personId,item=contentId" for a header with other names, or "user,item,value,time" for a file with none.
    columns: str = ""
    #: The file's names for events, each with "like", "dislike", "rating", "read" or "skip".
    kinds: Mapping[str, str] = field(default_factory=dict)
    encoding: str = "utf-8"
    dates: Dates | None = None
