"""Rows for the items of a build, and after them for the fresh items that it has not seen."""

from collections.abc import Collection, Sequence

import numpy as np

from recommender.building.directory import Directory, look_up
from recommender.building.items import Item
from recommender.core.arrays import Ints


class ItemIndex:
    def __init__(self, directory: Directory, extras: Sequence[Item]) -> None:
        self.directory = directory
        self.fresh_rows: dict[str, int] = {}
        self.fresh_members: dict[int, list[str]] = {}
        #: The first item of each row past the build's. A fresh translation of a known story gets no row of its own.
        self.leads: list[Item] = []
        known = list(zip(extras, directory.rows(item.key for item in extras).tolist(), strict=True))
        items = sorted((item for item, row in known if row < 0), key=lambda item: not item.listed)
        built = look_up(directory.story_keys, directory.story_rows, (item.story for item in items)).tolist()
        # An article may have been given its story only now, along with its first translation.
        stories = {item.story: row for item, row in known if row >= 0 and item.story}
        for item, built_row in zip(items, built, strict=True):
            row = built_row if built_row >= 0 else stories.get(item.story, -1)
            if row < 0:
                row = directory.n_items + len(self.leads)
                self.leads.append(item)
            if item.story:
                stories[item.story] = row
            self.fresh_rows[item.key] = row
            self.fresh_members.setdefault(row, []).append(item.key)

    def rows(self, keys: Sequence[str]) -> Ints:
        """-1 for an unknown key."""
        rows = self.directory.rows(keys)
        if self.fresh_rows:
            unknown = np.flatnonzero(rows < 0)
            rows[unknown] = [self.fresh_rows.get(keys[at], -1) for at in unknown.tolist()]
        return rows

    def known_rows(self, keys: Sequence[str]) -> Ints:
        """Sorted, and without repeats."""
        rows = self.rows(keys)
        return np.unique(rows[rows >= 0])

    def unknown(self, keys: Sequence[str]) -> list[str]:
        return [keys[at] for at in np.flatnonzero(self.rows(keys) < 0).tolist()]

    def members(self, rows: Collection[int]) -> tuple[list[int], list[str]]:
        """The keys of these rows' items, in each row's own order, and before them the row of each."""
        size = self.directory.n_items
        owners, keys = self.directory.members(np.array([row for row in rows if 0 <= row < size], np.intp))
        for row in filter(self.fresh_members.__contains__, rows):
            owners += [row] * len(self.fresh_members[row])
            keys += self.fresh_members[row]
        return owners, keys
