"""Temperature scaling (Guo et al. 2017), which changes a network's confidence but never its choice."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from benchmark.arrays import Floats, Ints

_PRIOR_WIDTH = 0.5  # of the temperature's logarithm


def cross_entropies(logits: Floats, labels: Ints) -> Floats:
    losses: Floats = -log_softmax(logits, axis=1)[np.arange(len(labels)), labels]
    return losses


def fit_temperature(logits: Floats, labels: Ints, weights: Floats) -> float:
    """The most probable temperature. A prior about 1 holds it when rows are few, absent or all correct."""

    def cost(logarithm: float) -> float:
        misfit = weights @ cross_entropies(logits / np.exp(logarithm), labels)
        return float(misfit + (logarithm / _PRIOR_WIDTH) ** 2 / 2)

    return float(np.exp(minimize_scalar(cost, bounds=(-3, 3), method="bounded").x))
