"""Checks the kernel's arguments and brings them to the few forms that the compiled loops take."""

from numbers import Integral
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy import sparse

from recommender.core.arrays import Arrays
from recommender.core.threads import usable_cpus

type Matrix = sparse.sparray[Any, Any] | sparse.spmatrix[Any]
type Found = sparse.csr_array[np.float32]
type Array = NDArray[Any]

LONGEST_SIDE = 2_000_000_000  # Row and column numbers are 32-bit.


class Rows(NamedTuple):
    """A sparse matrix, row by row. Positions are unsigned, which spares the loops a test for negative ones."""

    starts: Array
    columns: Array
    values: Array | None  # None when every value is 1, which selects faster loops.
    width: int

    @classmethod
    def load(cls, arrays: Arrays) -> Rows:
        return cls(arrays["starts"], arrays["columns"], arrays.get("values"), int(arrays["width"]))

    def arrays(self) -> Arrays:
        return {name: np.asarray(member) for name, member in self._asdict().items() if member is not None}

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.starts).view(np.int64)

    @property
    def longest(self) -> int:
        return int(self.sizes.max(initial=0))

    def with_values_as(self, dtype: DTypeLike) -> Rows:
        return self if self.values is None else self._replace(values=_plain(self.values, dtype))


class Job(NamedTuple):
    """Which rows to compute, how many entries to keep in each, and on how many threads."""

    rows: range
    k: int
    threads: int

    def nothing(self, width: int) -> Found:
        return cast(Found, sparse.csr_array((len(self.rows), width), dtype=np.float32))


def as_rows(matrix: Matrix, name: str, *, as_sets: bool = False) -> Rows:
    """The matrix with duplicates summed and stored zeros kept. It may share memory with the original.

    `as_sets` keeps only where the non-zero entries are.
    """
    csr = _as_csr(matrix, name)
    if not csr.has_canonical_format:
        csr = csr.copy()
        csr.sum_duplicates()
    values = None if (csr.data == 1).all() else _finite(csr.data, name)
    if as_sets and values is not None:
        csr, values = csr.copy(), None
        csr.eliminate_zeros()
    return Rows(csr.indptr.astype(np.uint64), _plain(csr.indices, np.int32).view(np.uint32), values, csr.shape[1])


def as_scale(scale: ArrayLike | None, length: int, name: str) -> Array:
    factors = np.ones(length) if scale is None else np.asarray(scale, np.float64)
    if factors.shape != (length,):
        raise ValueError(f"{name} must have shape ({length},), not {factors.shape}.")
    return _finite(factors, name)


def as_job(height: int, k: int, threads: int | None, rows: range | None) -> Job:
    if rows is None:
        rows = range(height)
    if not isinstance(rows, range) or rows.step != 1 or not 0 <= rows.start <= rows.stop <= height:
        raise ValueError(f"rows must be a range of consecutive rows within range(0, {height}), not {rows!r}.")
    return Job(rows, _positive(k, "k"), usable_cpus() if threads is None else _positive(threads, "threads"))


def _as_csr(matrix: Any, name: str) -> sparse.csr_array[Any]:
    if not bool(sparse.issparse(matrix)):  # bool() keeps mypy from narrowing to a base class without members.
        raise ValueError(f"{name} must be a SciPy sparse array or matrix, not {type(matrix).__name__}.")
    if len(matrix.shape) != 2 or max(matrix.shape) > LONGEST_SIDE:
        raise ValueError(f"{name} must have two dimensions of at most {LONGEST_SIDE:,}, not shape {matrix.shape}.")
    if matrix.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {matrix.dtype}.")
    # SciPy takes a compressed matrix's indices on trust, and a wrong one would crash the process.
    compressed: Any = (sparse.csc_array if matrix.format == "csc" else sparse.csr_array)(matrix)
    try:
        compressed.check_format()
    except ValueError as error:
        raise ValueError(f"{name} is malformed: {error}.") from error
    return sparse.csr_array(compressed)


def _plain(array: Array, dtype: DTypeLike) -> Array:
    """Copy only what numba would compile the loops anew for, such as a strided or read-only array."""
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED", "WRITEABLE", "ENSUREARRAY"])


def _positive(number: object, name: str) -> int:
    if isinstance(number, bool) or not isinstance(number, Integral) or int(number) < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {number!r}.")
    return int(number)


def _finite(values: Array, name: str) -> Array:
    if not np.isfinite(values).all():
        raise ValueError(f"{name} must hold finite values, but holds NaN or infinity.")
    return values
