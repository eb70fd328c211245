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
    if similarity == "jaccard":
        stored = values != 0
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
    st.tuples(st.integers(0, 12), st.integers(0, 40), st.sampled_from([0, 1, 7, 64, 127, 128, 129, 3000, 9000])),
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


@pytest.mark.parametrize("shrink", [0, 10])
@pytest.mark.parametrize("similarity", ["cosine", "jaccard"])
@pytest.mark.parametrize("kind", ["likes", "real"])
def test_a_matrix_with_light_and_heavy_rows(kind, similarity, shrink):
    matrix = random_matrix(0, (1500, 400), 0.03, "likes")
    stored = matrix.toarray()
    if kind == "real":
        matrix.data = np.random.default_rng(0).lognormal(size=matrix.nnz)
    shared, sizes, values = stored @ stored.T, stored.sum(axis=1), matrix.toarray()
    if similarity == "jaccard":
        truth = shared / np.maximum(sizes[:, None] + sizes - shared, 1)
    else:
        unit = values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-9)
        truth = unit @ unit.T
    truth *= shared / np.maximum(shared + shrink, 1)
    np.fill_diagonal(truth, 0)
    assert_top(neighbours(matrix, 10, similarity=similarity, shrink=shrink), truth, 10)


def assert_identical(found, expected):
    assert found.shape == expected.shape
    for part in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(found, part), getattr(expected, part))


@pytest.mark.parametrize("similarity", SIMILARITIES)
@pytest.mark.parametrize("kind", ["likes", "signed"])
def test_threads_and_shards_change_no_bit(kind, similarity):
    matrix = random_matrix(1, (2500, 200), 0.05, kind)
    whole = neighbours(matrix, 20, similarity=similarity, threads=1)
    for threads in (2, 7):
        assert_identical(neighbours(matrix, 20, similarity=similarity, threads=threads), whole)
    parts = [range(1), range(1, 1), range(1, 900), range(900, 2500)]
    shards = [neighbours(matrix, 20, similarity=similarity, rows=rows) for rows in parts]
    assert_identical(sparse.vstack(shards, format="csr"), whole)


@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_among_equal_rows_the_lowest_win(similarity):
    found = neighbours(sparse.csr_array(np.tile([1.0, 2, 4], (700, 1))), 3, similarity=similarity)
    found.sort_indices()
    assert found.indices.reshape(700, 3).tolist() == [[1, 2, 3], [0, 2, 3], [0, 1, 3]] + [[0, 1, 2]] * 697
    assert 0.99999 < found.data.min() <= found.data.max() <= 1


@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_huge_and_tiny_rows_keep_their_similarities(similarity):
    matrix = random_matrix(2, (24, 20), 0.6, "stars")
    scaled = sparse.diags_array(np.tile([1e-300, 1e-30, 1e30, 1e300], 6)) @ matrix
    assert_top(neighbours(scaled, 5, similarity=similarity), plain_similarities(matrix, similarity, 0), 5)


def test_pearson_survives_a_large_offset():
    matrix = random_matrix(2, (24, 20), 0.6, "stars")
    truth = plain_similarities(matrix, "pearson", 0)
    matrix.data += 1e12
    assert_top(neighbours(matrix, 5, similarity="pearson"), truth, 5)


def test_a_row_that_is_constant_where_shared_correlates_with_nothing():
    matrix = sparse.csr_array([[5, *[0.1] * 7], [0, 1.1, 2.3, 0.7, 4.9, 3.3, 1.7, 2.9], [2, *[0.7] * 7]])
    assert neighbours(matrix, 2, similarity="pearson")[[1]].nnz == 0


@pytest.mark.parametrize("shared", [255, 256, 65_535, 65_536])
def test_counts_do_not_wrap_around(shared):
    ones = sparse.csr_array(np.ones((2, shared)))
    assert top_product(ones, ones.T, 2).data.tolist() == [shared] * 4
