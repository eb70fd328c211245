from recommender.strategies.baselines import Popular


class UserKNN(Popular): ...


class ItemKNN(Popular): ...
