"""What items are about: from their text and tags to weighted keywords, and the matches between those."""

from recommender.core.text.index import fit_keywords, term_matrix
from recommender.core.text.keywords import Keywords
from recommender.core.text.matcher import Matcher

__all__ = ["Keywords", "Matcher", "fit_keywords", "term_matrix"]
