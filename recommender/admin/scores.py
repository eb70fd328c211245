"""The dashboard's tables and charts of an evaluation's figures."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.formats import date_format
from django.utils.timezone import template_localtime  # type: ignore[attr-defined]
from django.utils.translation import gettext

from recommender.admin import charts
from recommender.evaluation import wording
from recommender.evaluation.wording import METRICS, SEGMENTS, Metric, Report
from recommender.models import Evaluation
from recommender.strategies import BASELINES


def scores(report: Report) -> dict[str, Any]:
    strategies = report["strategies"]
    first = next(iter(strategies.values()))
    metrics = {key: metric for key, metric in METRICS.items() if key in first}
    top = max((figures["ndcg"]["high"] or 0 for figures in strategies.values()), default=0)
    ranked = sorted(strategies, key=lambda name: -(strategies[name]["ndcg"]["value"] or 0))
    return {
        "judged": report["verdict"]["strategy"],
        "outcome": report["verdict"]["outcome"],
        "verdict": wording.verdict(report),
        "method": wording.method(report),
        "has_figures": any(estimate["value"] is not None for estimate in first.values()),
        "names": list(strategies),
        "bars": [
            {"name": name, "is_baseline": name in BASELINES, "cell": _cell(METRICS["ndcg"], ndcg)}
            | {"bar": charts.interval(ndcg["value"], ndcg["low"], ndcg["high"], top)}
            for name in ranked
            if (ndcg := strategies[name]["ndcg"])["value"] is not None
        ],
        "metrics": [(metric.name, metric.meaning, _row(key, strategies)) for key, metric in metrics.items()],
        "segments": [
            {
                "name": name,
                "meaning": meaning,
                "cases": wording.number(report["segments"][segment]["cases"]),
                "cells": _row("ndcg", report["segments"][segment]["strategies"]),
                "metrics": [
                    (metric.name, "", _row(key, report["segments"][segment]["strategies"]))
                    for key, metric in metrics.items()
                ],
            }
            for segment, (name, meaning) in SEGMENTS.items()
        ],
    }


def history(runs: Sequence[Evaluation]) -> list[tuple[Metric, charts.Plot]]:
    """The runs, given newest first, that were measured as the newest was."""

    def how(run: Evaluation) -> object:
        return run.report["protocol"], run.report["n"], run.report["details"].get("days")

    alike = [run for run in reversed(runs) if how(run) == how(runs[0])]
    if len(alike) < 2:
        return []
    labels, latest, plots = list(map(_label, alike)), runs[0].report["strategies"], []
    for key in "ndcg", "rmse":
        series = {
            name: [run.report["strategies"].get(name, {}).get(key, {}).get("value") for run in alike] for name in latest
        }
        if any(value is not None for values in series.values() for value in values):
            plots.append((METRICS[key], charts.lines(gettext("Evaluation"), labels, _merged(series))))
    return plots


def _merged(series: Mapping[str, list[float | None]]) -> dict[str, list[float | None]]:
    """Equal lines, such as the baselines' errors, would hide each other."""
    names: dict[tuple[float | None, ...], list[str]] = {}
    for name, values in series.items():
        names.setdefault(tuple(values), []).append(name)
    return {gettext(", ").join(alike): list(values) for values, alike in names.items()}


def _label(run: Evaluation) -> str:
    when = date_format(template_localtime(run.started), "MONTH_DAY_FORMAT")
    return gettext("%(date)s, build %(build)s") % {"date": when, "build": run.build_id} if run.build_id else when


def _row(key: str, strategies: Report) -> list[dict[str, Any] | None]:
    metric, estimates = METRICS[key], [figures[key] for figures in strategies.values()]
    values = {metric.better * each["value"] for each in estimates if each["value"] is not None}
    best = max(values) if len(values) > 1 else None
    return [None if each["value"] is None else _cell(metric, each, best) for each in estimates]


def _cell(metric: Metric, estimate: Report, best: float | None = None) -> dict[str, Any]:
    shown = {end: metric.show(value) for end, value in estimate.items()}
    return {**shown, "is_best": metric.better * estimate["value"] == best}
