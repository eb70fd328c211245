"""What the kernel accepts, what it refuses, and that it leaves its input alone."""

import pickle

import numpy as np
import pytest
from scipy import sparse

from recommender.core import neighbours
from recommender.core.kernel import SIMILARITIES, top_product

STARS = np.array([[5, 3, 0, 1], [4, 0, 2, 1], [1, 1, 0, 5], [0, 0, 0, 0], [0, 1, 5, 4]])
MATRIX = sparse.csr_array(STARS)


def assert_same_neighbours(matrix, plain, similarity="cosine"):
    found, expected = (neighbours(each, 2, similarity=similarity) for each in (matrix, plain))
    assert expected.nnz
    np.testing.assert_array_equal(found.toarray(), expected.toarray())


@pytest.mark.parametrize("flavour", ["array", "matrix"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_every_format(layout, flavour):
    assert_same_neighbours(getattr(sparse, f"{layout}_{flavour}")(STARS), MATRIX)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, np.uint64, np.float32, np.longdouble])
def test_every_dtype(dtype):
    matrix = MATRIX.astype(dtype)
    assert_same_neighbours(matrix, matrix.astype(float))


@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_duplicates_are_summed_and_order_is_free_and_the_input_stays(similarity):
    data, indices = [0.5, 2, 0.25, 0, 3, 1, 4, 1, 1, 5], [2, 0, 2, 3, 1, 2, 0, 1, 1, 0]
    untidy = sparse.csr_array((data, indices, [0, 4, 7, 10]), shape=(3, 4))
    tidy = untidy.copy()
    tidy.sum_duplicates()
    for matrix in (untidy, untidy.T, untidy.tocoo(), tidy):
        before = pickle.dumps(matrix)
        assert_same_neighbours(matrix, sparse.csr_array(tidy if matrix.shape == tidy.shape else tidy.T), similarity)
        top_product(matrix, matrix.T, 2)
        assert pickle.dumps(matrix) == before


def test_read_only_strided_and_64_bit_arrays():
    matrix = MATRIX.astype(np.float32)
    matrix.data = np.repeat(matrix.data, 2)[::2]
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    for array in (matrix.data, matrix.indices, matrix.indptr):
        array.flags.writeable = False
    assert_same_neighbours(matrix, MATRIX)
    np.testing.assert_array_equal(top_product(matrix, matrix.T, np.int64(5)).toarray(), STARS @ STARS.T)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        *[({"k": k}, "k must be a whole number") for k in (0, -1, 2.5, "3", None, True)],
        *[({"threads": threads}, "threads must be a whole number") for threads in (0, -1, 1.5)],
        *[({"shrink": shrink}, "shrink must be a number") for shrink in (-1, np.nan, np.inf, "1")],
        *[({"rows": rows}, "rows must be a range") for rows in (range(6), range(-1, 2), range(0, 4, 2), [0, 1])],
        *[({"matrix": MATRIX * value}, "NaN or infinity") for value in (np.nan, np.inf, -np.inf)],
        ({"matrix": MATRIX * np.nan, "similarity": "jaccard"}, "NaN or infinity"),
        ({"similarity": "cosin"}, "one of cosine, corated_cosine, pearson, jaccard, not 'cosin'"),
        ({"matrix": STARS}, "SciPy sparse array or matrix, not ndarray"),
        ({"matrix": sparse.coo_array([1, 2])}, "two dimensions"),
        ({"matrix": sparse.coo_array((2**31, 2))}, "at most 2,000,000,000"),
        ({"matrix": MATRIX * 1j}, "real numbers"),
        ({"matrix": sparse.csr_array(([1], [9], [0, 1, 1]), shape=(2, 2))}, "malformed"),
        ({"matrix": sparse.csc_array(([1], [-9], [0, 1, 1]), shape=(2, 2))}, "malformed"),
    ],
)
def test_neighbours_names_what_is_wrong(change, message):
    with pytest.raises(ValueError, match=message):
        neighbours(**{"matrix": MATRIX, "k": 2} | change)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"right": MATRIX}, "left has 4 columns, but right has 5 rows"),
        ({"right": MATRIX.T * np.nan}, "right must hold finite values"),
        ({"row_scale": [1, 2]}, r"row_scale must have shape \(5,\)"),
        ({"column_scale": [np.nan] * 5}, "column_scale must hold finite values"),
        ({"left": MATRIX * -1e30, "right": MATRIX.T * 1e30}, "overflow float32"),
        ({"row_scale": [1e300] * 5}, "overflow float32"),
    ],
)
def test_top_product_names_what_is_wrong(change, message):
    with pytest.raises(ValueError, match=message):
        top_product(**{"left": MATRIX, "right": MATRIX.T, "k": 2} | change)
