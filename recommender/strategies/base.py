from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from recommender.core.arrays import Arrays
    from recommender.core.data import Dataset, Scene
    from recommender.core.scoring import Scorer


@dataclass(frozen=True)
class Strategy(ABC):
    """Subclass this, as a frozen dataclass of settings, to plug in a strategy of your own."""

    @abstractmethod
    def fit(self, data: Dataset, previous: Arrays) -> Arrays:
        """Learn plain, finite NumPy arrays. `previous` is empty, or what the last fit returned."""

    @abstractmethod
    def scorer(self, arrays: Arrays, scene: Scene) -> Scorer:
        """Turn the arrays into something that scores the items of the scene."""

    def require(self, setting: str, valid: bool, expected: str) -> None:
        """Refuse a bad setting by name. Call it from `__post_init__`."""
        if not valid:
            raise ValueError(f"{type(self).__name__}: {setting} must be {expected}, not {getattr(self, setting)!r}.")
