"""The two ways to run Auto's inner loops, which give the same numbers."""

from typing import NamedTuple

from recommender.core.auto.ballot import Ballot, Count
from recommender.core.auto.likeness import Comparer, Likeness


class Engine(NamedTuple):
    ballot: type[Count]
    likeness: type[Comparer]


FOR_ONE_READER = Engine(Ballot, Likeness)


def for_many_readers() -> Engine:
    """This imports numba, so no web request may call it."""
    from recommender.core.auto.ballot_loops import CompiledBallot
    from recommender.core.auto.likeness_loops import CompiledLikeness

    return Engine(CompiledBallot, CompiledLikeness)
