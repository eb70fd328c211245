"""What can be chosen about a neighbour model. Start-up imports this, so it imports no NumPy."""

from dataclasses import dataclass
from typing import Literal

Similarity = Literal["cosine", "corated_cosine", "pearson", "jaccard"]
Normalize = Literal[None, "center", "zscore", "baseline", "item_center", "item_zscore"]
Aggregate = Literal["weighted", "mean"]
Unrated = Literal["skip", "zero"]
Feedback = Literal[None, "ratings", "likes", "reads"]
Compare = Literal["normalized", "raw"]


@dataclass(frozen=True)
class Settings:
    k: int = 40
    similarity: Similarity = "cosine"
    normalize: Normalize = None
    aggregate: Aggregate = "weighted"
    unrated: Unrated = "skip"
    min_rating: float | None = None
    shrink: float = 0
    feedback: Feedback = None
    compare: Compare = "normalized"
