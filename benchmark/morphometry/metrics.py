"""CyMorph's asymmetry, smoothness and entropy (Barchi et al. 2020, section 3).

Each takes a sky-subtracted stamp with the galaxy in its middle, and the galaxy's mask.
"""

from functools import lru_cache

import numpy as np
from scipy import fft

from benchmark.arrays import Floats, Mask, kernel
from benchmark.morphometry.ranks import centred_ranks, correlation

# The filter's kernel falls to a hundred-thousandth within this many pixels, divided by the cut-off.
_FILTER_REACH = 5.0


def asymmetry(stamp: Floats, mask: Mask) -> float:
    """One minus the rank correlation between the galaxy and itself turned by 180 degrees."""
    flat = mask.ravel()
    ranks = centred_ranks(stamp.ravel()[flat & flat[::-1].copy()])
    return 1 - correlation(ranks, ranks[::-1].copy())


def smoothness(stamp: Floats, mask: Mask, cutoff: float) -> float:
    """One minus the rank correlation between the galaxy and its low-pass filtered self."""
    return 1 - correlation(centred_ranks(stamp[mask]), centred_ranks(low_pass(stamp, mask, cutoff)))


def low_pass(stamp: Floats, mask: Mask, cutoff: float) -> Floats:
    """The pixels in `mask` after a periodic Butterworth filter of order 2 that halves `cutoff` x Nyquist.

    Only the part of the stamp within the filter's reach of the mask is transformed.
    """
    top, bottom, left, right = _bounds(mask)
    reach = int(_FILTER_REACH / cutoff)
    window = _window(top, bottom, reach, stamp.shape[0]), _window(left, right, reach, stamp.shape[1])
    part = stamp[window]
    spectrum = fft.rfft2(part)
    spectrum *= _butterworth(part.shape, cutoff)
    filtered: Floats = fft.irfft2(spectrum, part.shape, overwrite_x=True)[mask[window]]
    return filtered


def entropy(stamp: Floats, mask: Mask, bins: int) -> float:
    """The Shannon entropy of the histogram of the galaxy's pixels, as a share of its largest possible value."""
    return _entropy(stamp[mask], bins)


def _window(start: int, end: int, reach: int, size: int) -> slice:
    length = fft.next_fast_len(max(end - start, 0) + 2 * reach, real=True)
    first = (start + end - length) // 2
    return slice(first, first + length) if 0 <= first <= size - length else slice(size)


@lru_cache(maxsize=256)
def _butterworth(shape: tuple[int, int], cutoff: float) -> Floats:
    squared = fft.fftfreq(shape[0])[:, None] ** 2 + fft.rfftfreq(shape[1]) ** 2
    gain: Floats = (1 / (1 + (squared / (cutoff / 2) ** 2) ** 2)).astype(np.float32)
    return gain


@kernel
def _bounds(mask: Mask) -> tuple[int, int, int, int]:
    height, width = mask.shape
    top, bottom, left, right = height, 0, width, 0
    columns = np.zeros(width, np.bool_)
    for y in range(height):
        found = False
        for x in range(width):
            found |= mask[y, x]
            columns[x] |= mask[y, x]
        if found:
            top, bottom = min(top, y), y + 1
    for x in range(width):
        if columns[x]:
            left, right = min(left, x), x + 1
    return top, bottom, left, right


@kernel
def _entropy(values: Floats, bins: int) -> float:
    low, high = np.inf, -np.inf
    for value in values:
        low, high = min(low, value), max(high, value)
    if not high > low:
        return np.nan
    counts = np.zeros(bins, np.int64)
    scale = bins / (high - low)
    for value in values:
        counts[max(min(int((value - low) * scale), bins - 1), 0)] += 1
    total = 0.0
    for count in counts:
        if count:
            total -= count / values.size * np.log(count / values.size)
    return float(total / np.log(bins))
