"""Cuts a large product into runs of rows that other processes can compute, and stacks what they find."""

import numpy as np

from recommender.core.arrays import Arrays
from recommender.core.kernel.blocks import Plan, as_found, run, split
from recommender.core.kernel.inputs import Found, Job, as_job
from recommender.core.kernel.layout import work_per_row
from recommender.core.shards import Step, Work, is_spreading, spread

SHARD_WORK = 500_000_000  # In multiplications: less is not worth a trip through the database.


def compute(plan: Plan, job: Job, kind: str, shared: Arrays) -> Found:
    """The job's rows. `shared` is what the plan was made from."""
    if not is_spreading():
        return run(plan, job)
    work = work_per_row(plan.left, plan.right, job.rows)
    if (count := int(work.sum()) // SHARD_WORK) < 2:
        return run(plan, job)
    k = np.array(min(job.k, plan.right.width))
    shards = ({"rows": np.add(bounds, job.rows.start), "k": k} for bounds in split(work, count))
    results = list(spread(Work(step_of(plan, job.threads), kind, shared), shards))
    scores, columns, counts = (
        np.concatenate([result[name] for result in results]) for name in ("scores", "columns", "counts")
    )
    return as_found(scores, columns, counts, plan.right.width)


def step_of(plan: Plan, threads: int | None = None) -> Step:
    def step(shard: Arrays) -> Arrays:
        found = run(plan, as_job(plan.left.height, int(shard["k"]), threads, range(*shard["rows"])))
        return {"scores": found.data, "columns": found.indices, "counts": np.diff(found.indptr)}

    return step
