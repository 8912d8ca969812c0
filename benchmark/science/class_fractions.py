"""Class fractions against a quantity, corrected for a classifier's known mistakes."""

import numpy as np
import pandas as pd

from benchmark.arrays import Floats
from benchmark.evaluation.scores import wilson

_MOST_BINS, _LEAST_IN_A_BIN = 8, 30
_DRAWS, _STEPS = 400, 300


def class_fractions(
    objects: pd.DataFrame, quantity: str, confusion: pd.DataFrame | None, seed: int
) -> pd.DataFrame:
    """In equally filled bins: each class's share of the labels, and its `fraction` with a 95% interval.

    `confusion` counts held-out galaxies by true class (rows) and by label. Without it nothing is corrected.
    """
    known = objects.dropna(subset=quantity)
    count = int(np.clip(len(known) // _LEAST_IN_A_BIN, 1, _MOST_BINS))
    is_discrete = known[quantity].nunique() <= count
    bins = known[quantity] if is_discrete else pd.qcut(known[quantity], count, duplicates="drop")
    classes = sorted(objects["label"].unique()) if confusion is None else list(confusion.columns)
    random, tables = np.random.default_rng(seed), []
    for _, rows in known.groupby(bins, observed=True):
        counts, values = rows["label"].value_counts().reindex(classes, fill_value=0), rows[quantity]
        if confusion is None:
            found = np.array([wilson(each / len(rows), len(rows)) for each in counts]).T
        else:
            found = corrected(counts.to_numpy(float), confusion.to_numpy(float), random)
        place = {"quantity": quantity, "from": values.min(), "to": values.max(), "median": values.median()}
        own = {"label": classes, "n": counts.to_numpy(), "labelled_share": counts.to_numpy() / len(rows)}
        tables.append(pd.DataFrame(place | own | dict(zip(("fraction", "low", "high"), found, strict=True))))
    return pd.concat(tables, ignore_index=True)


def corrected(counts: Floats, confusion: Floats, random: np.random.Generator) -> Floats:
    """The true fractions that make these counts of labels most likely, and their lower and upper limits.

    The limits come from drawing both the counts and the confusion matrix again.
    """
    prior = 1 / len(counts)
    never_tested = confusion.sum(axis=1) == 0
    confusion = confusion + np.diag(never_tested)  # such a class counts as always right
    shares = np.vstack([counts / counts.sum(), random.dirichlet(counts + 0.5, _DRAWS)])
    drawn = np.stack([random.dirichlet(row + prior, _DRAWS) for row in confusion], axis=1)
    rates = np.concatenate([(confusion / confusion.sum(axis=1, keepdims=True))[None], drawn])
    fractions = np.full(shares.shape, prior)
    for _ in range(_STEPS):  # expectation-maximisation, which keeps every fraction from 0 to 1
        expected = np.einsum("dt,dtl->dl", fractions, rates)
        fractions = fractions * np.einsum("dtl,dl->dt", rates, shares / np.maximum(expected, 1e-12))
    best, (low, high) = fractions[0] / fractions[0].sum(), np.quantile(fractions[1:], (0.025, 0.975), axis=0)
    return np.array([best, np.minimum(low, best), np.maximum(high, best)])
