"""Auto's predictions."""

from recommender.core.ratings.averages import Averages as Stack
from recommender.core.ratings.averages import fit_averages as fit_stack

__all__ = ["Stack", "fit_stack"]
