import pytest

from recommender.admin import charts
from recommender.admin.portrait import portrait
from recommender.core.codes import Kind
from recommender.core.data import Dataset, Log
from recommender.core.evaluation.portrait import portray


def test_a_middling_rating_is_neither_high_nor_low():
    shapes = charts.heat_map([[1, 3, 5, None]], zero=3)["shapes"]
    assert [shape.css.split()[1] for shape in shapes] == ["rec-colour-1", "rec-neutral", "rec-colour-0"]


@pytest.mark.parametrize(
    ("values", "ticks"),
    [
        ([1.013, 1.036], ["1.080", "1.020", "0.960"]),
        ([0.05, 0.32], ["0.400", "0.200", "0"]),
        ([0, 0], ["0.010", "0.005", "0"]),
    ],
)
def test_close_scores_get_an_axis_that_tells_them_apart(values, ticks):
    plot = charts.lines("", ["then", "now"], {"auto": values})
    assert plot.ticks == ticks
    assert all(0 <= float(point.split()[1]) <= 100 for point in plot.shapes[0].path[1:].split("L"))


@pytest.mark.parametrize(("density", "shown"), [(0, "100%"), (0.0738, "92.62%"), (0.000023, "99.9977%")])
def test_sparsity_is_100_percent_only_with_no_feedback(density, shown):
    stored = portray(Dataset.of(Log.of([0], [0], Kind.LIKE, 1, 0), 1, 1)) | {"density": density}
    assert {name: figure for name, figure, _ in portrait(stored)["tiles"]}["Sparsity"] == shown
