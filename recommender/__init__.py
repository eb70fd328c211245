"""Personal recommendations for any Django site."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from recommender.registry import NotRegistered, Reader, Recommender, Source, register

__all__ = ["NotRegistered", "Reader", "Recommender", "Source", "register"]


def __getattr__(name: str) -> object:
    # On first use, so that `recommender.core` can be imported without Django.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from recommender import registry

    return getattr(registry, name)
