"""How the project compiles a function. Importing this module imports numba, so no web request may reach it."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """Compile on the first call, release the GIL, and keep the machine code on disk where that is possible.

    Division follows NumPy and never raises. numba notices changes to the function's own file only, so
    compiled functions that call each other belong in one file.
    """
    return _compile(function)


def compiled_in_place(function: Function) -> Function:
    """Like `compiled`, for a function that creates no array.

    It does without reference counts, which threads that slice the same array would fight over.
    """
    return _compile(function, _nrt=False)


def _compile(function: Function, **extra: bool) -> Function:
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **extra}
    try:
        return cast(Function, numba.jit(cache=True, **options)(function))
    except RuntimeError:  # No directory is writable, so each process compiles for itself.
        return cast(Function, numba.jit(**options)(function))
