"""Which row of a build each key has. These are sorted arrays and not dicts, so that processes can share them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recommender.building.items import Item
from recommender.core.arrays import Arrays, Floats, Ints, Mask, Ragged, locate, spans

Keys = NDArray[np.bytes_]


def encode(keys: Iterable[str]) -> Keys:
    return np.array(list(map(str.encode, keys)), np.bytes_)


def look_up(ordered: Keys, values: Ints, wanted: Iterable[str]) -> Ints:
    """The value beside each wanted key, or -1."""
    at = locate(ordered, encode(wanted))
    return np.where(at >= 0, values[at], -1) if len(ordered) else at


@dataclass(frozen=True, eq=False)
class Directory:
    item_keys: Keys
    item_rows: Ints
    member_starts: Ints
    member_keys: Keys  # each row's items, the published ones first
    story_keys: Keys
    story_rows: Ints
    published: Floats
    listed: Mask
    user_keys: Keys  # a user's row is their position, and visitors' rows follow
    visitor_keys: Keys

    @classmethod
    def of(cls, items: Sequence[Item], users: Iterable[str], visitors: Iterable[str]) -> Self:
        """`items` has the published ones first."""
        keys, published, story_of, listed = (list(map(attrgetter(field), items)) for field in Item._fields)
        stories: dict[str | int, int] = {}
        rows = np.arange(len(items), dtype=np.int32)
        if any(story_of):
            rows[:] = [stories.setdefault(story or at, len(stories)) for at, story in enumerate(story_of)]
        encoded, named = encode(keys), sorted(story for story in stories if isinstance(story, str))
        members, by_key = Ragged.group(rows, np.arange(len(rows)), len(stories or items)), encoded.argsort()
        first = members.values[members.starts[:-1]]
        return cls(
            item_keys=encoded[by_key],
            item_rows=rows[by_key],
            member_starts=members.starts,
            member_keys=encoded[members.values],
            story_keys=encode(named),
            story_rows=np.array([stories[story] for story in named], np.int32),
            published=np.array(published)[first],
            listed=np.array(listed, np.bool_)[first],
            user_keys=np.sort(encode(users)),
            visitor_keys=np.sort(encode(visitors)),
        )

    def arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def n_items(self) -> int:
        return len(self.published)

    @property
    def n_readers(self) -> int:
        return len(self.user_keys) + len(self.visitor_keys)

    def rows(self, keys: Iterable[str]) -> Ints:
        return look_up(self.item_keys, self.item_rows, keys)

    def members(self, rows: Ints) -> tuple[list[int], list[str]]:
        """The keys of these rows' items, end to end, and before them the row of each."""
        at = rows
        if len(self.member_keys) > self.n_items:
            lengths = self.member_starts[rows + 1] - self.member_starts[rows]
            rows, at = rows.repeat(lengths), spans(self.member_starts[rows], lengths)
        return rows.tolist(), list(map(bytes.decode, self.member_keys[at].tolist()))

    def reader_rows(self, keys: Sequence[str], is_visitor: Sequence[bool]) -> Ints:
        wanted = encode(keys)
        users = locate(self.user_keys, wanted)
        if not any(is_visitor):
            return users
        visitors = locate(self.visitor_keys, wanted)
        return np.where(is_visitor, np.where(visitors < 0, -1, visitors + len(self.user_keys)), users)
