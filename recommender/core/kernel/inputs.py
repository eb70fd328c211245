"""Checks the kernel's arguments and brings them to the few forms that the compiled loops take."""

import os
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Matrix: TypeAlias = "sparse.sparray[Any, Any] | sparse.spmatrix[Any]"
Array: TypeAlias = NDArray[Any]


class Rows(NamedTuple):
    """A sparse matrix, row by row. Positions are unsigned, which spares the loops a test for negative ones."""

    starts: NDArray[np.uint64]
    columns: NDArray[np.uint32]
    values: Array | None  # None when every value is 1.
    width: int

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.starts).view(np.int64)

    def with_values_as(self, dtype: type[np.floating[Any]]) -> "Rows":
        return self if self.values is None else self._replace(values=np.ascontiguousarray(self.values, dtype))


def as_rows(matrix: Matrix, name: str) -> Rows:
    """The matrix with duplicates summed and stored zeros kept. It may share memory with the original."""
    if not sparse.issparse(matrix) or matrix.ndim != 2:
        raise ValueError(f"{name} must be a two-dimensional SciPy sparse matrix, not {type(matrix).__name__}.")
    csr = sparse.csr_array(matrix)
    if csr.dtype.kind == "c":
        raise ValueError(f"{name} must hold real numbers, not {csr.dtype}.")
    if not csr.has_canonical_format:
        csr = csr.copy()
        csr.sum_duplicates()
    values = None if (csr.data == 1).all() else _finite(csr.data, name)
    columns = np.ascontiguousarray(csr.indices, np.int32).view(np.uint32)
    return Rows(csr.indptr.astype(np.uint64), columns, values, csr.shape[1])


def as_scale(scale: ArrayLike | None, length: int, name: str) -> NDArray[np.float32]:
    if scale is None:
        return np.ones(length, np.float32)
    factors = np.array(scale, np.float32)
    if factors.shape != (length,):
        raise ValueError(f"{name} must have shape ({length},), not {factors.shape}.")
    return _finite(factors, name)


class Job(NamedTuple):
    """Which rows to compute, how many entries to keep in each, and on how many threads."""

    rows: range
    k: int
    threads: int


def as_job(height: int, k: int, threads: int | None, rows: range | None) -> Job:
    if rows is None:
        rows = range(height)
    if not isinstance(rows, range) or rows.step != 1 or not 0 <= rows.start <= rows.stop <= height:
        raise ValueError(f"rows must be a range of consecutive rows within range(0, {height}), not {rows!r}.")
    return Job(rows, _positive(k, "k"), usable_cpus() if threads is None else _positive(threads, "threads"))


def usable_cpus() -> int:
    """How many CPUs this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _positive(number: object, name: str) -> int:
    if isinstance(number, bool) or not isinstance(number, Integral) or int(number) < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {number!r}.")
    return int(number)


def _finite(values: Array, name: str) -> Array:
    if not np.isfinite(values).all():
        raise ValueError(f"{name} must hold finite values, but holds NaN or infinity.")
    return values
