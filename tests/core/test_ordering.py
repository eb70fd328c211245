from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays, from_dtype

from recommender.core import ordering


@st.composite
def tables(draw):
    size, kinds = draw(st.integers(1, 40)), st.sampled_from(["?", "u1", "i4", "i8", "f4", "f8"]).map(np.dtype)
    dtypes = draw(st.lists(kinds, min_size=1, max_size=4))
    return [draw(arrays(dtype, size, elements=from_dtype(dtype, allow_nan=False))) for dtype in dtypes]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(tables())
def test_packed_sorts_give_the_order_of_lexsort_and_leave_the_columns_alone(columns):
    before = [column.copy() for column in columns]
    with patch.object(ordering, "PACK_FROM", 1):
        assert ordering.order_by(*columns).tolist() == np.lexsort(before[::-1]).tolist()
    assert all(map(np.array_equal, columns, before, strict=True))


def test_a_log_of_real_size():
    rng = np.random.default_rng(0)
    readers, times = rng.integers(300, size=50_000), 1.7e9 + rng.uniform(0, 3e7, 50_000).round(6)
    times[::7] = 0
    assert np.array_equal(ordering.order_by(readers, times), np.lexsort((times, readers)))
