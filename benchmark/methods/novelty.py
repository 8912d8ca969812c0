"""Flag objects that do not look like the training set, whatever the method would say of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from benchmark.arrays import Floats
from benchmark.data.images import Image
from benchmark.data.measurements import ImageStep, Measurement, Measurements
from benchmark.imaging.detection import central_region
from benchmark.imaging.moments import moment_ellipse
from benchmark.imaging.sky import border_sky

_TRAITS = 3
_TAIL = 0.002  # the share of training galaxies that is ignored at each end of a trait's range
_MARGIN = 0.1  # then the range widens by this share at each end


@dataclass(frozen=True)
class Appearance(ImageStep):
    """The central object's size, peak brightness and cuspiness, as logarithms; or the flag `blank`."""

    @property
    def min_side(self) -> int:
        return 96

    def measure(self, image: Image) -> Measurement:
        sky = border_sky(image.plane)
        plane = np.nan_to_num(image.plane - np.float32(sky.level))
        height, width = plane.shape
        middle = plane[3 * height // 8 : 5 * height // 8 + 1, 3 * width // 8 : 5 * width // 8 + 1]
        peak = float(middle.max())
        region = central_region(plane, max(sky.sigma, peak / 20))
        if not peak > 5 * sky.sigma or region.sum() < 5:
            return Measurement(np.full(_TRAITS, np.nan), ("blank",))
        ellipse = moment_ellipse(plane, region)
        # Pictures are rescaled to any size, so only the share of the frame means something.
        size = ellipse.a / min(height, width) if image.kind.display else ellipse.a
        cuspiness = peak * ellipse.a * ellipse.b / max(plane[region].sum(), peak)
        return Measurement(np.log([size, peak, cuspiness]))


@dataclass(frozen=True)
class Familiar:
    """The range of each trait of `Appearance` among training galaxies."""

    low: list[float]
    high: list[float]

    @classmethod
    def of(cls, appearances: Measurements) -> Self | None:
        traits = appearances.stack()
        traits = traits[np.isfinite(traits).all(axis=1)]
        if not len(traits):
            return None
        low, high = np.quantile(traits, (_TAIL, 1 - _TAIL), axis=0)
        margin = _MARGIN * (high - low)
        return cls((low - margin).tolist(), (high + margin).tolist())

    def excludes(self, traits: Floats) -> bool:
        return bool(np.any(traits < self.low) or np.any(traits > self.high))
