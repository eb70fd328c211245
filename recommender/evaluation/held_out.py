"""A test file, in the rows of the site's own data."""

from dataclasses import replace

import numpy as np
from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError

from recommender.building.snapshot import Snapshot
from recommender.core.codes import Kind
from recommender.core.data import Log
from recommender.files.datasets import read_dataset
from recommender.files.format import Format
from recommender.keys import parse_key
from recommender.registry import Recommender


def read_test_file(recommender: Recommender, path: str, form: Format, snapshot: Snapshot) -> Log:
    """Users who have no feedback on the site get rows past its readers'."""
    file, directory = read_dataset(path, form), snapshot.directory
    items = directory.rows([parse_key(key, recommender.model) for key in file.items])
    if len(unknown := np.flatnonzero(items < 0)):
        raise ValidationError(
            f"{path}: {len(unknown):,} of its items are not published, such as {file.items[unknown[0]]!r:.80}.",
            code="unknown",
        )
    log, (low, high) = file.data.log, snapshot.data.scale
    if len(outside := log.value[(log.kind == Kind.RATING) & ((log.value < low) | (log.value > high))]):
        raise ValidationError(
            f"{path}: {len(outside):,} of its ratings are not from {low:g} to {high:g}, such as {outside[0]:g}.",
            code="scale",
        )
    users = [parse_key(key, get_user_model()) for key in file.users]
    readers = directory.reader_rows(users, [False] * len(users))
    readers = np.where(readers < 0, directory.n_readers + (readers < 0).cumsum() - 1, readers)
    return replace(log, reader=readers[log.reader].astype(np.int32), item=items[log.item])
