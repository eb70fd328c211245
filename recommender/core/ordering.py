"""Sorting rows by several columns, at a cost that stays near that of reading them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recommender.core.arrays import Ints

PACK_FROM = 2000  # rows


def order_by(*columns: NDArray[Any]) -> Ints:
    """The stable order by the first column, then the next, and so on. Floats hold no NaN.

    NumPy sorts plain numbers many times as fast as it finds an order. So each pass sorts numbers that hold some bits of
    the columns above a row's place, from the least significant bits up.
    """
    size = len(columns[0])
    if size < PACK_FROM:
        return np.lexsort(columns[::-1])
    place_bits, order = size.bit_length(), None
    for packed in _digits(columns, 64 - place_bits):
        packed = packed if order is None else packed.take(order)
        packed <<= place_bits
        packed |= np.arange(size, dtype=np.uint64)
        packed.sort()
        packed &= 2**place_bits - 1
        order = packed.view(np.int64) if order is None else order.take(packed.view(np.int64))
    return np.arange(size) if order is None else order


def _digits(columns: tuple[NDArray[Any], ...], width: int) -> Iterator[NDArray[np.uint64]]:
    """The columns as one long number for each row, `width` bits at a time from its end."""
    digit, used = np.zeros(len(columns[0]), np.uint64), 0
    for column in reversed(columns):
        rest = _unsigned(column)
        bits = int(rest.max()).bit_length()
        while bits:
            taken = min(bits, width - used)
            digit |= (rest & 2**taken - 1) << used
            bits, used = bits - taken, used + taken
            if bits:
                rest >>= taken
            if used == width:
                yield digit
                digit, used = np.zeros(len(digit), np.uint64), 0
    if used:
        yield digit


def _unsigned(column: NDArray[Any]) -> NDArray[np.uint64]:
    """Numbers from 0 in the same order, less the low bits that none of them uses."""
    if column.dtype.kind == "f":
        # Apart from its sign, a float is ordered as its bits are.
        numbers = np.abs(column, dtype=np.float64).view(np.int64)
        np.negative(numbers, out=numbers, where=column < 0)
    else:
        numbers = column.astype(np.int64)
    numbers -= numbers.min()  # An overflow wraps to the right unsigned number.
    unsigned = numbers.view(np.uint64)
    in_use = int(np.bitwise_or.reduce(unsigned))
    unsigned >>= max((in_use & -in_use).bit_length() - 1, 0)
    return unsigned
