"""Radially averaged power spectra of the square patches about chosen pixels."""

import numpy as np

from benchmark.arrays import Floats, Ints, kernel
from benchmark.clustering.lanes import LANES, bare_kernel, lane_zeros, load, store, zeros


class Patches:
    """The patches of one image (band, y, x). The one at (y, x) starts at (y, x) - side // 2.

    Pixels below their band's positive `noise`, NaN, and whatever lies beyond the edge count as zero.
    """

    def __init__(self, pixels: Floats, noise: Floats, side: int) -> None:
        bands, height, width = pixels.shape
        noise, self._side, rings = np.asarray(noise, np.float32)[:, None, None], side, side // 2
        self._padded = lane_zeros(bands, height + side, width + side + 2 * LANES)
        inside = self._padded[:, rings : rings + height, rings : rings + width]
        # In units of the noise, since the square of a flux in cgs would underflow.
        np.divide(pixels, noise, out=inside, where=pixels >= noise)
        self._log_unit = np.repeat(2 * np.log(noise), rings)

    def power(self, y: Ints, x: Ints) -> Floats:
        """(patch, band * ring) means of |DFT / noise|^2 over j <= |k| < j + 1. Fastest in image order."""
        power = np.empty((len(y), len(self._log_unit)), np.float32)
        _ring_power(self._padded, np.ascontiguousarray(y), np.ascontiguousarray(x), self._side, power)
        return power

    def features(self, y: Ints, x: Ints) -> Floats:
        """The log of the power, which is at least that of one pixel at the noise level."""
        power = self.power(y, x)
        np.log(np.maximum(power, 1, out=power), out=power)
        power += self._log_unit
        return power


@kernel
def _ring_power(padded: Floats, y: Ints, x: Ints, side: int, power: Floats) -> None:
    """Take sixteen adjacent patches at a time: they share their columns' transforms."""
    waves, ring_of, share = _tables(side)
    rings = side // 2
    columns = np.empty((rings, 2, side + 2 * LANES), np.float32)
    folded = np.empty((waves.shape[1], 4, LANES), np.float32)
    sums = np.empty((rings, LANES), np.float32)
    first = 0
    while first < len(y):
        last = first + 1
        while last < len(y) and y[last] == y[first] and 0 <= x[last] - x[first] < LANES:
            last += 1
        for band in range(len(padded)):
            _transform_columns(padded, band, y[first], x[first], side, waves, columns)
            _transform_rows(columns, side, waves, ring_of, share, folded, sums)
            for patch in range(first, last):
                lane = np.uint64(x[patch] - x[first])
                for ring in range(rings):
                    power[np.uint64(patch), np.uint64(band * rings + ring)] = sums[ring, lane]
        first = last


@kernel
def _tables(side: int) -> tuple[Floats, Ints, Floats]:
    """Half of each cosine and sine, and for each frequency of one quadrant its ring and weight there.

    Phases count from the patch's middle, which leaves the power alone and makes cosines even and sines odd.
    """
    rings, taps = side // 2, (side + 1) // 2
    waves = np.empty((rings, taps, 2), np.float32)
    ring_of, share = np.empty((rings, rings), np.int64), np.empty((rings, rings), np.float32)
    modes = np.zeros(2 * rings)
    for k in range(rings):
        for tap in range(taps):
            phase = 2 * np.pi * k * (tap - (side - 1) / 2) / side
            waves[k, tap, 0] = 0.5 if 2 * tap == side - 1 else np.cos(phase)  # the middle folds onto itself
            waves[k, tap, 1] = np.sin(phase)
        for kx in range(rings):
            ring_of[k, kx] = int(np.sqrt(k * k + kx * kx))
            share[k, kx] = (2 if k else 1) * (2 if kx else 1)
            modes[ring_of[k, kx]] += share[k, kx]
    for k in range(rings):
        for kx in range(rings):
            share[k, kx] /= modes[ring_of[k, kx]]
    return waves, ring_of, share


@bare_kernel
def _transform_columns(
    padded: Floats, band: int, top: int, left: int, side: int, waves: Floats, columns: Floats
) -> None:
    for ky in range(len(waves)):
        for offset in range(0, side + LANES - 1, LANES):
            cosine = sine = zeros()
            for tap in range(waves.shape[1]):
                upper = load(padded, (band, top + tap, left + offset))
                lower = load(padded, (band, top + side - 1 - tap, left + offset))
                cosine = cosine + (upper + lower) * waves[ky, tap, 0]
                sine = sine + (upper - lower) * waves[ky, tap, 1]
            store(columns, (ky, 0, offset), cosine)
            store(columns, (ky, 1, offset), sine)


@bare_kernel
def _transform_rows(
    columns: Floats, side: int, waves: Floats, ring_of: Ints, share: Floats, folded: Floats, sums: Floats
) -> None:
    rings, taps = waves.shape[:2]
    for ring in range(rings):
        store(sums, (ring, 0), zeros())
    for ky in range(rings):
        for tap in range(taps):
            for part in range(2):
                left, right = load(columns, (ky, part, tap)), load(columns, (ky, part, side - 1 - tap))
                store(folded, (tap, part, 0), left + right)
                store(folded, (tap, 2 + part, 0), left - right)
        for kx in range(rings):
            ring = ring_of[ky, kx]
            if ring >= rings:
                break
            a = b = c = d = zeros()
            for tap in range(taps):
                cosine, sine = waves[kx, tap, 0], waves[kx, tap, 1]
                a, b = a + load(folded, (tap, 0, 0)) * cosine, b + load(folded, (tap, 1, 0)) * cosine
                c, d = c + load(folded, (tap, 2, 0)) * sine, d + load(folded, (tap, 3, 0)) * sine
            # The mean power of the four frequencies (+-ky, +-kx): their cross terms cancel.
            store(sums, (ring, 0), load(sums, (ring, 0)) + (a * a + b * b + c * c + d * d) * share[ky, kx])
