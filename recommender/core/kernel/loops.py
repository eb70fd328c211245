"""The kernel's compiled loops. They call each other, so they share a file (see `jit.compiled`)."""

import math

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numba.cpython.unsafe.numbers import trailing_zeros

from recommender.core.kernel.jit import compiled_in_place

LANES = 64
GROUP = 8
MOMENTS = 6
COSINE, CORATED_COSINE, PEARSON, JACCARD = range(4)
SCAN = 4
U = np.uint64


def workspace(width):
    return (
        np.empty(width + 2 * LANES, np.uint32),
        np.empty(width + 2 * LANES, np.float32),
        np.empty(width + 2 * LANES, np.int32),
    )


@intrinsic
def _reaching(_context, bits, start, floor):
    def generate(context, builder, signature, arguments):
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        vector = ir.VectorType(ir.IntType(32), LANES)
        some = builder.load(builder.bitcast(builder.gep(array.data, [arguments[1]]), vector.as_pointer()), align=4)
        floors = builder.insert_element(vector(None), arguments[2], ir.IntType(32)(0))
        floors = builder.shuffle_vector(floors, floors, vector(None))
        return builder.bitcast(builder.icmp_signed(">=", some, floors), ir.IntType(LANES))

    return types.uint64(bits, types.int64, types.int32), generate


@intrinsic
def _ones(_context, mask):
    return types.int64(types.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@compiled_in_place
def _pad(bits, count):
    for at in range(LANES):
        bits[U(count + at)] = 0


@compiled_in_place
def _cut(bits, count, k, slack):
    """The highest floor that k of the values reach, or any floor that k to k + slack reach."""
    low, high = 1, 0x7F800001
    while high - low > 1:
        middle, reached = (low + high) >> 1, 0
        for start in range(0, count, LANES):
            reached += _ones(_reaching(bits, start, middle))
        if U(reached - k) <= U(slack):
            return middle
        low, high = (middle, high) if reached > k else (low, middle)
    return low


@compiled_in_place
def _shortlist(bits, count, k, places):
    """Positions that include the k best."""
    _pad(bits, count)
    lanes = (2 * k + LANES - 1) // LANES * LANES
    if count > 2 * lanes:
        for at in range(lanes):
            places[at] = 0
        for start in range(0, count, lanes):
            for at in range(min(lanes, (count - start + LANES - 1) // LANES * LANES)):
                places[at] = max(places[at], bits[U(start + at)])
        floor = _cut(places, lanes, k, k >> 3)
    else:
        floor = _cut(bits, count, k, k >> 3)
    found = 0
    for start in range(0, count, LANES):
        mask = _reaching(bits, start, floor)
        while mask:
            places[U(found)] = start + np.int64(trailing_zeros(mask))
            found += 1
            mask &= mask - U(1)
    return found


@compiled_in_place
def _keep_best(ids, values, count, k, places, columns, scores):
    bits = values.view(np.int32)
    count = _shortlist(bits, count, k, places)
    for at in range(count):
        place = U(places[at])
        ids[at], bits[at] = ids[place], bits[place]
    if count > k:
        _pad(bits, count)
        floor = _cut(bits, count, k, 0)
        reached = 0
        for at in range(count):
            places[at] = (
                0x7F800000 if bits[at] > floor else (0x7F7FFFFF - np.int64(ids[at]) if bits[at] == floor else 0)
            )
            reached += bits[at] >= floor
        _pad(places, count)
        floor = _cut(places, count, k, 0) if reached > k else 1
        kept = U(0)
        for at in range(count):
            ids[kept], bits[kept] = ids[at], bits[at]
            kept += U(places[at] >= floor)
        count = k
    for at in range(count):
        columns[at], scores[at] = ids[at], values[at]
    return count


@compiled_in_place
def _value(values, at):
    if values is None:
        return np.uint8(1)
    return values[at]


@compiled_in_place
def top_sums(
    starts,
    inner,
    weights,
    right_starts,
    right_columns,
    right_values,
    slots,
    dense,
    row_scale,
    column_scale,
    skip_diagonal,
    totals,
    ids,
    values,
    places,
    first,
    work,
    k,
    columns,
    scores,
    counts,
):
    written, width = 0, len(totals)
    groups = width // GROUP
    for offset in range(len(work)):
        row, count = first + offset, 0
        factor = row_scale[row]
        scan = work[offset] * SCAN > width
        waiting = 0
        for entry in range(starts[row], starts[row + 1]):
            via, weight = inner[entry], _value(weights, entry)
            begin, end = right_starts[via], right_starts[via + U(1)]
            if not scan:
                for at in range(begin, end):
                    other = right_columns[at]
                    totals[other] += weight * _value(right_values, at)
                    ids[U(count)] = other
                    count += 1
            elif slots[via]:
                places[waiting] = entry - starts[row]
                waiting += 1
                if waiting == 4:
                    e0, e1, e2, e3 = (
                        starts[row] + U(places[0]),
                        starts[row] + U(places[1]),
                        starts[row] + U(places[2]),
                        entry,
                    )
                    a, b, c, d = (
                        dense[slots[inner[e0]]],
                        dense[slots[inner[e1]]],
                        dense[slots[inner[e2]]],
                        dense[slots[via]],
                    )
                    wa, wb, wc = _value(weights, e0), _value(weights, e1), _value(weights, e2)
                    for j in range(width):
                        totals[j] += wa * a[j] + wb * b[j] + wc * c[j] + weight * d[j]
                    waiting = 0
            else:
                for at in range(begin, end):
                    totals[right_columns[at]] += weight * _value(right_values, at)
        for w in range(waiting):
            e0 = starts[row] + U(places[w])
            a, wa = dense[slots[inner[e0]]], _value(weights, e0)
            for j in range(width):
                totals[j] += wa * a[j]
        if skip_diagonal and row < width:
            totals[row] = 0
        if scan:
            bits = values.view(np.int32)
            if groups > 4 * k:
                for group in range(groups):
                    peak = np.int32(0)
                    for member in range(GROUP):
                        j = U(member * groups + group)
                        peak = max(peak, np.float32(np.float32(totals[j]) * column_scale[j] * factor).view(np.int32))
                    bits[group] = peak
                found = _shortlist(bits, groups, k, places)
                for member in range(GROUP):
                    for j in range(found):
                        ids[U(count + j)] = places[j] + member * groups
                    count += found
                for j in range(count):
                    values[j] = np.float32(totals[ids[j]]) * column_scale[ids[j]] * factor
            else:
                count = width
                for j in range(width):
                    ids[j], values[j] = j, np.float32(totals[j]) * column_scale[j] * factor
            for j in range(width):
                totals[j] = 0
        else:
            for j in range(count):
                other = ids[j]
                values[j] = np.float32(totals[other]) * column_scale[other] * factor
                totals[other] = 0
        counts[offset] = _keep_best(ids, values, count, k, places, columns[written:], scores[written:])
        written += counts[offset]
    return written


@compiled_in_place
def top_similarities(
    starts,
    inner,
    weights,
    right_starts,
    right_columns,
    right_values,
    squares,
    measure,
    shrink,
    moments,
    ids,
    values,
    places,
    first,
    work,
    k,
    columns,
    scores,
    counts,
):
    written = 0
    for offset in range(len(work)):
        row, count = first + offset, 0
        for entry in range(starts[row], starts[row + 1]):
            via, x = inner[entry], weights[entry]
            for at in range(right_starts[via], right_starts[via + U(1)]):
                other, y = right_columns[at], right_values[at]
                sums = moments[other]
                ids[U(count)] = other
                count += sums[0] == 0
                sums[0] += 1
                sums[1] += x
                sums[2] += y
                sums[3] += x * x
                sums[4] += y * y
                sums[5] += x * y
        for j in range(count):
            other = ids[j]
            sums = moments[other]
            n, x, y, xx, yy, xy = sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]
            if measure == COSINE:
                xx, yy = squares[row], squares[other]
            elif measure == PEARSON:
                noise = 1e-13 * n * n * math.sqrt(xx * yy)
                xx, yy, xy = n * xx - x * x, n * yy - y * y, n * xy - x * y
                if xy <= noise:
                    xy = 0.0
            size = squares[row] + squares[other] - xy if measure == JACCARD else math.sqrt(xx * yy)
            values[j] = xy / size * (n / (n + shrink)) if xy > 0 and size > 0 and other != row else 0.0
            for m in range(MOMENTS):
                sums[m] = 0
        counts[offset] = _keep_best(ids, values, count, k, places, columns[written:], scores[written:])
        written += counts[offset]
    return written


@compiled_in_place
def count_work(starts, inner, sizes, work):
    for row in range(len(work)):
        total = 0
        for entry in range(starts[row], starts[row + 1]):
            total += sizes[inner[entry]]
        work[row] = total


@compiled_in_place
def fill_dense(starts, columns, values, slots, dense):
    for row in range(len(slots)):
        if slots[row]:
            line = dense[slots[row]]
            for at in range(starts[row], starts[row + 1]):
                line[columns[at]] = _value(values, at)


@compiled_in_place
def transpose(starts, columns, values, new_starts, new_columns, new_values):
    for column in columns:
        new_starts[column + U(2)] += U(1)
    for column in range(2, len(new_starts)):
        new_starts[column] += new_starts[column - 1]
    for row in range(len(starts) - 1):
        for at in range(starts[row], starts[row + 1]):
            after = columns[at] + U(1)
            place = new_starts[after]
            new_starts[after] = place + U(1)
            new_columns[place] = row
            if values is not None:
                new_values[place] = values[at]


@compiled_in_place
def rescale(starts, values, centre, squares):
    for row in range(len(squares)):
        mine, largest, total = values[starts[row] : starts[row + 1]], 0.0, 0.0
        for value in mine:
            largest = max(largest, abs(value))
        factor = math.ldexp(1.0, min(1 - math.frexp(largest)[1], 1023))
        origin = mine[0] * factor if centre and len(mine) else 0.0
        for at in range(len(mine)):
            mine[at] = mine[at] * factor - origin
            total += mine[at] * mine[at]
        squares[row] = total
