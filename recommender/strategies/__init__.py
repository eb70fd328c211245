"""The ways to recommend, as frozen settings. Each imports its numeric code only when it is used."""

from recommender.strategies.auto import Auto
from recommender.strategies.base import Strategy
from recommender.strategies.baselines import BASELINES, Newest, Popular, Trending
from recommender.strategies.content import Content
from recommender.strategies.knn import ItemKNN, UserKNN

__all__ = ["BASELINES", "Auto", "Content", "ItemKNN", "Newest", "Popular", "Strategy", "Trending", "UserKNN"]
