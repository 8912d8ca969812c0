"""A method: a representation and a classifier, fitted and applied to galaxies."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmark.arrays import Floats, Ints, Mask
from benchmark.data.catalogue import Catalogue
from benchmark.data.measurements import ImageStep, Measurements, measure_galaxies
from benchmark.errors import DeclinedError, UserError, some_of
from benchmark.methods.base import Classifier, Diagnostics, Features, FitContext, Representation, Sample
from benchmark.methods.fit_cache import timed_once
from benchmark.methods.training import Training, fingerprint
from benchmark.runtime.code_hashes import code_digest
from benchmark.runtime.digests import digest
from benchmark.runtime.shelf import Record

IMPUTED = "imputed"  # the flag of a galaxy with a missing feature

Measure = Callable[[ImageStep, Catalogue], Measurements]
_Fitted = tuple[Representation, Floats | None]  # with the training galaxies' features, if they are kept
_MOST_SHARED_BYTES = 2**27


class Prediction(NamedTuple):
    """Probabilities (galaxy, class), each galaxy's flags, and the cost, cached steps included.

    For numeric targets the first is each target's value, and then each one's error.
    """

    probabilities: Floats
    flags: list[tuple[str, ...]]
    seconds: float


class Predictor(ABC):
    """What the runner fits and `classify` applies. All but ensembles are a `Method`."""

    classes_: list[str]  # those with training rows, sorted
    bands_: list[str]  # the bands that it saw; none if it read no image
    columns_: list[str]  # the catalogue columns that it reads
    fit_seconds_: float

    @abstractmethod
    def fit(self, training: Training, scratch: Path) -> None: ...

    @abstractmethod
    def predict(self, galaxies: Catalogue, measure: Measure = measure_galaxies) -> Prediction: ...

    @abstractmethod
    def diagnostics(self) -> Diagnostics: ...

    @abstractmethod
    def seen_ids(self) -> set[str]:
        """The galaxies whose labels chose the settings."""

    @abstractmethod
    def seen_images(self) -> set[str]:
        """Those galaxies' `pixel_hash`."""

    def for_numbers(self) -> "Predictor":
        """The counterpart for numeric targets, unfitted."""
        raise DeclinedError("it predicts classes, and the task has numbers")

    def answer_units(self) -> Floats | float:
        """The size of a large change in each column of a prediction."""
        return 1.0

    def methods(self) -> list["Method"]:
        """The single methods that it is made of."""
        return []

    def further(self, galaxies: Catalogue, measure: Measure = measure_galaxies) -> dict[str, Floats]:
        """Columns that it gives beside its classes."""
        return {}

    def predict_among(
        self, classes: list[str], galaxies: Catalogue, measure: Measure = measure_galaxies
    ) -> Prediction:
        """Predict with a column for each of `classes`; one that had no training rows gets 0."""
        probabilities = np.zeros((len(galaxies), len(classes)))
        if not len(galaxies):
            return Prediction(probabilities, [], 0.0)
        own = self.predict(galaxies, measure)
        probabilities[:, [classes.index(name) for name in self.classes_]] = own.probabilities
        return own._replace(probabilities=probabilities)


@dataclass
class Method(Predictor):
    representation: Representation
    classifier: Classifier

    def for_numbers(self) -> Predictor:
        from benchmark.methods.numeric import NumericMethod

        return NumericMethod(self.representation, self.classifier.for_numbers())

    def fit(self, training: Training, scratch: Path) -> None:
        train, validation = training.train, training.validation
        self.representation = self.representation.for_data(train.galaxies)
        self._check_inputs(training)
        known = self._choose_outputs(training)
        measured = self._measure(train.galaxies, measure_galaxies)
        (self.representation, shared), fitted_step_seconds = self._fit_representation(measured, training)

        labelled, withheld = np.flatnonzero(train.known), np.flatnonzero(~train.known)
        held_out = self._measure(validation.galaxies.take(known), measure_galaxies)
        groups = train.galaxies.table.get("group")
        if groups is not None:
            groups = pd.factorize(("g" + groups).fillna("i" + train.galaxies.table["id"]))[0][labelled]

        began = time.perf_counter()
        transform = self.representation.transform

        def features_of(rows: Ints) -> Features:
            return transform(measured.take(rows)) if shared is None else shared[rows]

        features = features_of(labelled)
        # With no validation rows, the classifier still gets features of the right type.
        no_rows = features.take(labelled[:0]) if isinstance(features, Measurements) else features[:0]
        self._learn(
            Sample(
                features,
                train.labels[labelled],
                groups,
                features_of(withheld) if len(withheld) else None,
                None if train.votes is None else train.votes[self.classes_].to_numpy(float)[labelled],
            ),
            Sample(transform(held_out) if len(held_out) else no_rows, validation.labels[known]),
            FitContext(0, training.balance, training.seed, self.representation.feature_names(), scratch),
        )
        reused = measured.seconds + held_out.seconds + fitted_step_seconds + self.classifier.resumed_seconds_
        self.fit_seconds_ = time.perf_counter() - began + reused
        kind = train.galaxies.kind if self.representation.step() else None
        self.bands_ = list(self.representation.bands_seen(kind)) if kind else []
        self.columns_ = [] if kind else list(self.representation.columns())

    def predict(self, galaxies: Catalogue, measure: Measure = measure_galaxies) -> Prediction:
        measured = self._measure(galaxies, measure)
        began = time.perf_counter()
        features = self.representation.transform(measured)
        answers = self._answers(features, len(galaxies))
        flags = measured.flags
        if isinstance(features, np.ndarray):
            for row in np.flatnonzero(
                ~np.isfinite(features).all(axis=tuple(range(1, features.ndim)))
            ).tolist():
                flags[row] += (IMPUTED,)
        return Prediction(answers, flags, time.perf_counter() - began + measured.seconds)

    def embed(self, galaxies: Catalogue, measure: Measure = measure_galaxies) -> Floats:
        """A row of numbers for each galaxy: its features, or what a network makes of its pixels."""
        features = self.representation.transform(self._measure(galaxies, measure))
        if hasattr(self.classifier, "embed"):
            return np.asarray(self.classifier.embed(features), float)
        if isinstance(features, Measurements):
            features = features.stack()
        dense = features.toarray() if hasattr(features, "toarray") else np.asarray(features, float)
        return np.asarray(dense.reshape(len(galaxies), -1))

    def further(self, galaxies: Catalogue, measure: Measure = measure_galaxies) -> dict[str, Floats]:
        if not hasattr(self.classifier, "further"):
            return {}
        return dict(self.classifier.further(self.representation.transform(self._measure(galaxies, measure))))

    def methods(self) -> list["Method"]:
        return [self]

    def diagnostics(self) -> Diagnostics:
        return self.classifier.diagnostics()

    def seen_ids(self) -> set[str]:
        return self.representation.seen_ids()

    def seen_images(self) -> set[str]:
        pretrained: set[str] = getattr(self.classifier, "seen_images", set)()
        return self.representation.seen_images() | pretrained

    def _check_inputs(self, training: Training) -> None:
        read = () if self.representation.step() else self.representation.columns()
        if both := [name for name in read if name in training.answer_columns]:
            raise UserError(
                f"The method would read {some_of(both)}, which the task asks it to predict. "
                "Choose other columns for one of them."
            )

    def _choose_outputs(self, training: Training) -> Mask:
        """Settle what is predicted, and say which validation rows can judge that."""
        if training.train.votes is not None and not self.classifier.takes_votes:
            raise DeclinedError("it learns from one class for each galaxy, and the task has votes")
        self.classes_ = sorted(map(str, np.unique(training.train.labels[training.train.known])))
        return np.isin(training.validation.labels, self.classes_)

    def _learn(self, train: Sample, validation: Sample, context: FitContext) -> None:
        train, validation = (
            replace(part, labels=np.searchsorted(self.classes_, part.labels)) for part in (train, validation)
        )
        if train.shares is not None:  # a galaxy without votes goes by its class
            votes = train.shares + 1e-9 * np.eye(len(self.classes_))[train.labels]
            train = replace(train, shares=votes / votes.sum(axis=1, keepdims=True))
        balance = replace(context.balance, class_names=tuple(self.classes_))
        self.classifier.fit(
            train, validation, replace(context, n_classes=len(self.classes_), balance=balance)
        )

    def _answers(self, features: Features, count: int) -> Floats:
        probabilities = np.asarray(self.classifier.predict_proba(features), float)
        expected = (count, len(self.classes_))
        if probabilities.shape != expected or not np.allclose(probabilities.sum(axis=1), 1, atol=1e-3):
            raise UserError(
                f"{type(self.classifier).__name__} must give {expected} probabilities that sum to 1."
            )
        return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))

    def _measure(self, galaxies: Catalogue, measure: Measure) -> Measurements:
        if step := self.representation.step():
            return measure(step, galaxies)
        values = galaxies.table[list(self.representation.columns())].to_numpy(float)
        return Measurements([Record(row, (), 0.0) for row in values])

    def _fit_representation(self, measured: Measurements, training: Training) -> tuple[_Fitted, float]:
        """Cells that differ only in their labels, balance or classifier share this work."""
        representation = self.representation
        if type(representation).fit is Representation.fit:
            return (representation, None), 0.0

        def fit() -> _Fitted:
            representation.fit(measured, training.seed)
            features = representation.transform(measured)
            is_small = isinstance(features, np.ndarray) and features.nbytes <= _MOST_SHARED_BYTES
            return representation, np.asarray(features) if is_small else None

        code = code_digest(representation, measure_galaxies, Method._fit_representation)
        return timed_once(
            digest(representation, code, fingerprint(training.train.galaxies), training.seed), fit
        )
