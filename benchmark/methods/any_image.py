"""The representation that takes any image: a picture or flux, in any bands, at any scale and stretch."""

from dataclasses import dataclass

import numpy as np

from benchmark.arrays import Array, Floats
from benchmark.data.images import Image
from benchmark.data.images.bands import bluest_first
from benchmark.data.measurements import Measurement
from benchmark.imaging.framing import resample
from benchmark.imaging.stars import flags_of
from benchmark.imaging.subject import RESOLVED, WORKING_SIDE, Subject, find_subject
from benchmark.methods.pixels import Pixels

# Levels among a view's bytes. They leave room for the noise below, and for the reddest band above.
_SKY, _PEAK = 15.0, 205.0


@dataclass(frozen=True)
class AnyImage(Pixels):
    """A view in three colours, with the sky and the galaxy's peak at fixed levels."""

    takes_any_image = True

    @property
    def min_side(self) -> int:
        return max(WORKING_SIDE, 3 * self.size // 2)

    def measure(self, image: Image) -> Measurement:
        subject = subject_of(image)
        gaps = ("bad_pixels",) * bool(np.isnan(image.pixels.sum()))
        return Measurement(self.view(subject), flags_of(subject) + gaps)

    def view(self, subject: Subject | None, zoom: float = 1.0) -> Array:
        if subject is None:
            return np.full((3, self.size, self.size), _SKY, np.uint8)
        picture, galaxy = subject.light, subject.ellipse
        reach = self.radii * galaxy.a if self.radii else min(picture.shape[1:]) / 2
        frame = galaxy.x, galaxy.y, galaxy.theta, reach / zoom
        view = resample(picture, *frame, float(self.fovea), self.size, _SKY, _PEAK)
        return view if len(view) == 3 else view.repeat(3, axis=0)


def subject_of(image: Image, resolved: float = RESOLVED) -> Subject | None:
    whole = image.whole
    return find_subject(
        _colours(image), image.display, image.reduction, whole and (lambda: _colours(whole())), resolved
    )


def _colours(image: Image) -> Floats:
    """One plane or three, bluest first. More bands are averaged in three groups."""
    bands = image.kind.bands
    if len(bands) == 1 or (len(bands) == 3 and image.display):
        return image.pixels
    order = np.array([bands.index(band) for band in bluest_first(bands)])
    groups = [order[:1], order, order[1:]] if len(bands) == 2 else np.array_split(order, 3)
    # A band that was not observed must not blank its group.
    lit = np.asarray(np.isfinite(image.pixels).any(axis=(1, 2)))
    return np.stack(
        [image.pixels[group[lit[group]] if lit[group].any() else group].mean(axis=0) for group in groups]
    )
