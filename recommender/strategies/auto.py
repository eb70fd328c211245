from recommender.strategies.baselines import Popular


class Auto(Popular): ...
