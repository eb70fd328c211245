"""Chooses the settings and the blend that would have served this site best."""

from dataclasses import replace

import numpy as np

from recommender.core.arrays import Floats
from recommender.core.auto.blend import Blend
from recommender.core.auto.cases import Cases, collect, is_timed
from recommender.core.auto.learning import learn_network, learn_weights
from recommender.core.auto.settings import CHOICES, Settings
from recommender.core.codes import Kind
from recommender.core.data import Dataset

# These bound the cost of tuning, whatever the size of the site.
MAX_CASES, MAX_SEARCH_CASES = 14_000, 6000
EVENTS_TO_BUILD, EVENTS_TO_BUILD_IN_A_TRIAL = 16_000_000, 1_000_000
MAX_SEARCH_EVENTS = 1_500_000

MIN_CASES = 100
MIN_SEARCH_EVENTS = 50_000  # with fewer, no setting can be told from the next
SURE = 1.5  # standard errors, by which a change of settings must win


def tune(data: Dataset, settings: Settings, blend: Blend) -> tuple[Settings, Blend]:
    """New settings and a new blend, unless the ones given do as well on the last quarter of the cases."""
    size = len(data.interest)
    # On a small site, more cases would only ask about the same choices again.
    wanted = min(size // 4 + 1000, MAX_CASES)
    builds = int(np.clip(EVENTS_TO_BUILD // size, 3, size // 700 + 10))
    proposed = _search(_sample(data), settings) if size >= MIN_SEARCH_EVENTS else settings
    cases = collect(data, proposed, wanted, builds)
    cut = len(cases.ideal) * 3 // 4 if cases else 0
    if cases is None or np.count_nonzero(cases.gains[:cut].any(axis=1)) < MIN_CASES:
        return settings, blend
    earlier, later = cases.part(slice(cut)), cases.part(slice(cut, None))
    full = learn_network(earlier, learn_weights(earlier))
    trust = max((0.0, 0.5, 1.0), key=lambda trust: _ndcg(later, full.trusting(trust)).mean())

    before = cases if proposed == settings else collect(data, settings, wanted, builds)
    assert before is not None, "the settings do not change which cases there are"
    if _ndcg(later, full.trusting(trust)).mean() <= _ndcg(before.part(slice(cut, None)), blend).mean():
        return settings, blend
    linear = learn_weights(cases, full.weights)
    return proposed, learn_network(cases, linear).trusting(trust) if trust else linear


def _search(data: Dataset, settings: Settings) -> Settings:
    """Move one setting at a time through its choices, for as long as each step is a sure gain."""
    builds = int(np.clip(EVENTS_TO_BUILD_IN_A_TRIAL // len(data.interest), 2, 15))
    cases = collect(data, settings, MAX_SEARCH_CASES, builds)
    if cases is None:
        return settings
    blend = learn_weights(cases)
    best = _ndcg(cases, blend)
    for name in _relevant(data):
        start = getattr(settings, name)
        above = [value for value in CHOICES[name] if value > start]
        below = [value for value in reversed(CHOICES[name]) if value < start]
        for direction in below, above:
            for value in direction:
                trial = settings._replace(**{name: value})
                cases = collect(data, trial, MAX_SEARCH_CASES, builds)
                assert cases is not None, "the settings do not change which cases there are"
                ndcg = _ndcg(cases, learn_weights(cases, blend.weights))
                if (ndcg - best).mean() <= SURE * (ndcg - best).std() / np.sqrt(len(best)):
                    break
                settings, best = trial, ndcg
            if getattr(settings, name) != start:
                break
    return settings


def _relevant(data: Dataset) -> list[str]:
    """The settings that can make a difference to this data."""
    kinds = set(np.flatnonzero(np.bincount(data.log.kind)).tolist())
    matters = {
        "read_weight": Kind.READ in kinds and len(kinds) > 1,
        "rating_weight": {Kind.RATING, Kind.LIKE} <= kinds,
        "memory": is_timed(data),
    }
    return [name for name in CHOICES if matters.get(name, True)]


def _sample(data: Dataset) -> Dataset:
    """The whole histories of a random share of the readers."""
    kept = np.random.default_rng(0).random(data.n_readers) < MAX_SEARCH_EVENTS / len(data.interest)
    return data if kept.all() else replace(data, log=data.log[kept[data.log.reader]])


def _ndcg(cases: Cases, blend: Blend) -> Floats:
    return cases.ndcg(blend.scores(cases.signals))
