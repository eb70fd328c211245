"""Reading numeric columns in bulk.

Each column comes as one comma-separated text, which takes a third of the time that drivers need to make rows.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from django.db import connections
from django.db.models import Aggregate, BigIntegerField, Count, F, Func, QuerySet, TextField
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast
from numpy.typing import NDArray

# Short queries keep memory flat, fit MariaDB's default packet, and let SQLite's writers in between them.
ROWS_PER_QUERY = 100_000
LONGEST_TEXT = 2**22  # on MySQL and MariaDB, which cut a longer one


class _Joined(Aggregate):
    function = "GROUP_CONCAT"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template="STRING_AGG((%(expressions)s)::text, ',')", **extra)

    def as_mysql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        """A comma after the last number too, which shows whether it is whole."""
        return self.as_sql(compiler, connection, template="GROUP_CONCAT(%(expressions)s, ',' SEPARATOR '')", **extra)


def scaled(column: str, factor: int) -> Combinable:
    """A float column as whole numbers, which databases print much faster."""
    return Cast(Func(F(column) * factor, function="ROUND"), BigIntegerField())


def pages(rows: QuerySet[Any], last: int) -> Iterator[QuerySet[Any]]:
    """Ranges of ids, up to `last`. Each has a single upper bound: given two, SQLite may scan on to the further one."""
    ids, end = rows.model._base_manager.using(rows.db).order_by("pk").values_list("pk", flat=True), -1
    while end < last and (start := ids.filter(pk__gt=end).first()) is not None:
        end = min(start + ROWS_PER_QUERY - 1, last)
        yield rows.filter(pk__gte=start, pk__lte=end)


def read_columns(page: QuerySet[Any], columns: Mapping[str, Combinable]) -> tuple[int, dict[str, NDArray[np.int64]]]:
    """The number of rows, and the integer expressions, less their nulls. A column that was cut has too few numbers."""
    is_mysql = connections[page.db].vendor == "mysql"
    if is_mysql:
        with connections[page.db].cursor() as cursor:
            cursor.execute("SET SESSION group_concat_max_len = %s", [LONGEST_TEXT])
    found = page.aggregate(size=Count("*"), **{f"all_{name}": _Joined(each) for name, each in columns.items()})
    texts = {name: found[f"all_{name}"] or "" for name in columns}
    if is_mysql:
        texts = {name: text.rpartition(",")[0] for name, text in texts.items()}
    return found["size"], {name: np.fromstring(text, np.int64, sep=",") for name, text in texts.items()}
