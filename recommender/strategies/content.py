from recommender.strategies.baselines import Popular


class Content(Popular): ...
