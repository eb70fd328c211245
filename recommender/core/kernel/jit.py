"""How the project compiles a function. Importing this module imports numba, so no web request may reach it."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
KERNEL_SOURCE = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
KERNEL_DIGEST = hashlib.sha256(KERNEL_SOURCE).hexdigest()[:8]


def compiled[Function: Callable[..., object]](function: Function) -> Function:
    """Compile on the first call, release the GIL, and keep the machine code on disk where that is possible.

    Division follows NumPy and never raises. numba notices changes to the function's own file only, so
    outside this package, compiled functions that call each other belong in one file.
    """
    return _cached(function)


def compiled_in_place[Function: Callable[..., object]](function: Function) -> Function:
    """Like `compiled`, for a function that creates no array.

    It does without reference counts, which threads that slice the same array would fight over.
    """
    # numba names the cache after the function, so this retires it when a helper in another file changes.
    function.__qualname__ += f"_{KERNEL_DIGEST}"
    return _cached(function, _nrt=False)


def helper[Function: Callable[..., object]](function: Function) -> Function:
    """A part of a `compiled_in_place` function. Python cannot call it, which makes it quicker to compile."""
    return register_jitable(**OPTIONS, _nrt=False, no_cpython_wrapper=True)(function)


def fixed(array: NDArray[Any], dtype: type[np.generic]) -> NDArray[Any]:
    """Read-only and of one type, since numba compiles again for every other combination."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


def _cached[Function: Callable[..., object]](function: Function, **extra: Any) -> Function:
    try:
        return cast(Function, numba.jit(cache=True, **OPTIONS, **extra)(function))
    except RuntimeError:  # No directory is writable, so each process compiles for itself.
        return cast(Function, numba.jit(**OPTIONS, **extra)(function))
