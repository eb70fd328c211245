"""The kernel against plain dense arithmetic."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from recommender.core import neighbours
from recommender.core.kernel import SIMILARITIES, top_product

seeded = settings(max_examples=60, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 2**32 - 1)
densities = st.sampled_from([0.02, 0.2, 0.6, 1.0])
VALUES = {"likes": [1], "stars": [1, 2, 3, 4, 5], "signed": [-2, -1, 0, 0.5, 1, 3]}
kinds = st.sampled_from(sorted(VALUES))


def random_matrix(seed, shape, density, kind):
    """Rows and columns differ widely in how full they are, and "signed" matrices store zeros."""
    rng = np.random.default_rng(seed)
    chance = 4 * density * np.outer(rng.random(shape[0]) ** 2, rng.random(shape[1]))
    at = np.nonzero(rng.random(shape) < chance)
    return sparse.csr_array((rng.choice(VALUES[kind], len(at[0])).astype(float), at), shape=shape)


def plain_similarity(x, y, shared, similarity):
    if similarity == "jaccard":
        return np.sum((x != 0) & (y != 0)) / max(np.sum((x != 0) | (y != 0)), 1)
    if similarity != "cosine":
        x, y = x[shared], y[shared]
    if similarity == "pearson":
        x, y = len(x) * x - x.sum(), len(y) * y - y.sum()
    return x @ y / np.sqrt((x @ x) * (y @ y)) if x @ y > 0 else 0


def plain_similarities(matrix, similarity, shrink):
    values, stored = matrix.toarray(), np.zeros(matrix.shape, bool)
    stored[matrix.tocoo().coords] = True
    truth = np.zeros((len(values), len(values)))
    for i, j in np.ndindex(truth.shape):
        shared = stored[i] & stored[j]
        if i != j and shared.any():
            n = shared.sum()
            truth[i, j] = plain_similarity(values[i], values[j], shared, similarity) * n / (n + shrink)
    return truth


def plain_top(truth, k):
    best = np.argsort(-truth, axis=1, kind="stable")[:, :k]
    kept = np.zeros_like(truth)
    np.put_along_axis(kept, best, np.take_along_axis(truth, best, axis=1).clip(0), axis=1)
    return kept


def assert_top(found, truth, k):
    """Right values in the right places. Rounding may choose among values that are equal on paper."""
    assert isinstance(found, sparse.csr_array)
    assert found.dtype == np.float32
    expected = plain_top(truth, k)
    np.testing.assert_array_equal(np.diff(found.indptr), np.count_nonzero(expected, axis=1))
    np.testing.assert_allclose(np.sort(found.toarray()), np.sort(expected), rtol=1e-5)
    np.testing.assert_allclose(found.data, truth[found.tocoo().coords], rtol=1e-5)


@pytest.mark.parametrize("similarity", SIMILARITIES)
@seeded
@given(seeds, st.integers(0, 25), st.integers(0, 20), densities, kinds, st.integers(1, 30), st.sampled_from([0, 2.5]))
def test_neighbours_are_those_of_the_definition(similarity, seed, height, width, density, kind, k, shrink):
    matrix = random_matrix(seed, (height, width), density, kind)
    found = neighbours(matrix, k, similarity=similarity, shrink=shrink)
    assert_top(found, plain_similarities(matrix, similarity, shrink), k)


@settings(seeded, max_examples=150)
@given(
    seeds,
    st.tuples(st.integers(0, 12), st.integers(0, 40), st.sampled_from([0, 1, 7, 64, 511, 512, 513, 3000, 9000])),
    densities,
    st.sampled_from([0.002, 0.02, 0.3]),
    st.sampled_from([("likes", "likes"), ("signed", "likes"), ("signed", "signed"), ("likes", "stars")]),
    st.sampled_from([1, 3, 32, 100, 300, 10**12]),
    st.booleans(),
)
def test_top_product_is_exact_and_the_lower_column_wins_ties(seed, sizes, density, right_density, kinds, k, skip):
    """These values and scales are exact in float32, so every tie is a true one."""
    left = random_matrix(seed, sizes[:2], density, kinds[0])
    right = random_matrix(seed + 1, sizes[1:], right_density, kinds[1])
    rng = np.random.default_rng(seed)
    row_scale, column_scale = (rng.choice([-1, 0, 0.25, 1, 1, 1.5, 2], size) for size in sizes[::2])
    truth = row_scale[:, None] * (left @ right).toarray() * column_scale
    if skip:
        np.fill_diagonal(truth, 0)
    found = top_product(left, right, k, row_scale=row_scale, column_scale=column_scale, skip_diagonal=skip)
    assert (found.data > 0).all()
    np.testing.assert_array_equal(found.toarray(), plain_top(truth, k))
