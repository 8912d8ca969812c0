"""Where the classes lie in a plane of two properties (Martin et al. 4.2, 5.3)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter

from benchmark.arrays import Floats, Ints
from benchmark.science.distributions import central_edges
from benchmark.science.shares import shares

LOCUS_SHARE = 0.95


@dataclass(frozen=True)
class PlaneCells:
    """Cells over the plane of the columns `x` and `y`. Its maps are indexed [x, y]."""

    x: str
    y: str
    x_edges: Floats
    y_edges: Floats

    @classmethod
    def over(cls, galaxies: pd.DataFrame, x: str, y: str, n_bins: int = 48) -> "PlaneCells":
        spans = [central_edges(galaxies[name], 1) for name in (x, y)]
        margins = [0.08 * (high - low) for low, high in spans]
        edges = [np.linspace(a - m, b + m, n_bins + 1) for (a, b), m in zip(spans, margins, strict=True)]
        return cls(x, y, *edges)

    def counts(self, galaxies: pd.DataFrame, weights: pd.Series | None = None) -> Floats:
        bins: Any = [self.x_edges, self.y_edges]
        return np.histogram2d(galaxies[self.x], galaxies[self.y], bins, weights=weights)[0]

    def density(self, galaxies: pd.DataFrame) -> Floats:
        """Smoothed counts, weighted by the `weight` column if there is one."""
        smooth: Floats = gaussian_filter(self.counts(galaxies, galaxies.get("weight")), _smoothing(galaxies))
        return smooth

    def look_up(self, values: Floats | Ints, galaxies: pd.DataFrame) -> Floats:
        """A map's value at each galaxy; -1 outside the grid."""
        cells = np.digitize(galaxies[self.x], self.x_edges), np.digitize(galaxies[self.y], self.y_edges)
        found: Floats = np.pad(values.astype(float), 1, constant_values=-1)[cells]
        return found


def _smoothing(galaxies: pd.DataFrame) -> float:
    """The kernel's width in cells. It narrows as the sample grows, by Scott's rule."""
    return float(max(6 * max(len(galaxies), 1) ** (-1 / 6), 1.5))


def weighted_median(values: ArrayLike, weights: ArrayLike) -> float:
    return float(np.quantile(np.asarray(values), 0.5, weights=np.asarray(weights), method="inverted_cdf"))


def sequences(galaxies: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    """Weighted medians, and the weighted least-squares slope and scatter, by redshift bin and class."""
    rows = []
    for key, part in galaxies.groupby(["z_from", "z_to", "label"], dropna=False):
        medians = [weighted_median(part[name], part["weight"]) for name in (x, y)]
        slope = scatter = np.nan
        if part[x].nunique() > 2:
            (xx, xy), (_, yy) = np.cov(part[x], part[y], aweights=part["weight"], ddof=0)
            slope, scatter = xy / xx, np.sqrt(max(yy - xy**2 / xx, 0))
        rows.append((*key, len(part), *medians, slope, scatter))
    columns = ["z_from", "z_to", "label", "n", f"median_{x}", f"median_{y}", "slope", "scatter"]
    return pd.DataFrame(rows, columns=columns)


def dominant_map(galaxies: pd.DataFrame, grid: PlaneCells, classes: list[str]) -> Ints:
    """The number of each cell's commonest class; -1 where it is empty."""
    counts = np.stack([grid.counts(galaxies[galaxies["label"] == name]) for name in classes])
    return np.where(counts.any(axis=0), counts.argmax(axis=0), -1)


def dominance(galaxies: pd.DataFrame, grid: PlaneCells, classes: list[str]) -> tuple[float, float]:
    """The share of galaxies whose class a map of the other half predicts, and the largest class's share."""
    halves = galaxies[::2], galaxies[1::2]
    largest = galaxies["label"].mode()[0]
    names = np.array([*classes, largest])  # an empty cell, -1, falls back on the largest class
    right = sum(
        (
            names[grid.look_up(dominant_map(mapped, grid, classes), scored).astype(int)] == scored["label"]
        ).sum()
        for mapped, scored in (halves, halves[::-1])
    )
    return right / len(galaxies), (galaxies["label"] == largest).mean()


def stellar_locus(stars: pd.DataFrame, grid: PlaneCells) -> tuple[Floats, float]:
    """The stars' density, and the level that encloses `LOCUS_SHARE` of those on the grid."""
    density = grid.density(stars)
    at_stars = grid.look_up(density, stars)
    # Without each star's own bump, or the contour would hug these stars and miss the next.
    own = 1 / (2 * np.pi * _smoothing(stars) ** 2)
    level = np.quantile(at_stars[at_stars >= 0] - own, 1 - LOCUS_SHARE, method="weibull")
    return density, max(float(level), own / 100)


def locus_shares(objects: pd.DataFrame, grid: PlaneCells, density: Floats, level: float) -> pd.DataFrame:
    """Each class's share inside the stellar locus."""
    inside = pd.Series(grid.look_up(density, objects) >= level, objects.index)
    return shares(inside, objects["label"], "in_stellar_locus")
