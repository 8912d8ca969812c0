"""Any scikit-learn classifier, with imputing, scaling, balancing, tuning and calibration around it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone, is_regressor
from sklearn.model_selection import ParameterGrid
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

from benchmark.arrays import Floats, Ints
from benchmark.errors import DeclinedError
from benchmark.methods.base import Classifier, Diagnostics, Features, FitContext, Regressor, Sample
from benchmark.methods.calibrator import fit_calibrator
from benchmark.methods.estimator_fitting import (
    describe_settings,
    fitting_to_the_end,
    inner_folds,
    prepared,
    seeded,
    threads_for,
)
from benchmark.methods.table_scorer import TableScorer
from benchmark.methods.tabular_regressor import TabularRegressor, grid_for, regressor_like

_IMPORTANCE_ROWS = 1000


class _Fit(NamedTuple):
    scorers: Iterator[TableScorer]  # each is fitted when it is asked for
    class_weights: Floats


def _fit(
    estimators: Sequence[Any], features: Floats, labels: Ints, shares: Floats | None, context: FitContext
) -> _Fit:
    """The imputing, scaling and balancing see only the rows that the estimators are fitted on."""
    preparation, scaled = prepared(features)
    plan = context.balance.plan(labels, context.seed, lambda: scaled)

    examples, classes, weight = plan.examples(lambda rows: scaled[rows]), labels[plan.row], plan.weight
    if shares is not None:  # an example stands once for each class, with that class's share of its weight
        rows, classes = np.nonzero(votes := plan.examples(lambda rows: shares[rows]))
        examples, weight = examples[rows], weight[rows] * votes[rows, classes]

    weights = {} if (weight == 1).all() else {"sample_weight": weight}

    def fitted(estimator: Any) -> TableScorer:
        estimator = seeded(estimator, context.seed)
        if weights and not has_fit_parameter(estimator, "sample_weight"):
            raise DeclinedError(
                f"{type(estimator).__name__} takes no weights, so it cannot use class_weight or votes"
            )
        with fitting_to_the_end():
            estimator.fit(examples.copy(), classes, **weights)  # an estimator may write to its input
        return TableScorer(preparation, estimator)

    return _Fit(map(fitted, estimators), plan.class_weights(labels, context.n_classes))


@dataclass
class Tabular(Classifier):
    """`grid` is searched by cross-validation on up to `tuning_rows` training rows.

    `calibrate` maps scores to probabilities on held-out rows; an estimator without probabilities always is.
    `importances` reports how much shuffling each feature raises the validation rows' log loss.
    """

    estimator: Any
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    calibrate: bool = False
    importances: bool = False
    tuning_rows: int = 3000
    folds: int = 3

    takes_votes = True

    def for_numbers(self) -> Regressor:
        regressor = regressor_like(self.estimator)
        grid = grid_for(regressor, self.estimator, self.grid)
        return TabularRegressor(regressor, grid, self.tuning_rows, self.folds)

    def fit(self, train: Sample, validation: Sample, context: FitContext) -> None:
        if is_regressor(self.estimator):
            raise DeclinedError(f"{type(self.estimator).__name__} predicts numbers, and the task has classes")
        features, labels = np.asarray(train.features, float), train.labels
        held_out = np.asarray(validation.features, float)
        self.tables_: dict[str, dict[str, list[Any]]] = {}
        calibrate = self.calibrate or not hasattr(self.estimator, "predict_proba")
        # Scores from folds of a subsample have another scale than the full fit's.
        on_validation = len(labels) > self.tuning_rows and len(set(validation.labels)) == context.n_classes

        candidates = list(ParameterGrid(dict(self.grid)))
        scores: Floats = np.zeros((0, context.n_classes))
        best, truth = candidates[0], labels[:0]
        if len(candidates) > 1 or (calibrate and not on_validation):
            with threadpool_limits(1):
                best, scores, truth = self._tune(candidates, features, train, context)
        with threads_for(features):
            (self.scorer_,), class_weights = _fit(
                [clone(self.estimator).set_params(**best)], features, labels, train.shares, context
            )

        if calibrate:
            if on_validation:
                scores, truth = self.scorer_.scores(held_out), validation.labels
            if len(set(truth)) > 1:
                evidence = self.scorer_.evidence(scores)
                self.scorer_.calibrator = fit_calibrator(evidence, truth, class_weights[truth])
        if self.importances and len(held_out):
            self._permute(held_out, validation.labels, context)

    def predict_proba(self, features: Features) -> Floats:
        return self.scorer_.predict_proba(features)

    def diagnostics(self) -> Diagnostics:
        return {name: pd.DataFrame(columns) for name, columns in self.tables_.items()}

    def _tune(
        self, candidates: list[dict[str, Any]], features: Floats, train: Sample, context: FitContext
    ) -> tuple[dict[str, Any], Floats, Ints]:
        """The best candidate (the first, on a tie), with its held-out scores and those rows' labels."""
        folds = inner_folds(train, self.folds, self.tuning_rows, context.seed)
        if not folds:
            return candidates[0], np.zeros((0, context.n_classes)), train.labels[:0]
        truth = np.concatenate([train.labels[held] for _, held in folds])
        estimators = [clone(self.estimator).set_params(**candidate) for candidate in candidates]
        fits = [
            _fit(estimators, features[kept], train.labels[kept], train.shares_of(kept), context)
            for kept, _ in folds
        ]
        by_fold = [
            [scorer.scores(features[held]) for scorer in fit.scorers]
            for fit, (_, held) in zip(fits, folds, strict=True)
        ]
        scores = [np.vstack(parts) for parts in zip(*by_fold, strict=True)]
        # Unweighted accuracy would pick whichever settings best undo the balancing.
        weights = fits[0].class_weights[truth]
        accuracies = [float(np.average(each.argmax(1) == truth, weights=weights)) for each in scores]
        if len(candidates) > 1:
            self.tables_["tuning"] = {
                "settings": [describe_settings(c) for c in candidates],
                "accuracy": accuracies,
            }
        best = int(np.argmax(accuracies))
        return candidates[best], scores[best], truth

    def _permute(self, features: Floats, labels: Ints, context: FitContext) -> None:
        from sklearn.inspection import permutation_importance

        # A small set is repeated, and so shuffled many times.
        rows = np.resize(np.random.default_rng(context.seed).permutation(len(labels)), _IMPORTANCE_ROWS)

        def likelihood(model: Tabular, values: Floats, truth: Ints) -> float:
            return float(np.log(model.predict_proba(values)[np.arange(len(truth)), truth] + 1e-6).mean())

        rises = permutation_importance(
            self, features[rows], labels[rows], scoring=likelihood, n_repeats=1, random_state=context.seed
        ).importances_mean.tolist()
        names = context.feature_names or [f"feature {column}" for column in range(len(rises))]
        order = np.argsort(rises)[::-1]
        self.tables_["importances"] = {
            "feature": [names[column] for column in order],
            "log_loss_rise": [rises[column] for column in order],
        }
