"""Shares of galaxies with their intervals: agreement with T-types, and completeness."""

import numpy as np
import pandas as pd

from benchmark.data.labels import task_labels
from benchmark.evaluation.scores import wilson
from benchmark.science.distributions import central_edges

T_TYPE_RANGE = (-7, 11)  # catalogues write 99 for an unknown type
LATEST_EARLY_TYPE = 0


def shares(hits: pd.Series, groups: pd.Series, name: str) -> pd.DataFrame:
    """For each group, the share of true values with Wilson's 95% interval."""
    rows = [(key, len(part), *wilson(part.mean(), len(part))) for key, part in hits.groupby(groups)]
    return pd.DataFrame(rows, columns=[groups.name, "n", name, "low", "high"])


def early_shares(galaxies: pd.DataFrame) -> pd.DataFrame:
    """Each class's share of early T-types."""
    known = galaxies.dropna(subset="t_type")
    return shares(known["t_type"] <= LATEST_EARLY_TYPE, known["label"], "early_share")


def t_type_agreement(galaxies: pd.DataFrame) -> pd.DataFrame:
    """How often ellipticals have early T-types and spirals late ones. Other classes are left out."""
    known = galaxies.assign(kind=task_labels(galaxies["label"], "two_class")).dropna(
        subset=["t_type", "kind"]
    )
    agrees = (known["t_type"] <= LATEST_EARLY_TYPE) == (known["kind"] == "elliptical")
    everything = pd.Series("both", known.index, name="kind")
    return pd.concat([shares(agrees, kind, "agreement") for kind in (known["kind"], everything)])


def completeness(parent: pd.DataFrame, quantity: str, n_bins: int = 12) -> pd.DataFrame:
    """The share of a parent catalogue's objects that are `classified`, in bins of a quantity."""
    edges = central_edges(parent[quantity], n_bins)
    bins = pd.cut(parent[quantity], edges, labels=False, include_lowest=True)
    table = shares(parent["classified"], bins, "completeness")
    numbers = table.pop(quantity).astype(int)
    return pd.DataFrame({"quantity": quantity, "from": edges[numbers], "to": edges[numbers + 1]}).join(table)


def half_complete_magnitude(table: pd.DataFrame) -> float:
    """Where `completeness` against magnitude falls below a half for good; NaN if it does not."""
    above = np.flatnonzero(table["completeness"] >= 0.5)
    if len(above) == 0 or above[-1] == len(table) - 1:
        return np.nan
    crossing = table.iloc[[above[-1] + 1, above[-1]]]
    return float(np.interp(0.5, crossing["completeness"], (crossing["from"] + crossing["to"]) / 2))
