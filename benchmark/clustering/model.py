"""All that clustering a survey learns, and so all that applying it to further tiles needs."""

from dataclasses import dataclass

import numpy as np
import xxhash

from benchmark.arrays import Floats, Ints
from benchmark.clustering.grouping import Counts, Weighting, nearest_centre
from benchmark.clustering.objects import DetectionSettings
from benchmark.clustering.vocabulary import Vocabulary, VocabularySettings
from benchmark.data.images import ImageKind

FORMAT_VERSION = 1

# The settings of detection and of the vocabulary, and whether k-means uses Pearson's distance.
PRESETS = {
    "default": (DetectionSettings(), VocabularySettings(), False),
    # In five bands, 58% of the empty sky is above 1 sigma in some band, and would join up into one object.
    "paper": (
        DetectionSettings(threshold=1.0, detect_in="sum"),
        VocabularySettings(linkage="average", assign="node"),
        True,
    ),
}


@dataclass(frozen=True)
class SurveyModel:
    kind: ImageKind
    detection: DetectionSettings
    vocabulary: Vocabulary
    weighting: Weighting
    centres: Floats
    format_version: int = FORMAT_VERSION

    @property
    def name(self) -> str:
        """Tells fits apart: one fit's cluster numbers mean nothing in another."""
        return "m" + xxhash.xxh32_hexdigest(self.centres.tobytes())

    def clusters(self, counts: Counts) -> Ints:
        chunks = (counts[start : start + 4096] for start in range(0, counts.shape[0], 4096))
        return np.concatenate(
            [nearest_centre(self.weighting.vectors(chunk), self.centres) for chunk in chunks]
        )
