"""Every combination of settings, against the plain dense implementation."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose

from recommender.core.codes import Kind
from recommender.strategies import ItemKNN, UserKNN
from recommender.strategies.knn import CHOICES
from recommender.testing import dataset
from tests.core.dense_knn import Dense

# The values that feedback takes, its kind, the scale, and a `min_rating` that splits it.
SITES = [
    ((1, 2, 3, 4, 5), Kind.RATING, (1, 5), 4),
    ((-1, 1), Kind.LIKE, (-1, 1), 1),
    ((-2, -0.5, 0, 1.5, 2), Kind.RATING, (-2, 2), 0),
    ((1,), Kind.LIKE, (-1, 1), 1),
]


def as_dict(ranking, row=0):
    found = ranking.item[row] >= 0
    assert (np.diff(ranking.score[row][found]) <= 0).all()
    return dict(zip(ranking.item[row][found].tolist(), ranking.score[row][found].tolist(), strict=True))


def positives(similarities):
    return pytest.approx({other: value for other, value in enumerate(similarities) if value}, abs=1e-5)


def has_ties(similarities):
    ordered = np.sort(similarities)
    return ((np.diff(ordered) < 1e-6) & (ordered[:, :-1] > 0)).any()


def check(strategy, table, kind, scale):
    by_items, (height, width) = isinstance(strategy, ItemKNN), table.shape
    dense, data = Dense(table, strategy, by_items, scale, kind == Kind.LIKE), dataset(table, kind, scale)
    scorer = strategy.scorer(strategy.fit(data, {}), data.scene())
    histories, (readers, items) = data.histories(np.arange(height)), np.indices(table.shape).reshape(2, -1)

    expected = [dense.predict(*pair) for pair in zip(readers, items, strict=True)]
    assert_allclose(scorer.predict(histories, readers, items), expected, atol=1e-5, err_msg=repr(strategy))
    compiled = scorer.predict(histories, readers.repeat(101), items.repeat(101))[::101]
    assert_allclose(compiled, expected, atol=1e-5, err_msg=repr(strategy))

    assert as_dict(scorer.similar(0, width)) == positives(dense.similarities(True)[0]), strategy
    found = scorer.similar_readers(data.histories(np.array([0])), height)
    assert as_dict(found) == positives(dense.similarities(False)[0]), strategy

    # The kernel works these out in single precision, which can part two similarities that are equal.
    rough = strategy.similarity == "cosine" or (strategy.similarity == "jaccard" and strategy.shrink)
    if not (by_items and rough and has_ties(dense.near)):
        ranking = scorer.rank(histories, width)
        for reader in range(height):
            scores = {item: dense.list_score(reader, item) for item in np.flatnonzero(np.isnan(table[reader]))}
            expected = {item: score for item, score in scores.items() if score is not None}
            assert as_dict(ranking, reader) == pytest.approx(expected, abs=1e-4), strategy


@pytest.mark.parametrize("model", [UserKNN, ItemKNN])
@pytest.mark.parametrize("similarity", CHOICES["similarity"])
@pytest.mark.parametrize("normalize", CHOICES["normalize"])
def test_every_combination(model, similarity, normalize):
    rng = np.random.default_rng(0)
    others = product(CHOICES["aggregate"], CHOICES["unrated"], [False, True], [0, 3], SITES[:2])
    for aggregate, unrated, binary, shrink, (values, kind, scale, least) in others:
        table = np.where(rng.random((6, 6)) < 0.65, rng.choice(values, (6, 6)), np.nan)
        strategy = model(2, similarity, normalize, aggregate, unrated, least if binary else None, shrink)
        check(strategy, table, kind, scale)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_any_table_with_any_settings(data):
    values, kind, scale, least = data.draw(st.sampled_from(SITES))
    cells = arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=8),
        elements=st.sampled_from([*values, np.nan]),
        fill=st.nothing(),
    )
    table = data.draw(cells.filter(lambda table: not np.isnan(table).all()))
    chosen = {name: data.draw(st.sampled_from(choices)) for name, choices in CHOICES.items() if name != "feedback"}
    strategy = data.draw(st.sampled_from([UserKNN, ItemKNN]))(
        k=data.draw(st.integers(1, 9)),
        min_rating=data.draw(st.sampled_from([None, least])),
        shrink=data.draw(st.sampled_from([0, 0.5, 100])),
        **chosen,
    )
    check(strategy, table, kind, scale)
