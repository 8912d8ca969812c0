"""How far apart two classes lie on one measurement."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from benchmark.arrays import Floats


def ghs(a: ArrayLike, b: ArrayLike, bins: int = 11, trim: float = 0.0) -> float:
    """Geometric Histogram Separation (Sautter & Barchi 2017): 0 for identical samples, 1 for disjoint ones.

    One far outlier squeezes everything else into a single bin. To prevent that, `trim` moves this percentage
    of the values at each end into the end bins. Non-finite values are dropped; an empty sample gives NaN.
    """
    first, second = _finite(a), _finite(b)
    if not (first.size and second.size):
        return float("nan")
    low, high = np.percentile(np.concatenate([first, second]), [trim, 100 - trim])
    if np.isclose(low, high, rtol=1e-12, atol=0):
        return 0.0
    p, q = (np.histogram(one.clip(low, high), bins, (low, high))[0] / one.size for one in (first, second))
    shared = np.minimum(p, q)
    area = max(1 - shared.sum() / (2 - shared.sum()), 0)
    height = 1 - 2 * shared.max() / (p.max() + q.max())
    return float((np.sqrt(area) + height) / 2)


def separation_auc(a: ArrayLike, b: ArrayLike) -> float:
    """The area under the ROC curve, whichever class lies higher: from 0.5 to 1, or NaN without data."""
    first, second = _finite(a), _finite(b)
    if not (first.size and second.size):
        return float("nan")
    ranks = rankdata(np.concatenate([first, second]))
    auc = (ranks[: first.size].mean() - (first.size + 1) / 2) / second.size
    return float(max(auc, 1 - auc))


def _finite(values: ArrayLike) -> Floats:
    array = np.asarray(values, np.float64)
    return array[np.isfinite(array)]
