"""The numeric core. It imports no Django, and importing this package alone loads no numeric library."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from recommender.core.kernel import neighbours

__all__ = ["neighbours"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from recommender.core import kernel

    return getattr(kernel, name)
