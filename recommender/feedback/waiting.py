"""Writing from inside the site's own transaction on SQLite.

Once a transaction has read, SQLite does not let it wait for another writer, and says "database is locked" at once.
"""

from collections.abc import Callable
from functools import partial

from django.db import OperationalError, connections, transaction

from recommender.models.base import own_database, write_transaction


class _Postponed(partial[None]):
    pass


def write_when_free(write: Callable[[], None]) -> None:
    """Write now, or if SQLite cannot wait for its lock, just after the site's transaction commits."""
    connection = connections[own_database()]
    if connection.vendor != "sqlite" or not connection.in_atomic_block:
        return write()
    # No write may overtake one that is already waiting.
    if not any(isinstance(hook, _Postponed) for _, hook, *_ in connection.run_on_commit):
        try:
            with write_transaction():
                return write()
        except OperationalError as error:
            if not getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                raise
    transaction.on_commit(_Postponed(write), connection.alias)
