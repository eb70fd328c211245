"""What items are about: from their text and tags to weighted keywords, and the matches between those."""

from recommender.core.text.index import fit_keywords
from recommender.core.text.keywords import Keywords

__all__ = ["Keywords", "fit_keywords"]
