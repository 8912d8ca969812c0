"""Sorting and rank correlation of pixel values."""

import numpy as np

from benchmark.arrays import Array, Floats, kernel, vector_kernel


def sorted_keys(values: Floats) -> Array:
    """Each float32 value in the high half of an integer and its index in the low half, in rising order.

    NumPy sorts plain integers with vector instructions, several times faster than it finds an `argsort`.
    """
    keys = _pack(np.add(values, 0, dtype=np.float32).view(np.int32))  # adding 0 turns -0 into 0
    keys.sort()
    return keys


def centred_ranks(values: Floats) -> Floats:
    """Ranks minus their mean. Ties share their mean rank."""
    return _ranks(sorted_keys(values))


@vector_kernel
def correlation(first: Floats, second: Floats) -> float:
    """The correlation of two centred samples; NaN if either is constant."""
    cross = first_squares = second_squares = 0.0
    for index in range(first.size):
        cross += first[index] * second[index]
        first_squares += first[index] ** 2
        second_squares += second[index] ** 2
    return float(cross / np.sqrt(first_squares * second_squares))


@kernel
def _pack(bits: Array) -> Array:
    keys = np.empty(bits.size, np.int64)
    for index in range(bits.size):
        ordered = np.int64(bits[index] ^ ((bits[index] >> 31) & 0x7FFFFFFF))  # negative floats run backwards
        keys[index] = (ordered << 32) | index
    return keys


@kernel
def _ranks(keys: Array) -> Floats:
    ranks = np.empty(keys.size)
    start = 0
    for end in range(1, keys.size + 1):
        if end == keys.size or keys[end] >> 32 != keys[start] >> 32:
            for tied in range(start, end):
                ranks[keys[tied] & 0xFFFFFFFF] = (start + end - keys.size) / 2
            start = end
    return ranks
