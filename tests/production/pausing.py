"""A worker that imports this waits at the stage of a rebuild that the file `settings.PAUSE_FILE` names."""

import os
import tempfile
import time
from pathlib import Path

from django.conf import settings

from recommender.building import activation, rebuild, storage
from recommender.registry import get_recommender
from recommender.strategies import Popular


def pause_after(stage, owner, name):
    work, order = getattr(owner, name), Path(settings.PAUSE_FILE)

    def pausing(*args, **kwargs):
        result = work(*args, **kwargs)
        if order.read_text() == stage:
            order.with_suffix(".pid").write_text(str(os.getpid()))
        while order.read_text() == stage:
            time.sleep(0.02)
        return result

    setattr(owner, name, pausing)


get_recommender("site.article").strategies = {"popular": Popular()}
pause_after("reading", rebuild, "take_snapshot")
pause_after("training", rebuild, "find_problem")
pause_after("storing", storage, "_store_chunk")
pause_after("caching", tempfile, "mkstemp")
pause_after("activating", rebuild, "activate")
pause_after("pruning", activation, "options")
