"""Do two methods differ? Tests on the same galaxies, from each galaxy's hit rate over the seeds."""

import numpy as np
from scipy.stats import binom, norm

from benchmark.arrays import Floats
from benchmark.evaluation.scores import Score

_RESAMPLES = 4000


def mcnemar(first: Floats, second: Floats) -> float:
    """The two-sided p-value: exact for single runs, and its normal form for averages over seeds."""
    differences = first - second
    wins, disputed = np.sum(differences > 0), np.count_nonzero(differences)
    if disputed == 0:
        return 1.0
    if len(np.unique(np.abs(differences[differences != 0]))) == 1:
        return float(min(1.0, 2 * binom.cdf(min(wins, disputed - wins), disputed, 0.5)))
    return float(2 * norm.sf(abs(differences.sum()) / np.sqrt(differences @ differences)))


def paired_bootstrap(first: Floats, second: Floats) -> Score:
    """The difference in accuracy, first minus second, with its 95% percentile interval."""
    values, counts = np.unique(first - second, return_counts=True)
    # Resampling galaxies only changes how often each of a few differences occurs.
    resampled = np.random.default_rng(0).multinomial(len(first), counts / len(first), _RESAMPLES) @ values
    low, high = np.quantile(resampled / len(first), (0.025, 0.975))
    return Score(float(np.mean(first - second)), float(low), float(high))


def holm(p_values: Floats) -> Floats:
    """Holm's correction, which bounds the chance of any false difference in a family of tests."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def corrected_p_values(hit_rates: list[Floats]) -> Floats:
    """McNemar's test for every pair, corrected over all pairs because the best is picked after the fact."""
    rows, columns = np.triu_indices(len(hit_rates), 1)
    matrix = np.ones((len(hit_rates), len(hit_rates)))
    raw = np.array(
        [mcnemar(hit_rates[row], hit_rates[column]) for row, column in zip(rows, columns, strict=True)]
    )
    matrix[rows, columns] = matrix[columns, rows] = holm(raw)
    return matrix
