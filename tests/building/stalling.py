"""A worker that imports this stops for good in the middle of its first shard."""

import time

from recommender.building import shards_store


def stall(shard):
    print("stalled in a shard")
    time.sleep(3600)


shards_store.remake = lambda kind, shared: stall
