"""`Poll.ask` for many questions at once, compiled. Importing this module imports numba."""

from collections.abc import Callable
from pathlib import Path
from zlib import crc32

import numpy as np

from recommender.core.arrays import Floats, Ints, Ragged
from recommender.core.kernel.inputs import Array
from recommender.core.kernel.jit import compiled, fixed
from recommender.core.knn import measures
from recommender.core.knn.measures import COSINE, JACCARD
from recommender.core.knn.table import Table
from recommender.core.knn.voting import Poll, Tally
from recommender.core.threads import share_out

Rows = tuple[Array, Array, Array]

from_sums = compiled(measures.from_sums)


def ask_many(poll: Poll, anchors: Ints, questions: Ragged, ballots: Ints, tally: Tally) -> None:
    """Answer into `tally` the questions of each anchor, which are positions in `ballots`."""
    crowd, settings = poll.crowd, poll.settings
    share_out(
        _ask,
        _rows(poll.anchors, poll.anchors.compared),
        _rows(crowd.index, crowd.index.compared),
        _rows(poll.ballots, poll.ballots.votes),
        fixed(crowd.squares, np.float64),
        *(fixed(each, np.int64) for each in (anchors, poll.selves, questions.starts, questions.values, ballots)),
        (crowd.measure, float(crowd.shrink)),
        (min(int(settings.k), len(crowd.squares)), settings.unrated == "zero", settings.aggregate == "weighted"),
        *tally,
    )


def _rows(table: Table, values: Floats) -> Rows:
    return fixed(table.starts, np.uint64), fixed(table.columns, np.uint32), fixed(values, np.float64)


def _with_formula[Function: Callable[..., object]](function: Function) -> Function:
    """Compile a caller of `from_sums`. numba watches only this file, so the cache is named after the other one."""
    function.__qualname__ += f"_{crc32(Path(measures.__file__).read_bytes()):x}"
    return compiled(function)


@_with_formula
def _ask(
    first: int,
    step: int,
    vectors: Rows,
    index: Rows,
    ballots: Rows,
    squares: Array,
    anchors: Array,
    selves: Array,
    question_starts: Array,
    questions: Array,
    ballot_of: Array,
    measure: tuple[int, float],
    rules: tuple[int, bool, bool],
    total: Array,
    weight: Array,
) -> None:
    (k, unrated_is_zero, weighted), (starts, voters, votes), size = rules, ballots, len(squares)
    sums, met, keys = np.zeros((size, 6)), np.zeros(size + 1, np.uint32), np.zeros(size + 1, np.int64)
    similarities = np.zeros(size, np.float32)
    bits = similarities.view(np.int32)
    for place in range(first, len(anchors), step):
        n_met = _compare(vectors, anchors[place], index, squares, measure, sums, met, similarities)
        if selves[anchors[place]] >= 0 and selves[anchors[place]] < size:
            similarities[selves[anchors[place]]] = 0
        bar, whole = 0, 0.0
        if unrated_is_zero:
            bar = _bar(met[:n_met], bits, k, keys)
            for member in met[:n_met]:
                whole += (_key(bits, member) >= bar) * (similarities[member] if weighted else 1.0)
        for question in questions[question_starts[place] : question_starts[place + 1]]:
            begin, end = starts[ballot_of[question]], starts[ballot_of[question] + 1]
            if not unrated_is_zero:
                bar = _bar(voters[begin:end], bits, k, keys)
            summed, counted = 0.0, 0.0
            for at in range(begin, end):
                share = (_key(bits, voters[at]) >= bar) * (similarities[voters[at]] if weighted else 1.0)
                summed += share * votes[at]
                counted += share
            total[question], weight[question] = summed, whole if unrated_is_zero else counted
        for member in met[:n_met]:
            similarities[member] = 0


@_with_formula
def _compare(
    vectors: Rows,
    row: int,
    index: Rows,
    squares: Array,
    measure: tuple[int, float],
    sums: Array,
    met: Array,
    out: Array,
) -> int:
    """List in `met` the members that share an entry with the row, and write their similarities to `out`."""
    (starts, columns, values), (member_starts, members, member_values) = vectors, index
    n_met, square = 0, 0.0
    for entry in range(starts[row], starts[row + 1]):
        column, x = np.int64(columns[entry]), values[entry]
        square += x * x
        if column + 1 >= len(member_starts):
            continue
        for at in range(member_starts[column], member_starts[column + 1]):
            member, y = members[at], member_values[at]
            met[n_met] = member
            n_met += sums[member, 0] == 0
            sums[member, 0] += 1
            sums[member, 1] += x
            sums[member, 2] += y
            sums[member, 3] += x * x
            sums[member, 4] += y * y
            sums[member, 5] += x * y
    whole_vectors = measure[0] == COSINE or measure[0] == JACCARD
    for member in met[:n_met]:
        n, x, y, xy = sums[member, 0], sums[member, 1], sums[member, 2], sums[member, 5]
        xx, yy = (square, squares[member]) if whole_vectors else (sums[member, 3], sums[member, 4])
        out[member] = max(0.0, from_sums(measure[0], measure[1], n, x, y, xx, yy, xy))
        for which in range(6):
            sums[member, which] = 0
    return n_met


@compiled
def _key(bits: Array, member: int) -> int:
    """A number that is larger for a nearer member, and for the earlier of two that are equally near."""
    return (np.int64(bits[member]) << 32) - np.int64(member)  # type: ignore[return-value]


@compiled
def _bar(members: Array, bits: Array, k: int, keys: Array) -> int:
    """A key that exactly the `k` nearest reach, of the members with a positive similarity."""
    size, low, high = 0, 1, 1 << 62
    for member in members:
        keys[size] = _key(bits, member)
        size += keys[size] > 0
    reached = size
    while reached > k:  # Bisection has no unpredictable branch in its inner loop, unlike a heap.
        middle, above = low + (high - low) // 2, 0
        for at in range(size):
            above += keys[at] >= middle
        if above < k:
            high = middle
        else:
            low, reached = middle, above
    return low
