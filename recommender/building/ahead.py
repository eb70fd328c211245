"""Running queries on other connections, while the caller's thread does its own work."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from django.db import connections
from django.db.models import QuerySet

CONNECTIONS = 2


@contextmanager
def reading_ahead[T](read: Callable[[QuerySet[Any]], T], queries: Iterable[QuerySet[Any]]) -> Iterator[Iterator[T]]:
    """What `read` makes of each query, in order. They are all of one database."""
    queries = list(queries)
    if len(queries) < 2 or not _others_see_the_same(queries[0].db):
        yield map(read, queries)
        return

    def read_and_hang_up(query: QuerySet[Any]) -> T:
        try:
            return read(query)
        finally:
            connections.close_all()

    pool = ThreadPoolExecutor(CONNECTIONS)
    try:
        waiting = deque(pool.submit(read_and_hang_up, query) for query in queries)
        yield (waiting.popleft().result() for _ in queries)
    finally:
        pool.shutdown(cancel_futures=True)


def _others_see_the_same(database: str) -> bool:
    connection: Any = connections[database]
    is_private = connection.vendor == "sqlite" and connection.is_in_memory_db()
    return connection.get_autocommit() and not is_private
