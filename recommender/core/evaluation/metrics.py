"""The measures of one list, for many lists at once."""

import numpy as np

from recommender.core.arrays import Floats, Ints, Mask

HEAD = 0.1  # the most popular share of the items on offer


def accuracy(hits: Mask, wanted: Ints) -> dict[str, Floats]:
    """Each row of `hits` is a list, true where its reader chose the entry. `wanted` counts all that they chose.

    A short list counts as if it went on with misses, so an empty one scores 0.
    """
    n = hits.shape[1]
    places = np.arange(1, n + 1)
    discounts = 1 / np.log2(places + 1)
    found = hits.sum(axis=1)
    return {
        "ndcg": hits @ discounts / discounts.cumsum()[np.minimum(wanted, n) - 1],
        "recall": found / wanted,
        "precision": found / n,
        "hit_rate": (found > 0).astype(np.float64),
        "mrr": (hits / places).max(axis=1),
    }


def surprise(popularity: Ints, n_readers: int) -> Floats:
    """In bits, how rare it is for a reader to have chosen each item. Novelty is its mean over a list."""
    return np.log2((n_readers + 1) / (popularity + 1))


def in_head(popularity: Ints, on_offer: Mask) -> Mask:
    """Whether each item is among the most popular tenth. Popularity bias is the share of a list that is."""
    head = np.zeros(len(popularity), np.bool_)
    offered = np.flatnonzero(on_offer)
    head[offered[np.argsort(-popularity[offered], kind="stable")[: int(np.ceil(HEAD * len(offered)))]]] = True
    return head & (popularity > 0)
