"""A ReLU multilayer perceptron with the solver that suits the number of rows."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.neural_network import MLPClassifier

from benchmark.arrays import Floats, Ints

_FULL_BATCH_ROWS = 5000
_BATCH = 256


class Mlp(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`alpha` weighs the L2 penalty against the summed loss, so a value tuned on a subsample carries over."""

    def __init__(
        self,
        layers: Sequence[int] = (44, 88, 22),
        alpha: float = 1.0,
        iterations: int = 80,
        random_state: int | None = None,
    ) -> None:
        self.layers, self.alpha, self.iterations, self.random_state = layers, alpha, iterations, random_state

    def fit(self, features: Floats, labels: Ints, sample_weight: Floats | None = None) -> Self:
        network = MLPClassifier(tuple(self.layers), random_state=self.random_state)
        if len(labels) <= _FULL_BATCH_ROWS:
            network.set_params(solver="lbfgs", alpha=self.alpha, max_iter=self.iterations)
            network.fit(features, labels, sample_weight)
        else:
            epochs = int(np.clip(100 * self.iterations * _BATCH / len(labels), 3, self.iterations))
            network.set_params(alpha=self.alpha * _BATCH / len(labels), batch_size=_BATCH, warm_start=True)
            # A last stretch at a low rate settles the noise of small batches.
            for rate, share in ((3e-3, 0.7), (3e-4, 0.3)):
                network.set_params(
                    learning_rate_init=rate, max_iter=round(share * epochs), n_iter_no_change=epochs
                )
                network.fit(features, labels, sample_weight)
        self.classes_, self.network_ = network.classes_, network
        return self

    def predict_proba(self, features: Floats) -> Floats:
        return np.asarray(self.network_.predict_proba(features))
