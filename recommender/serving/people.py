"""The users whose taste is closest to a reader's."""

from typing import Any

import numpy as np
from django.contrib.auth import get_user_model

from recommender.core.arrays import Ints
from recommender.core.scoring import Ranking
from recommender.keys import batched, by_key
from recommender.models import ReaderKey
from recommender.registry import Reader, Recommender
from recommender.serving.current import current_stage
from recommender.serving.history import Audience, Past
from recommender.serving.lists import valid_length
from recommender.serving.results import Reason, Recommendation
from recommender.serving.selection import WIDENING
from recommender.serving.shelf import narrowed
from recommender.serving.traffic import named_strategy

SIMILAR_TASTE = Reason("similar_taste")


def similar_users(
    recommender: Recommender, reader: Reader, n: int, within: Any = None, strategy: str | None = None
) -> list[Recommendation]:
    n, name = valid_length(n), named_strategy(recommender, strategy)
    users = narrowed(get_user_model()._default_manager.all(), within)
    audience = Audience(current_stage(recommender), Past.read(recommender, [reader.identity]))
    stage, keys = audience.stage, audience.stage.trained.directory.user_keys
    n_readers = stage.trained.directory.n_readers

    def rank(width: int, among: Ints | None) -> Ranking:
        return stage.attempt(
            name, lambda each: stage.lineup.scorer(each).similar_readers(audience.histories, width, among)
        )

    among, width = None, 2 * n
    while width := min(width, n_readers):
        ranking = rank(width, among)
        pairs = zip(ranking.item[0].tolist(), ranking.score[0].tolist(), strict=True)
        scores = {keys[row].decode(): score for row, score in pairs if 0 <= row < len(keys)}
        found = by_key(users, _not_erased(recommender, list(scores)))
        listed = [key for key in scores if key in found and getattr(found[key], "is_active", True)]
        if len(listed) >= n or np.count_nonzero(ranking.item >= 0) < width or width == n_readers:
            return [Recommendation(found[key], scores[key], SIMILAR_TASTE, name) for key in listed[:n]]
        if within is not None and among is None:
            allowed = list(map(str, users.values_list("pk", flat=True)))
            rows = stage.trained.directory.reader_rows(allowed, ())
            among = np.unique(rows[rows >= 0])
        else:
            width *= WIDENING
    return []


def _not_erased(recommender: Recommender, keys: list[str]) -> list[str]:
    """The active build holds an erased reader until the next one, and must not name them meanwhile."""
    remaining = set(ReaderKey.objects.known_ids(keys, is_visitor=False))
    for source in recommender.sources:
        for batch in batched([key for key in keys if key not in remaining]):
            rows = source.queryset.filter(**{f"{source.user}__in": batch}).order_by()
            remaining.update(map(str, rows.values_list(source.user, flat=True).distinct()))
    return [key for key in keys if key in remaining]
