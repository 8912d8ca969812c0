"""Scores with 95% intervals.

Each takes the runs of one or more seeds on the same galaxies. Seeds are averaged galaxy by galaxy, so more
seeds never narrow an interval as if they were more galaxies.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmark.arrays import Floats, Ints
from benchmark.evaluation.predictions import Predictions

_Z = 1.959964
_IMAGINED_ERROR = 0.05  # the share of the other classes that outranks that galaxy; set by simulated coverage


class Score(NamedTuple):
    value: float
    low: float
    high: float


_UNDEFINED = Score(np.nan, np.nan, np.nan)


def wilson(share: float, count: float) -> Score:
    """Wilson's interval for a share of `count` trials."""
    if not count > 0:
        return _UNDEFINED
    centre = (share + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    half = _Z * np.sqrt(share * (1 - share) / count + (_Z / (2 * count)) ** 2) / (1 + _Z**2 / count)
    return Score(
        float(share), float(np.clip(centre - half, 0, share)), float(np.clip(centre + half, share, 1))
    )


def hit_rates(seeds: Sequence[Predictions]) -> Floats:
    """For each galaxy, the share of the seeds that classify it correctly."""
    rates: Floats = np.mean([run.correct for run in seeds], axis=0)
    return rates


def overall_accuracy(seeds: Sequence[Predictions]) -> Score:
    hits = hit_rates(seeds)
    return wilson(float(hits.mean()), len(hits)) if len(hits) else _UNDEFINED


def majority_share(truth: Ints) -> float:
    """The accuracy of always naming the commonest test class."""
    return float(np.bincount(truth).max() / len(truth))


def balanced_accuracy(seeds: Sequence[Predictions]) -> Score:
    """The mean recall of the classes that have test galaxies."""
    confusion = _confusion(seeds)
    counts = confusion.sum(axis=1)
    hits, counts = confusion.diagonal()[counts > 0], counts[counts > 0]
    if not len(counts):
        return _UNDEFINED
    # The added half trials keep a class with no errors from looking certain.
    smoothed = (hits + 0.5) / (counts + 1)
    variance = np.sum(smoothed * (1 - smoothed) / counts) / len(counts) ** 2
    return wilson(np.mean(hits / counts), smoothed.mean() * (1 - smoothed.mean()) / variance)


def auc(seeds: Sequence[Predictions]) -> Score:
    """The area under the ROC curve, averaged one class against the rest, with DeLong's variance."""
    truth = seeds[0].truth
    classes, counts = np.unique(truth, return_counts=True)
    if len(classes) < 2:
        return _UNDEFINED
    area, influence = 0.0, np.zeros(len(truth))
    for run in seeds:
        for label, count in zip(classes, counts, strict=True):
            member, scores = truth == label, run.probabilities[:, label]
            above = _share_below(scores[member], scores[~member])
            below = 1 - _share_below(scores[~member], scores[member])
            area += float(above.mean())
            influence[member] += (above - above.mean()) / count
            influence[~member] += (below - above.mean()) / (len(truth) - count)
    terms = len(seeds) * len(classes)
    area = min(area / terms, 1.0)
    variance = np.sum((influence / terms) ** 2)
    if variance < 1e-18:  # a perfect ranking has no variance, but is no more certain than a perfect recall
        return wilson(area, int(counts.min()))
    # Near 1, a few badly ranked galaxies make the variance, and a sample may lack them: imagine one more.
    variance += (_IMAGINED_ERROR / (len(classes) - 1) / counts.min()) ** 2
    return wilson(area, area * (1 - area) / variance)


def class_scores(seeds: Sequence[Predictions]) -> pd.DataFrame:
    """Each class's count, precision, recall, F1, and precision if all classes were equally common."""
    confusion = _confusion(seeds)
    hits, actual, named = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    rates = confusion / np.maximum(actual, 1)[:, None]
    with np.errstate(invalid="ignore"):
        return pd.DataFrame(
            {
                "class": seeds[0].classes,
                "count": np.rint(actual).astype(int),
                "precision": [wilson(share, count) for share, count in zip(hits / named, named, strict=True)],
                "recall": [wilson(share, count) for share, count in zip(hits / actual, actual, strict=True)],
                "f1": 2 * hits / (actual + named),
                "balanced_precision": rates.diagonal() / rates.sum(axis=0),
            }
        )


def summary(run: Predictions) -> dict[str, float]:
    """The values that are logged for a run."""
    scores = {"oa": overall_accuracy([run]), "balanced_accuracy": balanced_accuracy([run]), "auc": auc([run])}
    values = {name: score.value for name, score in scores.items()}
    values |= {"oa_low": scores["oa"].low, "oa_high": scores["oa"].high}
    values |= {"majority_oa": majority_share(run.truth), "n_test": len(run.truth)}
    for row in class_scores([run]).to_dict("records"):
        name = row["class"]
        values |= {f"precision_{name}": row["precision"].value, f"recall_{name}": row["recall"].value}
        values[f"f1_{name}"] = row["f1"]
    return values


def _confusion(seeds: Sequence[Predictions]) -> Floats:
    mean: Floats = np.mean([run.confusion for run in seeds], axis=0)
    return mean


def _share_below(values: Floats, others: Floats) -> Floats:
    """For each value, the share of `others` below it; ties count half."""
    ordered = np.sort(others)
    shares: Floats = (
        np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    ) / 2
    return shares / len(ordered)
