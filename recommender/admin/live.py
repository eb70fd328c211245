"""The dashboard's section on what readers really click."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from recommender.admin import charts
from recommender.measuring.totals import split_of
from recommender.registry import Recommender

if TYPE_CHECKING:
    from recommender.measuring.comparison import Line


def live_context(recommender: Recommender) -> dict[str, Any]:
    from recommender.measuring import comparison

    return {
        "has_traffic": bool(split_of(recommender.traffic)),
        "comparisons": [(each, _with_bars(each.lines)) for each in comparison.comparisons(recommender)],
        "placements": _with_bars(comparison.placements(recommender)),
        "issues": _with_bars(comparison.issues(recommender)),
        "days": comparison.RECENT_DAYS,
    }


def _with_bars(lines: Sequence[Line]) -> list[tuple[Line, dict[str, str]]]:
    top = max((line.interval[1] if line.interval else line.rate for line in lines), default=0)

    def bar(line: Line) -> dict[str, str]:
        if line.interval is None:
            return {"value": charts.length(line.rate, top)}
        return charts.interval(line.rate, line.interval[0], line.interval[1], top)

    return [(line, bar(line)) for line in lines]
