"""Per-galaxy predictions: the stored result from which every score derives."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from benchmark.arrays import Floats, Ints, Mask


def prediction_table(
    ids: pd.Series, classes: Sequence[str], probabilities: Floats, flags: Sequence[Sequence[str]]
) -> pd.DataFrame:
    """The columns `id, label, p_<class>..., flags`. The label is the most probable class; NaN gives none."""
    labels = pd.Series(np.array(classes)[probabilities.argmax(axis=1)], dtype="str")
    return pd.DataFrame(
        {
            "id": ids.reset_index(drop=True),
            "label": labels.where(np.isfinite(probabilities).all(axis=1)),
            **{f"p_{name}": column for name, column in zip(classes, probabilities.T, strict=True)},
            "flags": pd.Series(["|".join(names) for names in flags], dtype="str"),
        }
    )


@dataclass(frozen=True)
class Predictions:
    """One run's probabilities (galaxy, class) and the true class numbers."""

    classes: list[str]
    truth: Ints
    probabilities: Floats

    @classmethod
    def from_table(cls, table: pd.DataFrame, classes: list[str]) -> Self:
        """From a `prediction_table` with a `truth` column."""
        truth = pd.Index(classes).get_indexer(table["truth"])
        return cls(classes, truth, table[[f"p_{name}" for name in classes]].to_numpy(float))

    @cached_property
    def predicted(self) -> Ints:
        predicted: Ints = self.probabilities.argmax(axis=1)
        return predicted

    @property
    def correct(self) -> Mask:
        correct: Mask = self.predicted == self.truth
        return correct

    @property
    def confusion(self) -> Ints:
        """Counts by (true class, predicted class)."""
        count = len(self.classes)
        return np.bincount(self.truth * count + self.predicted, minlength=count**2).reshape(count, count)
