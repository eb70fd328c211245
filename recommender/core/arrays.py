"""Array types, and the few array idioms that the whole core uses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Arrays = Mapping[str, NDArray[Any]]

NO_ROWS: Ints = np.empty(0, np.int32)


def nest(prefix: str, arrays: Arrays) -> dict[str, NDArray[Any]]:
    """Name the arrays of one part, so that several parts fit in one mapping."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def part(prefix: str, arrays: Arrays) -> dict[str, NDArray[Any]]:
    """The arrays that `nest` put under `prefix`."""
    start = f"{prefix}/"
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges `start .. start + length`, end to end."""
    ends = lengths.cumsum()
    positions: Ints = (starts - ends + lengths).repeat(lengths)
    positions += np.arange(len(positions))
    return positions


def run_starts(ordered: NDArray[Any]) -> Mask:
    """True at the first of each run of equal values."""
    first = np.ones(len(ordered), np.bool_)
    first[1:] = ordered[1:] != ordered[:-1]
    return first


def starts_of(owners: Ints, size: int) -> Ints:
    """In sorted `owners`, which are below `size`: where each one's entries start, and where the last one's end."""
    return owners.searchsorted(np.arange(size + 1, dtype=owners.dtype))


def locate(ordered: NDArray[Any], wanted: NDArray[Any]) -> Ints:
    """The position of each wanted value in a sorted array, or -1."""
    if not len(ordered):
        return np.full(wanted.shape, -1)
    at = np.minimum(ordered.searchsorted(wanted), len(ordered) - 1)
    return np.where(ordered[at] == wanted, at, -1)


def best_first(scores: Floats, n: int) -> Ints:
    """The positions of the `n` highest finite scores. Of equal scores, the earlier position leads."""
    usable = np.isfinite(scores)
    if n and np.count_nonzero(usable) > n:
        usable &= scores >= np.partition(scores[usable], -n)[-n]
    positions = np.flatnonzero(usable)
    return positions[np.argsort(-scores[positions], kind="stable")[:n]]


@dataclass(frozen=True, slots=True)
class Ragged:
    """A list of integer lists, held as two arrays."""

    starts: Ints
    values: Ints

    @classmethod
    def group(cls, owners: Ints, values: Ints, size: int) -> Self:
        """List `values` under their `owners`, keeping their order."""
        order = owners.argsort(kind="stable")
        return cls(starts_of(owners[order], size), values[order])

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, owner: int) -> Ints:
        return self.values[self.starts[owner] : self.starts[owner + 1]]

    def owners(self) -> Ints:
        """The owner of each value."""
        return np.arange(len(self)).repeat(np.diff(self.starts))

    def take(self, owners: Ints) -> Ragged:
        """The lists of these owners, in this order."""
        lengths = self.starts[owners + 1] - self.starts[owners]
        return Ragged(np.append(0, lengths.cumsum()), self.values[spans(self.starts[owners], lengths)])
