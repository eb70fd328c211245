import inspect

import recommender
from recommender import shortcuts, strategies
from recommender.core import neighbours


def test_public_signatures_can_be_inspected():
    """It evaluates annotations, unless the module keeps them as text. Mocks and documentation tools rely on it."""
    classes = [recommender.Recommender, recommender.Source, recommender.Reader]
    classes += [each for each in vars(strategies).values() if inspect.isclass(each)]
    functions = [each for owner in (shortcuts, *classes) for each in vars(owner).values() if inspect.isfunction(each)]
    assert all(inspect.signature(each) for each in (neighbours, *classes, *functions))
    assert list(inspect.signature(strategies.Auto().fit).parameters) == ["data", "previous"]
