"""From objects' histograms of patch types to morphological clusters: TF-IDF, k-means and silhouettes."""

import warnings
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.cluster.vq import vq
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from benchmark.arrays import Floats, Ints

Counts: TypeAlias = sparse.csr_array  # (object, patch type)


def count_types(owner: Ints, types: Ints, n_objects: int, n_types: int) -> Counts:
    """Histograms of the patches, each of which belongs to the object `owner`."""
    return sparse.csr_array((np.ones(len(types), np.float32), (owner, types)), (n_objects, n_types))


@dataclass(frozen=True)
class Weighting:
    """TF-IDF vectors of unit length. With `pearson` they are centred, so distance follows correlation."""

    idf: Floats
    pearson: bool

    @classmethod
    def fit(cls, counts: Counts, pearson: bool) -> "Weighting":
        holders = np.bincount(counts.indices, minlength=counts.shape[1])
        return cls((1 + np.log((1 + counts.shape[0]) / (1 + holders))).astype(np.float32), pearson)

    def vectors(self, counts: Counts) -> Floats:
        weighted = counts.toarray()
        weighted *= self.idf
        if self.pearson:
            weighted -= weighted.mean(axis=1, keepdims=True)
        vectors: Floats = normalize(weighted, copy=False)
        return vectors


def fit_centres(vectors: Floats, k: int, seed: int) -> Floats:
    """The centres of k-means, largest cluster first; fewer than k if too few vectors differ."""
    with warnings.catch_warnings(action="ignore"):  # of just that
        means = KMeans(min(k, len(vectors)), n_init=1, max_iter=50, random_state=seed).fit(vectors)
    used, sizes = np.unique(means.labels_, return_counts=True)
    centres: Floats = means.cluster_centers_[used[np.argsort(-sizes, kind="stable")]]
    return centres


def nearest_centre(vectors: Floats, centres: Floats) -> Ints:
    """scikit-learn's search spends longer on checking a few hundred vectors than on placing them."""
    clusters: Ints = vq(vectors.astype(float), centres.astype(float))[0]
    return clusters


def silhouettes(
    counts: Counts, weighting: Weighting, clusters: Ints, seed: int, max_references: int = 10_000
) -> Floats:
    """Each object's silhouette, 0 for a lone one.

    Above `max_references` objects, the mean distance to a large cluster is taken to a sample of its members.
    """
    _, clusters, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    scores = np.zeros(len(clusters))
    if len(sizes) < 2:
        return scores
    quota = len(clusters) if len(clusters) <= max_references else max(max_references // len(sizes), 2)
    shuffled = np.random.default_rng(seed).permutation(len(clusters))
    by_cluster = np.split(shuffled[np.argsort(clusters[shuffled], kind="stable")], np.cumsum(sizes)[:-1])
    chosen, taken = np.concatenate([members[:quota] for members in by_cluster]), np.minimum(sizes, quota)
    references = weighting.vectors(counts[chosen])
    for start in range(0, len(clusters), 2048):
        rows = np.arange(start, min(start + 2048, len(clusters)))
        distances = np.sqrt(np.maximum(2 - 2 * weighting.vectors(counts[rows]) @ references.T, 0))
        sums = np.add.reduceat(distances, np.cumsum(taken) - taken, axis=1)
        own = (rows - start, clusters[rows])
        within = sums[own] / np.maximum(taken[clusters[rows]] - np.isin(rows, chosen), 1)
        sums[own] = np.inf
        between = (sums / taken).min(axis=1)
        scores[rows] = (between - within) / np.maximum(np.maximum(between, within), 1e-12)
    return np.where(sizes[clusters] > 1, scores, 0.0)
