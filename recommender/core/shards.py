"""The one seam at which a fit's heavy work can leave this process. Nothing but plain arrays crosses it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from pkgutil import resolve_name
from typing import NamedTuple

from recommender.core.arrays import Arrays

Step = Callable[[Arrays], Arrays]

# For each kind of work, the function that makes its step from its shared arrays. A worker runs nothing else.
MAKERS = {
    "neighbours": "recommender.core.kernel.similarity:step_from",
    "product": "recommender.core.kernel.product:step_from",
    "analysis": "recommender.core.text.counts:step_from",
    "encoding": "recommender.core.text.meaning:step_from",
}


class Work(NamedTuple):
    """A step from a shard to its result, and what `remake` needs to make the same step elsewhere."""

    step: Step
    kind: str
    shared: Arrays


Runner = Callable[[Work, Iterable[Arrays]], Iterator[Arrays]]

_runner: ContextVar[Runner | None] = ContextVar("runner", default=None)


def spread(work: Work, shards: Iterable[Arrays]) -> Iterator[Arrays]:
    """Each shard's result, in order. Shards are taken as they are needed, and a lone one is never sent away."""
    rest = iter(shards)
    first = list(islice(rest, 2))
    if len(first) > 1 and (runner := _runner.get()):
        return runner(work, chain(first, rest))
    return map(work.step, chain(first, rest))


def remake(kind: str, shared: Arrays) -> Step:
    step: Step = resolve_name(MAKERS[kind])(shared)
    return step


@contextmanager
def spreading(runner: Runner) -> Iterator[None]:
    """Within the block, and in this thread only, `spread` hands its work to the runner."""
    token = _runner.set(runner)
    try:
        yield
    finally:
        _runner.reset(token)


def is_spreading() -> bool:
    return _runner.get() is not None
