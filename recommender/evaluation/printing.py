"""A report for the terminal."""

import textwrap
from collections.abc import Sequence

from django.utils.translation import gettext

from recommender.evaluation.wording import METRICS, SEGMENTS, Metric, Report, method, verdict

WIDTH = 110


def as_text(report: Report) -> str:
    strategies = report["strategies"]
    first = next(iter(strategies.values()))
    rows = [
        [str(metric.name), *(_cell(metric, figures[key]) for figures in strategies.values())]
        for key, metric in METRICS.items()
        if key in first
    ]
    for key, (name, _) in SEGMENTS.items():
        of_segment = report["segments"][key]["strategies"].values()
        rows.append([f"NDCG, {name.lower()}", *(_cell(METRICS["ndcg"], figures["ndcg"]) for figures in of_segment)])
    paragraphs = [textwrap.fill(verdict(report), WIDTH), textwrap.fill(method(report), WIDTH)]
    if any(estimate["value"] is not None for estimate in first.values()):
        paragraphs += _aligned([["", *strategies], *rows]), gettext("In brackets: 95% intervals.")
    return "\n\n".join(paragraphs)


def _cell(metric: Metric, estimate: Report) -> str:
    if estimate["value"] is None:
        return gettext("too little data")
    return "{} ({}–{})".format(*(metric.show(estimate[end]) for end in ("value", "low", "high")))


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
