"""Representations made of physically named measurements: `morphometry_plus` and `colour_only`."""

from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise

import numpy as np

from benchmark.data.catalogue import METRICS, Catalogue
from benchmark.data.images import Image
from benchmark.data.measurements import ImageStep, Measurement
from benchmark.errors import DeclinedError
from benchmark.methods.base import Representation
from benchmark.morphometry.colour import colours
from benchmark.morphometry.cymorph import five_metrics
from benchmark.morphometry.extras import extra_columns, model_galaxy
from benchmark.morphometry.flags import UnmeasurableError
from benchmark.morphometry.preparation import find_galaxy, linear_picture, stacked_bands
from benchmark.morphometry.settings import Settings
from benchmark.morphometry.structure import structure


@dataclass(frozen=True)
class PhysicalStep(ImageStep):
    """The values of `names`, from among the five metrics, the structure and the colours."""

    settings: Settings
    names: tuple[str, ...]

    @property
    def min_side(self) -> int:
        return self.settings.picture_side

    def measure(self, image: Image) -> Measurement:
        try:
            galaxy = find_galaxy(stacked_bands(image), self.settings)
        except UnmeasurableError as error:
            return Measurement(np.full(len(self.names), np.nan), error.quality.names)
        planes = linear_picture(image.pixels, self.settings) if image.kind.display else image.pixels
        values = colours(galaxy, planes, image.kind.bands)
        if set(self.names) <= set(values):
            quality = galaxy.quality()
        else:
            metrics, quality = five_metrics(galaxy, self.settings)
            values |= metrics | structure(galaxy)
        return Measurement(np.array([values[name] for name in self.names]), quality.names)


@dataclass
class MorphometryPlus(Representation):
    """CyMorph's five, shape, profile, bar, arms and residuals in the stacked bands, and their colours.

    `bands` is filled in from the data.
    """

    settings: Settings = field(default_factory=Settings)
    bands: tuple[str, ...] = ()

    def step(self) -> ImageStep:
        return PhysicalStep(self.settings, self.feature_names())

    def for_data(self, galaxies: Catalogue) -> Representation:
        super().for_data(galaxies)
        assert galaxies.kind is not None
        return replace(self, bands=galaxies.kind.bands)

    def feature_names(self) -> tuple[str, ...]:
        return (*METRICS, *extra_columns(["structure"]), *_colour_names(self.bands))


@dataclass
class ColourOnly(MorphometryPlus):
    """The whole galaxy's colour between each pair of neighbouring bands, and nothing of its form."""

    def for_data(self, galaxies: Catalogue) -> Representation:
        if galaxies.kind and len(galaxies.kind.bands) < 2:
            raise DeclinedError("it needs two bands or more, and the images have one")
        return super().for_data(galaxies)

    def feature_names(self) -> tuple[str, ...]:
        return tuple(f"{blue}-{red}" for blue, red in pairwise(self.bands))


@cache
def _colour_names(bands: tuple[str, ...]) -> tuple[str, ...]:
    galaxy = model_galaxy()
    return tuple(colours(galaxy, np.broadcast_to(galaxy.clean, (len(bands), *galaxy.clean.shape)), bands))
