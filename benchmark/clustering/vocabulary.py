"""The library of patch types: a neural gas on the patches' features, agglomerated."""

import logging
from dataclasses import dataclass

import numpy as np

from benchmark.arrays import Floats, Ints
from benchmark.clustering.agglomeration import LINKAGES, agglomerate, as_points, pearson_frame
from benchmark.clustering.boxes import build_boxes, nearest_slots
from benchmark.clustering.neural_gas import grow_neural_gas
from benchmark.clustering.partition import principal_axes
from benchmark.errors import UserError

ASSIGNMENTS = ("centroid", "node")
_PATCHES_PER_NODE = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class VocabularySettings:
    """`assign` gives a patch the type with the nearest `centroid`, or the type of the nearest `node`."""

    nodes: int = 200_000
    types: int = 1500
    linkage: str = "centroid"
    assign: str = "centroid"

    def __post_init__(self) -> None:
        for name, choices in (("linkage", LINKAGES), ("assign", ASSIGNMENTS)):
            if getattr(self, name) not in choices:
                raise UserError(f"Unknown {name} '{getattr(self, name)}'. Choose {' or '.join(choices)}.")
        if min(self.nodes, self.types) < 2:
            raise UserError("Graph clustering needs at least 2 nodes and 2 types. Ask for more.")

    @property
    def patches_wanted(self) -> int:
        """How many patches to fit on; more would change little."""
        return max(self.nodes * _PATCHES_PER_NODE, 300_000)


@dataclass(frozen=True)
class Vocabulary:
    """A patch, standardised, takes the type of the nearest prototype.

    Centroids are compared by Pearson's distance and the brightness in `penalised_bands`, nodes by Euclid's.
    """

    mean: Floats
    deviation: Floats
    prototypes: Floats
    prototype_type: Ints
    pearson: bool
    penalised_bands: int

    @classmethod
    def fit(cls, patches: Floats, bands: int, settings: VocabularySettings, seed: int) -> "Vocabulary":
        """Learn from (patch, feature) rows. With too few of them, the graph and the library shrink."""
        mean = patches.mean(axis=0, dtype=float).astype(np.float32)
        scaled = patches - mean
        deviation = np.sqrt(np.einsum("ij,ij->j", scaled, scaled, dtype=float) / len(scaled)).astype(
            np.float32
        )
        deviation[deviation < 1e-6] = 1
        scaled /= deviation
        n_nodes = min(settings.nodes, max(len(patches) // _PATCHES_PER_NODE, 4))
        nodes = grow_neural_gas(scaled, n_nodes, seed)
        n_types = min(settings.types, len(nodes) if n_nodes == settings.nodes else max(len(nodes) // 8, 2))
        if (n_nodes, n_types) != (settings.nodes, settings.types):
            log.info(
                f"Using {n_nodes:,} nodes and {n_types:,} patch types, as there are {len(patches):,} patches."
            )
        node_type = agglomerate(nodes, n_types, settings.linkage, bands)
        if settings.assign == "node":
            return cls(mean, deviation, nodes, node_type, False, 0)
        centroids = np.zeros((n_types, nodes.shape[1]))
        np.add.at(centroids, node_type, nodes / np.bincount(node_type)[node_type, None])
        penalised = bands if settings.linkage == "centroid" else 0
        return cls(mean, deviation, centroids.astype(np.float32), np.arange(n_types), True, penalised)

    @property
    def n_types(self) -> int:
        return int(self.prototype_type.max()) + 1


class TypeFinder:
    """A vocabulary, indexed for search."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, prototypes = vocabulary, vocabulary.prototypes
        self.n_types, bands = vocabulary.n_types, vocabulary.penalised_bands
        frame = pearson_frame(prototypes, bands) if vocabulary.pearson else principal_axes(prototypes)
        self._frame = (frame / vocabulary.deviation[:, None]).astype(np.float32)
        self._boxes, order = build_boxes(self._points(prototypes @ frame), bands)
        self._slot_type = vocabulary.prototype_type[order]

    def types(self, patches: Floats) -> Ints:
        framed = (patches - self._vocabulary.mean) @ self._frame
        types: Ints = self._slot_type[nearest_slots(self._boxes, self._points(framed))]
        return types

    def _points(self, framed: Floats) -> Floats:
        if self._vocabulary.pearson:
            return as_points(framed, self._vocabulary.penalised_bands)
        return np.pad(framed, ((0, 0), (0, 1)))
