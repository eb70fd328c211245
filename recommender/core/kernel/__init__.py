"""The k largest entries in each row of a sparse product, found without ever holding the product.

numba is imported on the first call, not with this package.
"""

from recommender.core.kernel.product import top_product
from recommender.core.kernel.similarity import SIMILARITIES, neighbours

__all__ = ["SIMILARITIES", "neighbours", "top_product"]
