"""A ReLU multilayer perceptron whose schedule suits any number of rows."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.neural_network import MLPClassifier

from benchmark.arrays import Floats, Ints

_BATCH = 256
_MIN_STEPS = 60
_SCHEDULE = ((5e-3, 0.7), (5e-4, 0.3))  # (rate, share of the epochs): the low rate settles the batches' noise


class Mlp(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`alpha` weighs the L2 penalty against the summed loss, so a value tuned on a subsample carries over."""

    def __init__(
        self,
        layers: Sequence[int] = (44, 88, 22),
        alpha: float = 1.0,
        epochs: int = 20,
        random_state: int | None = None,
    ) -> None:
        self.layers, self.alpha, self.epochs, self.random_state = layers, alpha, epochs, random_state

    def fit(self, features: Floats, labels: Ints, sample_weight: Floats | None = None) -> Self:
        batches = -(-len(labels) // _BATCH)
        batch, epochs = -(-len(labels) // batches), max(self.epochs, _MIN_STEPS // batches)
        self.network_ = MLPClassifier(
            tuple(self.layers),
            alpha=self.alpha / batches,
            batch_size=batch,
            n_iter_no_change=epochs,
            warm_start=True,
            random_state=self.random_state,
        )
        for rate, share in _SCHEDULE:
            self.network_.set_params(learning_rate_init=rate, max_iter=max(round(share * epochs), 1))
            self.network_.fit(features.astype(np.float32), labels, sample_weight)
        self.classes_ = self.network_.classes_
        return self

    def predict_proba(self, features: Floats) -> Floats:
        return np.asarray(self.network_.predict_proba(features))
