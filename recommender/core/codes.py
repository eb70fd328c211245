"""The small numbers that the database, the arrays and the lists share.

Code that runs for every list hands NumPy their `.value`, which it takes in a fifth of the time.
"""

from enum import IntEnum


class Kind(IntEnum):
    """What a reader did. A dislike is a like with the value -1."""

    LIKE = 1
    RATING = 2
    READ = 3


class Why(IntEnum):
    """Why a scorer lists an item. `Ranking.because` holds the other item, where there is one."""

    SUGGESTED = 0
    HISTORY = 1  # readers of an item in this reader's history also chose it
    KEYWORDS = 2  # its text is close to an item in this reader's history
    READERS = 3  # readers with a similar history chose it
    RELATED = 4  # it goes with the item on the page
    POPULAR = 5
    TRENDING = 6
    NEWEST = 7
    SIMILAR_READER = 8
    PINNED = 9
