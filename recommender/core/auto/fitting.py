"""From a site's data to the arrays that Auto serves from."""

import numpy as np

from recommender.core.arrays import Arrays, nest, part
from recommender.core.auto.evidence import fit_evidence
from recommender.core.auto.scorer import AutoScorer
from recommender.core.auto.tuned import Tuned
from recommender.core.codes import Kind
from recommender.core.data import Dataset
from recommender.core.knn.peers import fit_peers
from recommender.core.ratings.stack import fit_stack
from recommender.core.related import fit_related
from recommender.core.text import fit_keywords

SURVEYED_READERS = 30  # whose lists show what the blend relies on


def fit(data: Dataset, previous: Arrays) -> Arrays:
    keywords = fit_keywords(data.corpus, part("keywords", previous))
    tuned = Tuned.load(part("tuned", previous)).brought_up_to(data, has_text=len(keywords["terms"]) > 0)
    arrays = {
        **fit_evidence(data, tuned.settings),
        **nest("tuned", tuned.arrays()),
        **nest("related", fit_related(data)),
        **nest("peers", fit_peers(data)),
    }
    if ((data.log.kind == Kind.RATING) | (data.log.value < 0)).any():
        arrays |= nest("stack", fit_stack(data))
    # The readers behind evenly spaced events, so that the active ones count for more.
    readers = np.unique(data.log.reader[:: len(data.log) // SURVEYED_READERS + 1])
    return arrays | {"reliance": AutoScorer(arrays, data.scene(), variety=0).survey(data.histories(readers))}
