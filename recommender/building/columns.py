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
MILLION = 1_000_000


class _Joined(Aggregate):
    function = "GROUP_CONCAT"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template="STRING_AGG((%(expressions)s)::text, ',')", **extra)


def millionths(column: str) -> Combinable:
    """A float column as whole numbers, which databases print much faster."""
    return Cast(Func(F(column) * MILLION, function="ROUND"), BigIntegerField())


def read_pages(
    rows: QuerySet[Any], columns: Mapping[str, Combinable], along: str = "pk"
) -> Iterator[dict[str, NDArray[np.int64]]]:
    """The integer expressions, none of them null, for a page of rows at a time. Pages end between values of `along`."""
    if connections[rows.db].vendor == "mysql":
        with connections[rows.db].cursor() as cursor:
            cursor.execute("SET SESSION group_concat_max_len = %s", [2**30])
    for page in _pages(rows, along):
        texts = page.aggregate(size=Count("*"), **{f"all_{name}": _Joined(each) for name, each in columns.items()})
        found = {name: np.fromstring(texts[f"all_{name}"] or "", np.int64, sep=",") for name in columns}
        if any(len(column) != texts["size"] for column in found.values()):
            raise RuntimeError("The database cut a column short. On MySQL or MariaDB, raise max_allowed_packet.")
        yield found


def _pages(rows: QuerySet[Any], along: str) -> Iterator[QuerySet[Any]]:
    rest = rows
    while last := list(rest.order_by(along).values_list(along, flat=True)[ROWS_PER_QUERY - 1 : ROWS_PER_QUERY]):
        yield rest.filter(**{f"{along}__lte": last[0]})
        rest = rows.filter(**{f"{along}__gt": last[0]})
    yield rest
