"""The worked examples of the classic methods, run as the docs print them."""

import re
import unittest
from dataclasses import replace
from types import ModuleType

import numpy as np
import pytest

from recommender import strategies
from recommender.core.data import DAY, Histories
from recommender.testing import dataset
from tests.core.texts import DOCS, worked_tables

NOW = 100 * DAY
ANN, D = np.array([0]), np.array([3])


def trained(code, ratings):
    data = dataset([[float(cell or "nan") for cell in row[1:]] for row in ratings])
    log = replace(data.log, time=NOW - data.log.reader * DAY)
    data = replace(data, log=log, published=NOW - np.arange(data.n_items) * DAY, now=NOW)
    strategy = eval(code, vars(strategies).copy())
    return strategy.scorer(strategy.fit(data, {}), data.scene()), data.histories(ANN)


@pytest.mark.parametrize("page", ["user-knn.md", "item-knn.md", "baselines.md", "ratings.md"])
def test_the_predictions(page):
    (_, ratings), *_, (_, rows) = worked_tables(page)
    assert rows
    for code, working, printed in rows:
        scorer, ann = trained(code, ratings)
        assert scorer.predict(ann, ANN, D)[0] == pytest.approx(float(printed), abs=6e-4), code
        assert eval(working.replace("×", "*").replace("−", "-")) == pytest.approx(float(printed), abs=2e-3), code


@pytest.mark.parametrize(
    ("page", "ask"),
    [
        ("user-knn.md", lambda scorer, ann: scorer.similar_readers(ann, 5)),
        ("item-knn.md", lambda scorer, ann: scorer.similar(D[0], 5)),
        ("baselines.md", lambda scorer, ann: scorer.rank(Histories.blank(), 5)),
    ],
)
def test_the_scores(page, ask):
    (items, ratings), (header, rows), _ = worked_tables(page)
    names = [row[0] for row in ratings] if page == "user-knn.md" else items[1:]
    assert rows
    for code, *cells in rows:
        ranking = ask(*trained(code, ratings))
        found = {names[row]: score for row, score in zip(ranking.item[0], ranking.score[0], strict=True)}
        printed = {name: float(cell) for name, cell in zip(header[1:], cells, strict=True) if cell}
        assert found == pytest.approx(printed, abs=6e-4), code


def test_the_table_of_names_holds_valid_settings():
    ours = "\n".join(
        line.split("|")[3] for line in (DOCS / "names.md").read_text("utf-8").splitlines() if line[:1] == "|"
    )
    calls = re.findall(r"`([A-Z]\w+\(.*?\))`", ours) + [f"UserKNN({each})" for each in re.findall(r"`(\w+=.*?)`", ours)]
    assert len(calls) > 15
    assert all(isinstance(eval(call, vars(strategies).copy()), strategies.Strategy) for call in calls)


@pytest.fixture
def custom():
    module = ModuleType("custom")
    code = "".join(re.findall(r"```python\n(.*?)```", (DOCS / "custom.md").read_text("utf-8"), re.DOTALL))
    exec(code, vars(module))
    return module


def run(case):
    return unittest.defaultTestLoader.loadTestsFromTestCase(case).run(unittest.TestResult())


def test_a_strategy_of_your_own_keeps_the_contract(custom):
    result = run(custom.TestBestRated)
    assert result.testsRun > 15 and result.errors + result.failures == []


@pytest.mark.parametrize(
    ("member", "mistake", "complaint"),
    [
        ("best", lambda self, scores, n, among, barred: np.arange(min(n, len(scores))), "AssertionError"),
        ("predict", lambda self, histories, positions, items: np.full(len(items), np.nan), "A prediction is NaN"),
        ("scores", lambda self, history: np.random.default_rng().random(self.scene.n_items), "not equal"),
    ],
)
def test_the_contract_catches_a_broken_strategy(custom, member, mistake, complaint):
    setattr(custom.BestRatedScorer, member, mistake)
    assert any(complaint in trace for _, trace in run(custom.TestBestRated).failures)
