"""Class balancing as a plan of rows, which applies alike to features and, lazily, to pixels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmark.arrays import Array, Floats, Ints
from benchmark.errors import UserError

STRATEGIES = ("none", "undersample", "oversample", "smote", "class_weight")


@dataclass(frozen=True)
class Plan:
    """Example i is `(1 - mix[i]) * X[row[i]] + mix[i] * X[neighbour[i]]`, of row[i]'s class, weight[i]."""

    row: Ints
    neighbour: Ints
    mix: Floats
    weight: Floats

    @classmethod
    def of_rows(cls, rows: Ints, weight: Floats | None = None) -> "Plan":
        return cls(rows, rows, np.zeros(len(rows)), np.ones(len(rows)) if weight is None else weight)

    def __len__(self) -> int:
        return len(self.row)

    def examples(self, fetch: Callable[[Ints], Array], chosen: Ints | slice = slice(None)) -> Floats:
        """Build the `chosen` examples from `fetch(rows)`. Always floats: mixing bytes would wrap around."""
        rows = fetch(self.row[chosen])
        built: Array = rows.astype(np.result_type(rows, np.float32))
        mix = self.mix[chosen].astype(built.dtype)
        if (mixed := mix > 0).any():
            fraction = mix[mixed].reshape(-1, *[1] * (built.ndim - 1))
            built[mixed] += fraction * (fetch(self.neighbour[chosen][mixed]) - built[mixed])
        return built

    def row_weights(self, n_rows: int) -> Floats:
        """How much of the balanced set each original row makes up."""
        own = np.bincount(self.row, self.weight * (1 - self.mix), n_rows)
        return np.asarray(own + np.bincount(self.neighbour, self.weight * self.mix, n_rows), float)

    def class_weights(self, labels: Ints, n_classes: int) -> Floats:
        """The factor by which balancing scales each class; use it to weight held-out rows alike."""
        before = np.bincount(labels, minlength=n_classes)
        factors = np.bincount(labels[self.row], self.weight, n_classes) / np.maximum(before, 1)
        weights: Floats = factors * len(labels) / self.weight.sum()
        return weights


@dataclass(frozen=True)
class Balance:
    """A strategy, and for SMOTE the size of the classes afterwards.

    `largest` raises every class to the largest. `paper` (Barchi et al., section 6.2) gives every class the
    smaller of twice the smallest class and the ellipticals' count; without ellipticals, the largest class's.
    """

    strategy: str = "none"
    size: str = "largest"
    neighbours: int = 5
    class_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.strategy not in STRATEGIES:
            raise UserError(f"Unknown balancing '{self.strategy}'. Choose from {', '.join(STRATEGIES)}.")
        if self.size not in ("largest", "paper"):
            raise UserError(f"Unknown balance.size '{self.size}'. Choose largest or paper.")

    def plan(self, labels: Ints, seed: int, coordinates: Callable[[], Floats]) -> Plan:
        """Balance these rows. `coordinates()` gives the finite (row, feature) space of SMOTE's neighbours."""
        rows = np.arange(len(labels))
        classes, inverse, counts = np.unique(labels, return_inverse=True, return_counts=True)
        if self.strategy == "none" or len(classes) < 2:
            return Plan.of_rows(rows)
        if self.strategy == "class_weight":
            return Plan.of_rows(rows, (counts.mean() / counts)[inverse])
        if self.strategy == "smote":
            return self._smote(labels, self._smote_target(classes, counts), seed, coordinates())

        from imblearn.over_sampling import RandomOverSampler
        from imblearn.under_sampling import RandomUnderSampler

        sampler = (RandomOverSampler if self.strategy == "oversample" else RandomUnderSampler)(
            random_state=seed
        )
        return Plan.of_rows(sampler.fit_resample(rows[:, None], labels)[0].ravel())

    def _smote_target(self, classes: Ints, counts: Ints) -> int:
        if self.size == "largest":
            return int(counts.max())
        named = {
            self.class_names[label]: count
            for label, count in zip(classes, counts, strict=True)
            if self.class_names
        }
        return int(min(2 * counts.min(), named.get("E", named.get("elliptical", counts.max()))))

    def _smote(self, labels: Ints, target: int, seed: int, coordinates: Floats) -> Plan:
        """imbalanced-learn's SMOTE returns only the mixed values; pixels need the recipe."""
        from sklearn.neighbors import NearestNeighbors

        random = np.random.default_rng(seed)
        parts = []
        for label in np.unique(labels):
            members = np.flatnonzero(labels == label)
            kept = np.sort(random.permutation(members)[:target])
            parts.append((kept, kept, np.zeros(len(kept))))
            if (needed := target - len(members)) <= 0:
                continue
            # A small class mixes with the neighbours that it has; a lone member is repeated.
            count = min(self.neighbours, len(members) - 1)
            nearest = (
                NearestNeighbors(n_neighbors=count)
                .fit(coordinates[members])
                .kneighbors(return_distance=False)
                if count
                else np.zeros((1, 1), int)
            )
            origin = random.integers(len(members), size=needed)
            partner = nearest[origin, random.integers(nearest.shape[1], size=needed)]
            parts.append((members[origin], members[partner], random.random(needed)))
        row, neighbour, mix = (np.concatenate(column) for column in zip(*parts, strict=True))
        return Plan(row, neighbour, mix, np.ones(len(row)))
