"""What a site declares: which models to recommend, and how."""

from recommender.registry.declaration import Recommender
from recommender.registry.lookup import (
    NotRegistered,
    all_recommenders,
    get_recommender,
    model_registered,
    register,
    unregister,
)
from recommender.registry.reader import Reader, Who, as_reader
from recommender.registry.source import Source

__all__ = [
    "NotRegistered",
    "Reader",
    "Recommender",
    "Source",
    "Who",
    "all_recommenders",
    "as_reader",
    "get_recommender",
    "model_registered",
    "register",
    "unregister",
]
