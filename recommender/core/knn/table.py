"""Feedback as a sparse table, in plain arrays that a web process can read without SciPy."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints, Mask, spans, starts_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def ones(length: int) -> Floats:
    """Ones that take no memory."""
    return np.broadcast_to(1.0, length)


@dataclass(frozen=True, slots=True)
class Table:
    """Each entry has two values, which are often the same array."""

    starts: Ints
    columns: Ints
    compared: Floats  # what similarity is measured on
    votes: Floats  # what predictions are made of

    @classmethod
    def of(cls, rows: Ints, columns: Ints, compared: Floats, votes: Floats, height: int) -> Self:
        """A table of entries that are grouped by row."""
        return cls(starts_of(rows, height), columns, compared, votes)

    @classmethod
    def load(cls, arrays: Arrays) -> Self:
        compared = arrays.get("compared", ones(len(arrays["columns"])))
        return cls(arrays["starts"], arrays["columns"], compared, arrays.get("votes", compared))

    def stored(self) -> Arrays:
        """The arrays, less the values that go without saying. Columns are as narrow as leaves room to add 1."""
        narrow = np.min_scalar_type(int(self.columns.max(initial=0)) + 1)
        arrays: dict[str, Any] = {"starts": self.starts, "columns": self.columns.astype(narrow)}
        if not self.plain:
            arrays["compared"] = self.compared
        if self.votes is not self.compared:
            arrays["votes"] = np.ascontiguousarray(self.votes)
        return arrays

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @property
    def plain(self) -> bool:
        """Whether the compared values came from `ones`."""
        return self.compared.strides == (0,)

    def row(self, row: int) -> slice:
        return slice(self.starts[row], self.starts[row + 1])

    def lengths(self, rows: Ints) -> Ints:
        """How many entries each row has. A row that the table lacks has none."""
        return self.starts.take(rows + 1, mode="clip") - self.starts.take(rows, mode="clip")

    def entries(self, rows: Ints) -> tuple[Ints, Ints]:
        """The positions of these rows' entries, end to end, and how many each row has."""
        lengths = self.lengths(rows)
        return spans(self.starts.take(rows, mode="clip"), lengths), lengths

    def squares(self) -> Floats:
        """Each row's sum of squares."""
        lengths = np.diff(self.starts)
        if self.plain:
            return lengths.astype(np.float64)
        return np.bincount(np.arange(self.height).repeat(lengths), self.compared**2, self.height).astype(np.float64)

    def matrix(self, values: Floats | Mask, width: int) -> csr_array[Any]:
        from scipy import sparse

        index = sparse.get_index_dtype(maxval=len(self.columns))
        arrays = np.ascontiguousarray(values), self.columns.astype(index, copy=False), self.starts.astype(index)
        return sparse.csr_array(arrays, (self.height, width))

    def transposed(self, width: int) -> Table:
        """The columns as rows, each in order."""
        turned = self.matrix(np.ones(len(self.columns), np.bool_) if self.plain else self.compared, width).tocsc()
        compared = ones(len(self.columns)) if self.plain else turned.data
        votes = compared if self.votes is self.compared else self.matrix(self.votes, width).tocsc().data
        return Table(turned.indptr, turned.indices, compared, votes)
