"""The ready model's classifier: one graph that gives a class, a bar and a T-type."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from benchmark.arrays import Floats, Ints, softmax, values_and_spreads
from benchmark.data.measurements import Measurements
from benchmark.methods.error_bars import ErrorBars
from benchmark.models.network_graph import NetworkGraph
from benchmark.networks.heads import BAR, CLASSES, SHARES, T_MEAN, T_SPREAD, T_TYPE, T_UNIT

_T_RANGE = -6, 10


@dataclass(frozen=True)
class ReadyNetwork:
    """The temperature rises where the network expects volunteers to disagree. That changes no label."""

    network: NetworkGraph
    offsets: Floats  # added to the classes' logits
    warmth: Floats  # the temperature's logarithm at no agreement, and its slope
    t_errors: ErrorBars

    @classmethod
    def calibrated(
        cls, graph: bytes, offsets: Floats, views: Measurements, classes: Ints, weights: Floats, t: Floats
    ) -> Self:
        """From held-out galaxies: the class with the most votes, and the standardised T-type or NaN."""
        from scipy.optimize import minimize

        network = NetworkGraph(graph, 1.0)
        errors = ErrorBars.of(
            *_t_types(network.outputs(views)), T_MEAN + T_UNIT * t[:, None], np.array([T_UNIT])
        )

        def cost(warmth: Floats) -> float:
            said = cls(network, offsets, warmth, errors).predict_proba(views)[np.arange(len(views)), classes]
            prior = warmth @ warmth  # for when galaxies are few
            return float(prior - weights @ np.log(said + 1e-12))

        return cls(network, offsets, minimize(cost, np.zeros(2)).x, errors)

    def predict_proba(self, views: Measurements) -> Floats:
        outputs = self.network.outputs(views)
        agreement = _logistic(outputs[:, SHARES].max(axis=1, keepdims=True))
        return softmax(
            (outputs[:, CLASSES] + self.offsets) / np.exp(self.warmth[0] + self.warmth[1] * agreement)
        )

    def further(self, views: Measurements) -> dict[str, Floats]:
        outputs = self.network.outputs(views)
        values, spreads = _t_types(outputs)
        errors = self.t_errors.errors(values, spreads)
        return {"p_bar": _logistic(outputs[:, BAR]), "t_type": values[:, 0], "t_type_err": errors[:, 0]}

    def embed(self, views: Measurements) -> Floats:
        return self.network.embed(views)


def _t_types(outputs: Floats) -> tuple[Floats, Floats]:
    values, spreads = values_and_spreads(outputs[:, [T_TYPE, T_SPREAD]])
    return (T_MEAN + T_UNIT * values).clip(*_T_RANGE), spreads


def _logistic(logits: Floats) -> Floats:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)
