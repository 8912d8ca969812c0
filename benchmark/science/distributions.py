"""How the classes differ in a property: overall, by K, and in bins of colour (Barchi et al. 6.5, 6.6)."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from benchmark.arrays import Floats
from benchmark.evaluation.paired import holm
from benchmark.evaluation.separation import ghs, separation_auc

TRIM_PER_CENT = 0.5  # catalogues hold wild values, and one is enough to ruin a histogram
FEWEST_TO_TEST = 5


def central_edges(values: pd.Series, n_bins: int) -> Floats:
    """Equal bins over all but the extreme values, and those far beyond the central 90 per cent."""
    least, low, high, most = np.nanpercentile(values, [TRIM_PER_CENT, 5, 95, 100 - TRIM_PER_CENT])
    reach = (high - low) / 2 or np.inf
    return np.histogram_bin_edges([], n_bins, (max(least, low - reach), min(most, high + reach)))


def summarise(galaxies: pd.DataFrame, quantity: str) -> pd.DataFrame:
    """Each class's count, mean, standard deviation and central 68 per cent."""
    values = galaxies.groupby("label")[quantity]
    table = values.agg(n="count", mean="mean", std="std", median="median")
    table = table.assign(p16=values.quantile(0.16), p84=values.quantile(0.84))
    return table[table["n"] > 0].reset_index()


def compare(galaxies: pd.DataFrame, quantity: str, classes: Sequence[str]) -> pd.DataFrame:
    """Separations and two-sample tests for each pair of `classes`. `ad_p` is confined to [0.001, 0.25]."""
    known = galaxies[["label", quantity]].dropna()
    samples = {name: known.loc[known["label"] == name, quantity].to_numpy() for name in classes}
    rows = [
        (first, second, len(samples[first]), len(samples[second]), *_scores(samples[first], samples[second]))
        for first, second in combinations(classes, 2)
        if min(len(samples[first]), len(samples[second])) >= FEWEST_TO_TEST
    ]
    columns = ["class_a", "class_b", "n_a", "n_b", "ghs", "auc", "ks", "ks_p", "ad", "ad_p"]
    return pd.DataFrame(rows, columns=columns)


def _scores(first: Floats, second: Floats) -> tuple[float, ...]:
    separations = ghs(first, second, trim=TRIM_PER_CENT), separation_auc(first, second)
    if np.ptp(np.concatenate([first, second])) == 0:
        return *separations, 0.0, 1.0, np.nan, np.nan
    with warnings.catch_warnings(action="ignore"):  # SciPy announces each confined p-value
        ks, ad = stats.ks_2samp(first, second), stats.anderson_ksamp([first, second])
    return *separations, ks.statistic, ks.pvalue, ad.statistic, ad.pvalue


def by_part(
    parts: Mapping[Any, pd.DataFrame], names: Sequence[str], classes: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Summaries and comparisons of several samples. Each key, named by `names`, starts with the quantity."""
    summaries = {key: summarise(part, key[0]) for key, part in parts.items()}
    comparisons = {key: compare(part, key[0], classes) for key, part in parts.items()}
    summary, tests = (
        pd.concat(tables, names=[*names, None]).reset_index(names).reset_index(drop=True).infer_objects()
        for tables in (summaries, comparisons)
    )
    tests["ks_p_holm"] = tests.groupby(names[0])["ks_p"].transform(lambda p: holm(p.to_numpy()))
    return summary, tests


def k_samples(galaxies: pd.DataFrame, k_cuts: Sequence[float]) -> dict[float, pd.DataFrame]:
    """All galaxies, as the cut 0, and those that pass each cut on K."""
    cuts = {cut: galaxies[galaxies["K"] >= cut] for cut in k_cuts} if "K" in galaxies else {}
    return {cut: part for cut, part in cuts.items() if len(part)} | {0: galaxies}


def by_k(
    galaxies: pd.DataFrame, quantities: Sequence[str], classes: Sequence[str], k_cuts: Sequence[float]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    samples = k_samples(galaxies, k_cuts)
    parts = {(name, cut): samples[cut] for name in quantities for cut in sorted(samples)}
    return by_part(parts, ["quantity", "k_min"], classes)


def by_colour(
    galaxies: pd.DataFrame, quantities: Sequence[str], classes: Sequence[str], n_bins: int = 8
) -> tuple[pd.DataFrame, pd.DataFrame]:
    edges = central_edges(galaxies["colour"], n_bins)
    binned = list(galaxies.groupby(pd.cut(galaxies["colour"], edges, labels=False, include_lowest=True)))
    parts = {(name, edges[int(n)], edges[int(n) + 1]): part for name in quantities for n, part in binned}
    return by_part(parts, ["quantity", "colour_from", "colour_to"], classes)
