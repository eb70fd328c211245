"""Whether a new build is fit to serve."""

import numpy as np

from recommender.building.trained import Trained
from recommender.models import Build

# On a smaller site, one reader who leaves can take most of the feedback along.
FEEDBACK_WORTH_GUARDING = 200


def find_problem(build: Build, trained: Trained, active: Build | None, expired: int) -> str:
    """Why the build should not replace the active one, or nothing. `expired` reads were just deleted on purpose."""
    for name, arrays in trained.fitted.items():
        for part, array in arrays.items():
            if np.asarray(array).dtype.kind == "f" and not np.isfinite(array).all():
                return f"The strategy {name!r} learned numbers that are not finite, in {part!r}."
    if active is None:
        return ""
    if active.n_items and not build.n_items:
        return f"No item is published, and the active build has {active.n_items:,}. Check get_queryset()."
    expected = active.n_feedback - expired
    if expected >= FEEDBACK_WORTH_GUARDING and build.n_feedback < expected / 2:
        return f"Most of the feedback is missing: {build.n_feedback:,} rows, down from {active.n_feedback:,}."
    return ""
