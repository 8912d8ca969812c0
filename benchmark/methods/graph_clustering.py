"""Martin et al.'s graph clustering as a method. Labels do nothing but name the finished clusters."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from benchmark.arrays import Floats, Ints
from benchmark.clustering.grouping import Counts, Weighting, count_types, fit_centres, nearest_centre
from benchmark.clustering.vocabulary import TypeFinder, Vocabulary, VocabularySettings
from benchmark.data.measurements import Measurements
from benchmark.errors import DeclinedError, UserError
from benchmark.methods.base import Classifier, Diagnostics, FitContext, Regressor, Representation, Sample
from benchmark.methods.fit_cache import timed_once
from benchmark.methods.galaxy_patches import GalaxyPatches
from benchmark.runtime.code_hashes import code_digest
from benchmark.runtime.digests import array_digest, digest

_ZONES, _ZONE_WIDTH = 6, 0.4  # along each axis; in rms major radii
_GALAXIES_PER_CLUSTER = 8
_NEIGHBOURS = 5


@dataclass
class PatchHistograms(Representation):
    """The TF-IDF histogram of a galaxy's patch types.

    `components` keeps that many principal components of it. `layout` is the weight of a second histogram, of
    where the patches lie: their spectra alone say little about a galaxy's elongation.
    """

    patches: GalaxyPatches
    vocabulary: VocabularySettings
    pearson: bool = False
    components: int = 0
    layout: float = 0.0

    def step(self) -> GalaxyPatches:
        return self.patches

    def fit(self, measured: Measurements, seed: int) -> None:
        random, total = np.random.default_rng(seed), sum(map(len, measured))
        if total == 0:
            raise DeclinedError("no training image shows a galaxy above the noise")
        share = self.vocabulary.patches_wanted / total
        sample = np.concatenate(
            [rows[random.random(len(rows)) < share, :-2] for rows in measured], dtype=np.float32
        )
        self.vocabulary_ = Vocabulary.fit(
            sample, sample.shape[1] // self.patches.rings, self.vocabulary, seed
        )
        counts = self._counts(measured)
        self.weighting_ = Weighting.fit(counts, self.pearson)
        self.mean_ = self.axes_ = np.empty(0)
        if self.components:
            pca = PCA(min(self.components, *counts.shape), random_state=seed).fit(
                self.weighting_.vectors(counts)
            )
            # Half-way to whitening: the first components, mostly brightness and colour, no longer rule.
            self.mean_, self.axes_ = pca.mean_, pca.components_.T / (pca.explained_variance_ + 1e-6) ** 0.25

    def transform(self, measured: Measurements) -> Floats:
        vectors = self.weighting_.vectors(self._counts(measured))
        if self.components:
            vectors = normalize((vectors - self.mean_) @ self.axes_.astype(float))
        if self.layout:
            vectors = np.hstack(
                [vectors, self.layout * np.array([_layout(rows[:, -2:]) for rows in measured])]
            )
        return vectors.astype(np.float32)

    def _counts(self, measured: Measurements) -> Counts:
        """A prediction and an embedding of the same galaxies share them."""
        counted_by, counts = measured.derived.get(PatchHistograms, (None, None))
        if counted_by is not self.vocabulary_:
            finder = TypeFinder(self.vocabulary_)
            types = np.concatenate([finder.types(rows[:, :-2]) for rows in measured])
            owner = np.repeat(np.arange(len(measured)), [len(rows) for rows in measured])
            counts = count_types(owner, types, len(measured), self.vocabulary_.n_types)
            measured.derived[PatchHistograms] = self.vocabulary_, counts
        return counts


def _layout(places: Floats) -> Floats:
    along, across = np.minimum(places.astype(float) / _ZONE_WIDTH, _ZONES - 1).astype(int).T
    return np.sqrt(np.bincount(along * _ZONES + across, minlength=_ZONES**2) / max(len(places), 1))


@dataclass
class _Clusters:
    """k-means, `restarts` times over."""

    clusters: int = 160
    restarts: int = 1

    def __post_init__(self) -> None:
        if min(self.clusters, self.restarts) < 1:
            raise UserError("Graph clustering needs clusters >= 1 and restarts >= 1. Raise them.")

    def _cluster(self, train: Sample, seed: int) -> None:
        """The clusters know no label, so cells that differ only in balance share them."""
        vectors = (
            train.features if train.unlabelled is None else np.vstack([train.features, train.unlabelled])
        )
        k = min(self.clusters, max(len(vectors) // _GALAXIES_PER_CLUSTER, 2))
        seeds = np.random.SeedSequence(seed).generate_state(self.restarts).tolist()
        key = digest(array_digest(vectors), k, seeds, code_digest(fit_centres))
        began = time.perf_counter()
        self.centres_, seconds = timed_once(key, lambda: [fit_centres(vectors, k, seed) for seed in seeds])
        self.resumed_seconds_ = seconds - (time.perf_counter() - began)

    def _averaged(self, features: Floats, by_cluster: list[Floats]) -> Floats:
        pairs = zip(self.centres_, by_cluster, strict=True)
        return np.asarray(
            np.mean([rows[nearest_centre(features, centres)] for centres, rows in pairs], axis=0)
        )


@dataclass
class NamedClusters(_Clusters, Classifier):
    """A galaxy gets the class shares of its cluster, averaged over the clusterings.

    The labelled galaxies nearest a centre add one vote between them, which names a cluster that has none.
    """

    takes_votes = True

    def for_numbers(self) -> Regressor:
        return ClusterMeans(self.clusters, self.restarts)

    def fit(self, train: Sample, validation: Sample, context: FitContext) -> None:
        self._cluster(train, context.seed)

        plan = context.balance.plan(train.labels, context.seed, lambda: train.features)
        weights = plan.row_weights(len(train.labels))
        voters = weights > 0
        shares = np.eye(context.n_classes)[train.labels] if train.shares is None else train.shares
        ballots = shares[voters] * weights[voters, None] / weights[voters].mean()
        self.shares_ = [_class_shares(centres, train.features[voters], ballots) for centres in self.centres_]
        self.quality_ = [
            _quality(part, nearest_centre(sample.features, self.centres_[0]), sample.labels)
            for part, sample in (("train", train), ("validation", validation))
            if len(sample.labels)
        ]

    def predict_proba(self, features: Floats) -> Floats:
        return self._averaged(features, self.shares_)

    def diagnostics(self) -> Diagnostics:
        columns = ["part", "galaxies", "clusters", "purity", "adjusted_mutual_information"]
        return {"cluster_quality": pd.DataFrame(self.quality_, columns=columns)}


@dataclass
class ClusterMeans(_Clusters, Regressor):
    """A galaxy gets its cluster's mean, to which the galaxies nearest the centre add the weight of one."""

    def fit(self, train: Sample, validation: Sample, context: FitContext) -> None:
        self._cluster(train, context.seed)
        self.means_ = [_means(centres, train.features, train.labels) for centres in self.centres_]

    def predict(self, features: Floats) -> tuple[Floats, Floats]:
        values = self._averaged(features, self.means_)
        return values, np.ones_like(values)


def _means(centres: Floats, features: Floats, targets: Floats) -> Floats:
    ballots = np.hstack([np.nan_to_num(targets), np.isfinite(targets)])
    sums, counts = np.split(_near_centres(centres, features, ballots), 2, axis=1)
    totals = np.hstack([sums / np.maximum(counts, 1e-9), counts > 0])
    np.add.at(totals, nearest_centre(features, centres), ballots)
    sums, counts = np.split(totals, 2, axis=1)
    return np.asarray(sums / np.maximum(counts, 1))


def _near_centres(centres: Floats, features: Floats, ballots: Floats) -> Floats:
    """The sum of the ballots nearest each centre, where the nearer count for more."""
    search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(features))).fit(features)
    nearest = search.kneighbors(centres, return_distance=False)
    return np.asarray(np.einsum("cnk,n->ck", ballots[nearest], 1 / np.arange(1, nearest.shape[1] + 1)))


def _class_shares(centres: Floats, features: Floats, ballots: Floats) -> Floats:
    votes = _near_centres(centres, features, ballots)
    votes /= votes.sum(axis=1, keepdims=True)
    np.add.at(votes, nearest_centre(features, centres), ballots)
    votes /= votes.sum(axis=1, keepdims=True)
    return votes


def _quality(part: str, clusters: Ints, labels: Ints) -> tuple[str, int, int, float, float]:
    table = pd.crosstab(clusters, labels)
    purity = float(table.max(axis=1).sum() / len(labels))
    return part, len(labels), len(table), purity, float(adjusted_mutual_info_score(labels, clusters))
