"""From a site's data to the arrays that Auto serves from."""

import numpy as np

from recommender.core.arrays import NO_ROWS, Arrays
from recommender.core.data import DAY, Dataset
from recommender.core.trend import fit_trend

HALF_LIVES = (DAY, np.inf)


def fit(data: Dataset, previous: Arrays) -> Arrays:
    arrays = {"trend": fit_trend(data, HALF_LIVES)}
    log = data.interest
    if not len(log):
        return arrays | {"starts": np.zeros(data.n_items + 1, np.int32), "items": NO_ROWS, "weights": np.empty(0)}
    from scipy import sparse

    from recommender.core.kernel import top_product

    shape = data.n_readers, data.n_items
    chosen = sparse.csr_array((np.ones(len(log), np.float32), (log.reader, log.item)), shape)
    damped = sparse.csr_array((np.bincount(log.reader)[log.reader] ** -0.5, (log.item, log.reader)), shape[::-1])
    scale = (np.bincount(log.item, minlength=data.n_items) + 1.0) ** -0.5
    found = top_product(damped, chosen, 100, row_scale=scale, column_scale=scale, skip_diagonal=True)
    return arrays | {"starts": found.indptr, "items": found.indices, "weights": found.data}
