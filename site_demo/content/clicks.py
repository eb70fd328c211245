"""Simulated clicks, so that the dashboard has a live comparison to show.

Each simulated reader gets the real list of their arm, and clicks by the tastes that they were given.
"""

import random
from collections import Counter

from django.contrib.auth.models import User

from recommender.measuring import totals
from recommender.models import Tally
from recommender.registry import get_recommender
from recommender.registry.reader import Identity
from recommender.shortcuts import recommend_many
from site_demo.content import sample
from site_demo.magazine.models import Article

PLACEMENT = "simulated clicks"


def simulate() -> None:
    recommender, chance = get_recommender(Article), random.Random(sample.SEED)
    readers = {reader.name: reader for reader in sample.make_readers(sample.read_stories())}
    tags = {
        article.pk: [tag.name for tag in article.tags.all()] for article in Article.objects.prefetch_related("tags")
    }
    shown: Counter[tuple[str, int]] = Counter()
    clicks: Counter[tuple[str, int]] = Counter()
    for user, entries in recommend_many(User.objects.filter(username__in=readers).order_by("pk"), Article, 8):
        reader, bucket = readers[user.username], totals.bucket_of(Identity(False, str(user.pk)))
        for entry in entries * reader.visits:
            shown[entry.strategy, bucket] += 1
            clicks[entry.strategy, bucket] += chance.random() < 0.01 + 0.08 * reader.interest(tags[entry.item.pk])
    split = totals.split_of(recommender.traffic)
    for (strategy, bucket), count in shown.items():
        slot = totals.Slot(recommender.label, Tally.Audience.READERS, split, PLACEMENT, strategy)
        totals.add(slot, bucket, count, clicks[strategy, bucket])
