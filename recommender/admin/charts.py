"""The shapes of the charts, as SVG attributes. They are text, so that no template localises their numbers."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from recommender.evaluation.wording import number

SHADES = 5  # of each sign, in a heat map
COLOURS = 8


class Shape(NamedTuple):
    name: str
    css: str
    path: str


@dataclass(frozen=True)
class Plot:
    """Drawn in a box of 100 by 100 that stretches. `table` has the same figures, under a row of headings."""

    shapes: list[Shape]
    ticks: list[str]  # from the top down
    labels: Sequence[str]  # from left to right
    table: list[list[str]]


def interval(value: float, low: float, high: float, top: float) -> dict[str, str]:
    """A bar with whiskers, on an axis from 0 to `top`."""
    return {"value": length(value, top), "low": length(low, top), "high": length(high, top)}


def length(value: float, top: float) -> str:
    return f"{100 * min(max(value / (top or 1), 0), 1):.1f}%"


def columns(heading: str, labels: Sequence[str], series: Mapping[str, Sequence[float]]) -> Plot:
    """Counts, stacked in one column for each label."""
    top, width = _round_up(max(2, *map(sum, zip(*series.values(), strict=True)))), 100 / len(labels)
    floors, shapes = [0.0] * len(labels), []
    for position, (name, values) in enumerate(series.items()):
        boxes = [
            f"M{(at + 0.1) * width:.2f} {100 - 100 * floor / top:.2f}v{-100 * value / top:.2f}"
            f"h{0.8 * width:.2f}v{100 * value / top:.2f}z"
            for at, (floor, value) in enumerate(zip(floors, values, strict=True))
            if value
        ]
        floors = [floor + value for floor, value in zip(floors, values, strict=True)]
        shapes.append(Shape(name, f"rec-fill rec-colour-{position % COLOURS}", "".join(boxes)))
    return Plot(shapes, _ticks(top, number), labels, _table(heading, labels, series, number))


def lines(heading: str, labels: Sequence[str], series: Mapping[str, Sequence[float | None]]) -> Plot:
    """Scores, with a dot at each of the two or more labels that has one."""
    floor, top = _axis([value for values in series.values() for value in values if value is not None])
    step, shapes = 100 / (len(labels) - 1), []
    for position, (name, values) in enumerate(series.items()):
        heights = {at: (top - y) / (top - floor) for at, y in enumerate(values) if y is not None}
        points = [f"{at * step:.2f} {100 * height:.2f}" for at, height in heights.items()]
        colour = f"rec-colour-{position % COLOURS}"
        if points:
            shapes.append(Shape(name, f"rec-line {colour}", "M" + "L".join(points)))
            shapes.append(Shape("", f"rec-dots {colour}", "".join(f"M{point}h0" for point in points)))

    def show(value: float) -> str:
        return number(value, 3)

    return Plot(shapes, _ticks(top, show, floor), labels, _table(heading, labels, series, show))


def heat_map(cells: Sequence[Sequence[float | None]], zero: float = 0) -> dict[str, object]:
    """One square for each cell, darker the further it is from `zero`. A few extremes do not wash out the rest."""
    found = [(x, y, cell - zero) for y, row in enumerate(cells) for x, cell in enumerate(row) if cell is not None]
    sizes = sorted(abs(value) for _, _, value in found)
    darkest = (sizes[len(sizes) * 49 // 50] if sizes else 0) or 1
    paths: dict[str, list[str]] = {}
    for x, y, value in found:
        shade = min(max(round(SHADES * abs(value) / darkest), 1), SHADES)
        colour = "rec-neutral" if value == 0 else f"rec-colour-{1 if value < 0 else 0} rec-shade-{shade}"
        css = f"rec-fill {colour}"
        paths.setdefault(css, []).append(f"M{x} {y}h.9v.9h-.9z")
    return {
        "box": f"0 0 {len(cells[0])} {len(cells)}",
        "shapes": [Shape("", css, "".join(squares)) for css, squares in paths.items()],
    }


def strip(shares: Mapping[str, float], colours: Sequence[str]) -> list[dict[str, str]]:
    """The parts of a whole, side by side. Each takes the colour of its place in `colours`."""
    parts, start = [], 0.0
    for name, share in shares.items():
        parts.append({"start": f"{100 * start:.1f}%", "width": f"{100 * share:.1f}%", "css": colour_of(name, colours)})
        start += share
    return parts


def colour_of(name: str, names: Sequence[str]) -> str:
    return f"rec-colour-{names.index(name) % COLOURS}"


def _round_up(value: float) -> float:
    """To a top whose half is round too."""
    unit = 10.0 ** math.floor(math.log10(value))
    steps = (1, 2, 4, 6, 8, 10) if unit == 1 else (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10)
    return next(step * unit for step in steps if step * unit >= value * (1 - 1e-9))


def _axis(values: Sequence[float]) -> tuple[float, float]:
    """From 0, unless the values lie so close together, as errors do, that their lines would cover each other."""
    low, high = min(values), max(values)
    if low <= high / 2:
        return 0, _round_up(max(high, 0.01))
    step = _round_up(max(high - low, high / 20))
    return math.floor(low / step) * step, (math.floor(high / step) + 1) * step


def _ticks(top: float, show: Callable[[float], str], floor: float = 0) -> list[str]:
    return [show(top), show((top + floor) / 2), show(floor) if floor else "0"]


def _table(
    heading: str, labels: Sequence[str], series: Mapping[str, Sequence[float | None]], show: Callable[[float], str]
) -> list[list[str]]:
    rows = zip(labels, zip(*series.values(), strict=True), strict=True)
    return [[heading, *series], *([label, *("" if y is None else show(y) for y in row)] for label, row in rows)]
