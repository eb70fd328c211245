"""The contract that every strategy keeps, as tests that pytest and unittest can both run. It needs no database.

class TestMine(StrategyContract):
    strategy = Mine()
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from io import BytesIO

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import ArrayLike

from recommender.core.arrays import Arrays, Floats, Ints
from recommender.core.codes import Kind
from recommender.core.data import DAY, Corpus, Dataset, Document, Histories, Log, Scale, Scene
from recommender.core.lists import Lineup
from recommender.core.ratings.averages import predicted_kind, scale_of
from recommender.core.scoring import Ranking
from recommender.strategies import BASELINES, Strategy

__all__ = ["StrategyContract", "dataset"]

NOW = 20_000 * DAY
TOPICS = ("river boat sail harbour anchor", "oven bread flour yeast crust")
TESTED = "tested"


def dataset(table: ArrayLike | Sequence[object], kind: Kind = Kind.RATING, scale: Scale = (1, 5)) -> Dataset:
    """The feedback in a table with a row for each reader and a column for each item. None or NaN is no feedback."""
    values = np.array(table, np.float64, ndmin=2)
    readers, items = np.nonzero(~np.isnan(values))
    return Dataset.of(Log.of(readers, items, kind, values[readers, items], 0), len(values), values.shape[1], scale)


def _site(data: Dataset) -> Dataset:
    """The same feedback with times, on items with dates and text. Even and odd items have a topic each."""
    rng, items = np.random.default_rng(0), range(data.n_items)
    documents = [Document((" ".join(rng.choice(TOPICS[item % 2].split(), 3)),)) for item in items]
    log = replace(data.log, time=NOW - rng.uniform(0, 5 * DAY, len(data.log))).in_order()
    published = NOW - rng.uniform(5 * DAY, 9 * DAY, data.n_items)
    return replace(data, log=log, published=published, corpus=Corpus.of(documents), now=NOW)


def _camps(good: float = 5, bad: float = 1) -> Floats:
    """Even readers think well of even items, and odd readers of odd ones."""
    readers, items = np.indices((16, 14))
    given = np.random.default_rng(0).random(readers.shape) < 0.5
    return np.where(given, np.where((readers + items) % 2, bad, good), np.nan)


def _mixed() -> Dataset:
    """Ratings, likes, dislikes and reads, some on the same items."""
    logs = [dataset(_camps()).log, dataset(_camps(1, -1)[::-1, ::-1], Kind.LIKE).log[::2]]
    return _site(Dataset.of(Log.join([*logs, dataset(_camps(1, 1)[::-1], Kind.READ).log[::3]]), 16, 14))


def _stored(arrays: Arrays) -> Arrays:
    """The arrays as a web process gets them: saved without pickle, loaded, and read-only."""
    loaded = {}
    for name, array in arrays.items():
        assert array.dtype.kind != "f" or np.isfinite(array).all(), f"The array {name!r} holds NaN or infinity."
        file = BytesIO()
        np.save(file, array, allow_pickle=False)
        loaded[name] = np.load(BytesIO(file.getvalue()))
        loaded[name].flags.writeable = False
    return loaded


def _check_list(ranking: Ranking, row: int, allowed: set[int], length: int | None) -> None:
    found = ranking.item[row] >= 0
    items, scores = ranking.item[row][found].tolist(), ranking.score[row][found]
    assert np.isfinite(ranking.score[row]).all(), f"A score is NaN or infinite: {ranking.score[row]}."
    assert (np.diff(scores) <= 1e-6).all(), f"Scores rise down the list: {scores}."
    assert len(set(items)) == len(items), f"The list repeats itself: {items}."
    assert set(items) <= allowed, f"The list holds {set(items) - allowed}, which it must not."
    assert length is None or len(items) == min(length, len(allowed)), f"The list has {len(items)} entries."


def _check_same(first: Ranking, second: Ranking, row: int | slice = slice(None)) -> None:
    assert_array_equal(first.item[row].ravel(), second.item.ravel())
    assert_allclose(first.score[row].ravel(), second.score.ravel(), rtol=1e-4, atol=1e-5)


def _pairs(readers: int, items: int) -> tuple[Ints, Ints]:
    """Every position with every item, and with the unknown item -1."""
    return np.arange(readers).repeat(items + 1), np.tile(np.arange(-1, items), readers)


class StrategyContract:
    """Subclass this in your tests, and set `strategy`. For Django's test runner, add `SimpleTestCase` as a base."""

    strategy: Strategy

    def lineup(self, data: Dataset, scene: Scene | None = None, keep: Callable[[Arrays], Arrays] = _stored) -> Lineup:
        methods = {**BASELINES, TESTED: self.strategy}
        fitted = {name: keep(method.fit(data, {})) for name, method in methods.items()}
        return Lineup(methods, fitted, scene or data.scene())

    def check(self, data: Dataset, scene: Scene | None = None, histories: Histories | None = None) -> None:
        """Ask for everything, for every reader and a stranger, and check what holds for any answer."""
        lineup, n = self.lineup(data, scene), 4
        histories = histories or data.histories(np.arange(-1, data.n_readers))
        n_items, listed = lineup.scene.n_items, set(np.flatnonzero(lineup.scene.listed).tolist())
        for among in (None, np.arange(0, n_items, 3), np.arange(0)):
            eligible = listed if among is None else set(among.tolist())
            ranking = lineup.recommend(TESTED, histories, n, among)
            for row in range(len(histories)):
                _check_list(ranking, row, eligible - set(histories.barred[row].tolist()), n)
            for item in {0, n_items - 1} if n_items else ():
                _check_list(lineup.similar(TESTED, item, n, among), 0, eligible - {item}, n)
                near = lineup.recommend(TESTED, Histories.blank(np.array([item])), n, among, near=item)
                _check_list(near, 0, eligible - {item}, n)
        for row, reader in enumerate(histories.readers):
            history = histories.take(np.array([row]))
            for seen in history.barred[0][:1].tolist():
                near = lineup.recommend(TESTED, history, n, near=seen)
                _check_list(near, 0, listed - set(history.barred[0].tolist()), n)
            others = lineup.scorer(TESTED).similar_readers(history, n)
            _check_list(others, 0, set(range(data.n_readers)) - {reader}, None)
        low, high = scale_of(predicted_kind(data.log if len(data.log) else histories.events), data.scale)
        predicted = lineup.predict(TESTED, histories, *_pairs(len(histories), n_items))
        assert ((low <= predicted) & (predicted <= high)).all(), f"A prediction is NaN or outside {low} to {high}."

    def test_no_items(self) -> None:
        self.check(Dataset.of(Log.empty(), 0, 0))

    def test_no_feedback(self) -> None:
        self.check(_site(Dataset.of(Log.empty(), 0, 6)))

    def test_one_like(self) -> None:
        self.check(_site(dataset([[1, None, None]], Kind.LIKE)))

    def test_one_reader(self) -> None:
        self.check(_site(dataset([[5, 1, 3, None, None]])))

    def test_one_item(self) -> None:
        self.check(_site(dataset([[5], [1], [None]])))

    def test_identical_ratings(self) -> None:
        self.check(_site(dataset(_camps(3, 3))))

    def test_all_dislikes(self) -> None:
        self.check(_site(dataset(_camps(-1, -1), Kind.LIKE)))

    def test_a_scale_with_zero(self) -> None:
        self.check(_site(dataset(_camps(10, 0), scale=(0, 10))))
        self.check(_site(dataset(_camps(0, 0), scale=(0, 10))))

    def test_a_scale_with_negative_values(self) -> None:
        self.check(_site(dataset(_camps(0, -2), scale=(-2, 2))))

    def test_no_times_dates_or_text(self) -> None:
        self.check(dataset(_camps(1, np.nan), Kind.LIKE))

    def test_every_kind_of_feedback_and_unlisted_items(self) -> None:
        self.check(replace(_mixed(), listed=np.arange(14) % 4 > 0))

    def test_readers_and_items_that_the_build_has_not_seen(self) -> None:
        for data in (_mixed(), Dataset.of(Log.empty(), 0, 0, now=NOW)):
            size, fresh = data.n_items + 5, [Document((topic,)) for topic in (*TOPICS, *TOPICS, "")]
            kinds = [Kind.RATING, Kind.LIKE, Kind.RATING, Kind.READ]
            events = Log.of([0, 0, 1, 1], [0, size - 1, size - 2, size - 3], kinds, [5, 1, 2, 1], NOW + 60).in_order()
            recent = replace(events, reader=events.reader + data.n_readers)
            published = np.append(data.published, [NOW] * 5)
            scene = Scene(NOW + DAY, NOW, published, np.ones(size, np.bool_), data.scale, fresh, recent)
            self.check(data, scene, Histories.of(events, np.array([-1, -1])))

    def test_reads_do_not_make_readers_similar(self) -> None:
        data = _site(dataset(_camps(1, np.nan), Kind.READ))
        self.check(data)
        found = self.lineup(data).scorer(TESTED).similar_readers(data.histories(np.array([0])), 4)
        assert (found.item < 0).all(), "Similar readers give away what somebody read."

    def test_a_batch_equals_single_calls(self) -> None:
        data = _mixed()
        lineup, histories = self.lineup(data), data.histories(np.arange(-1, data.n_readers))
        lists = lineup.recommend(TESTED, histories, 4)
        predicted = lineup.predict(TESTED, histories, *_pairs(len(histories), data.n_items))
        for row, expected in enumerate(predicted.reshape(len(histories), -1)):
            history = histories.take(np.array([row]))
            _check_same(lists, lineup.recommend(TESTED, history, 4), row)
            assert_allclose(lineup.predict(TESTED, history, *_pairs(1, data.n_items)), expected, atol=1e-5)

    def test_a_stored_fit_equals_a_fresh_one(self) -> None:
        data = _mixed()
        stored, fresh = self.lineup(data), self.lineup(_mixed(), keep=lambda arrays: arrays)
        histories, pairs = data.histories(np.arange(data.n_readers)), _pairs(data.n_readers, data.n_items)
        _check_same(stored.recommend(TESTED, histories, 4), fresh.recommend(TESTED, histories, 4))
        _check_same(stored.similar(TESTED, 0, 4), fresh.similar(TESTED, 0, 4))
        assert_allclose(stored.predict(TESTED, histories, *pairs), fresh.predict(TESTED, histories, *pairs), atol=1e-5)

    def test_the_previous_fit_may_be_of_other_data(self) -> None:
        data, lineup = _mixed(), self.lineup(_mixed())
        previous = _stored(self.strategy.fit(_site(dataset([[5, 1, 3], [4, None, 2]])), {}))
        fitted = {**lineup.fitted, TESTED: _stored(self.strategy.fit(data, previous))}
        histories = data.histories(np.array([0]))
        ranking = Lineup(lineup.methods, fitted, lineup.scene).recommend(TESTED, histories, 4)
        _check_list(ranking, 0, set(range(data.n_items)) - set(histories.barred[0].tolist()), 4)
