"""One evaluation of a registered model, from the database and back into it."""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

from django.core.exceptions import ValidationError
from django.db import DatabaseError
from django.utils import timezone

from recommender.building.activation import active_build
from recommender.building.leases import lease
from recommender.building.snapshot import Snapshot, take_snapshot
from recommender.core.data import Log
from recommender.core.evaluation.portrait import portray
from recommender.core.evaluation.report import NoTimes, Plan, evaluate
from recommender.models import Evaluation
from recommender.registry import Recommender
from recommender.strategies import Strategy

KEPT_EVALUATIONS = 200


def run_evaluation(
    recommender: Recommender,
    plan: Plan | None = None,
    strategies: Mapping[str, Strategy] | None = None,
    read_test: Callable[[Snapshot], Log] | None = None,
) -> Evaluation:
    """Raises `Busy` beside another run. `strategies`, with the baselines among them, replace the declared ones."""
    label, began, plan = recommender.label, time.perf_counter(), plan or Plan()
    rows = Evaluation.objects.filter(label=label)
    with lease(f"evaluation of {label}"):
        rows.exclude(error="").delete()
        # This error stands if the process is killed, and is shown once the lease has expired.
        run = Evaluation(label=label, build=active_build(label), started=timezone.now(), error=Evaluation.UNFINISHED)
        run.save()
        try:
            snapshot = take_snapshot(recommender)
            data = snapshot.data
            if read_test:
                test = read_test(snapshot)
                plan = replace(plan, test=test)
                data = replace(data, n_readers=max(data.n_readers, int(test.reader.max(initial=-1)) + 1))
            report = evaluate(data, strategies or recommender.all_strategies(), plan)
            run.report_json, run.portrait = json.dumps(report, allow_nan=False), portray(data)
        except NoTimes, ValidationError:
            # Whoever asked for that is told. It is no fault for the dashboard.
            run.delete()
            raise
        except Exception as error:
            with suppress(DatabaseError):
                rows.filter(pk=run.pk).update(error=f"{type(error).__name__}: {error}"[:2000])
            raise
        run.error, run.seconds = "", time.perf_counter() - began
        run.save()
        for oldest in rows.order_by("-pk").values_list("pk", flat=True)[KEPT_EVALUATIONS : KEPT_EVALUATIONS + 1]:
            rows.filter(pk__lte=oldest).delete()
    return run
