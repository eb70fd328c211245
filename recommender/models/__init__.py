from recommender.models.builds import Build, BuildChunk, Catalogue, Lease
from recommender.models.evaluations import Dashboard, Evaluation, Inspector
from recommender.models.feedback import AnonymousReads, Feedback, Like, Rating, Read
from recommender.models.keys import ItemKey, ReaderKey
from recommender.models.measuring import Tally
from recommender.models.newsletter import Delivery, Issue, Unsubscription
from recommender.models.rules import Rule
from recommender.models.shards import Shard, ShardChunk

__all__ = [
    "AnonymousReads",
    "Build",
    "BuildChunk",
    "Catalogue",
    "Dashboard",
    "Delivery",
    "Evaluation",
    "Feedback",
    "Inspector",
    "Issue",
    "ItemKey",
    "Lease",
    "Like",
    "Rating",
    "Read",
    "ReaderKey",
    "Rule",
    "Shard",
    "ShardChunk",
    "Tally",
    "Unsubscription",
]
