"""One pass over a survey's images, in which each is decoded once for all the steps of all the models."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from benchmark.data.degradation import Degradation, as_if_decoded
from benchmark.data.fingerprints import fingerprint
from benchmark.data.images import MONOCHROME, Image, ImageKind, ImageSource
from benchmark.data.images.files import read_image
from benchmark.data.measurements import ImageStep, Measurement, Measurements
from benchmark.errors import UnreadableImageError, UserError, WrongImageKindError
from benchmark.models.model import Model
from benchmark.models.novelty import Appearance, Outlook
from benchmark.runtime.parallel import map_chunks
from benchmark.runtime.shelf import Record

_SAMPLE_SIZE = 12


@dataclass(frozen=True)
class Request:
    """What one model wants of each image. The first step says whether it shows a galaxy."""

    kind: ImageKind
    needs_colour: bool
    steps: tuple[ImageStep, ...]
    wants_fingerprint: bool

    @classmethod
    def of(cls, model: Model, *further: ImageStep) -> Self | None:
        card = model.card
        if card.kind is None:
            return None
        own = [step for method in model.fits[0].methods() if (step := method.representation.step())]
        if own and all(step.takes_any_image for step in own):
            return cls(card.kind, False, (*own, *further), card.seen is not None)
        first = (Appearance if card.familiar else Outlook)(card.appearance_side)
        return cls(card.kind, model.needs_colour, (first, *own, *further), card.seen is not None)

    def suits(self, kind: ImageKind) -> bool:
        if self.steps[0].takes_any_image:
            return True
        return kind.offers(self.kind) and not (self.needs_colour and kind.bands == MONOCHROME)


class Screened(NamedTuple):
    """One image under one request. It has a measurement for each step, or else a problem."""

    kind: ImageKind | None
    flags: tuple[str, ...]
    measured: list[Measurement]
    problem: str = ""
    fingerprint: bytes = b""


def screen(
    requests: Sequence[Request | None],
    sources: Sequence[ImageSource],
    workers: int,
    degradation: Degradation | None = None,
) -> list[list[Screened]]:
    """Each request's rows; none for a model that reads no images."""
    if not any(requests):
        return [[] for _ in requests]
    chunks = map_chunks(partial(_screen, requests, degradation), sources, "Measuring", workers=workers)
    rows = [row for chunk in chunks for row in chunk]
    return [[found for row in rows if (found := row[number])] for number in range(len(requests))]


def measurements(request: Request, rows: Sequence[Screened]) -> dict[str, Measurements]:
    """What each step, by its `repr`, gave for the usable rows."""
    usable = [row.measured for row in rows if row.measured]
    return {
        repr(step): Measurements([Record(np.asarray(row[n].values), row[n].flags, 0) for row in usable])
        for n, step in enumerate(request.steps)
    }


def check_kind(request: Request, sources: Sequence[ImageSource]) -> None:
    """Refuse input of which a sample holds nothing like the model's training images."""
    found = []
    for row in np.unique(np.linspace(0, len(sources) - 1, _SAMPLE_SIZE).astype(int)).tolist():
        with suppress(UnreadableImageError):
            found.append(read_image(sources[row], min_side=32).kind)
    if found and not any(map(request.suits, found)):
        raise UserError(
            f"This model was trained on {request.kind}, but the input is {found[0]}. "
            "Train on images like these, or, for FITS cubes, name their planes with --band-names."
        )


def _screen(
    requests: Sequence[Request | None], degradation: Degradation | None, sources: Sequence[ImageSource]
) -> list[list[Screened | None]]:
    galaxies = (_Galaxy(source, degradation) for source in sources)
    return [[galaxy.screened(request) if request else None for request in requests] for galaxy in galaxies]


class _Galaxy:
    """A JPEG is decoded at each reduction that some step was trained on, and any other image once."""

    def __init__(self, source: ImageSource, degradation: Degradation | None) -> None:
        self._source, self._degradation = source, degradation
        self._decoded: list[Image] = []
        self._measured: dict[object, Measurement] = {}

    def screened(self, request: Request) -> Screened:
        kind = None
        try:
            kind = (image := self._image(request.steps[0])).kind
            grey = request.needs_colour and kind.bands == MONOCHROME
            measured = [self._measure(request, step) for step in request.steps]
            bits = fingerprint(image).tobytes() if request.wants_fingerprint else b""
            return Screened(kind, ("grey",) * grey, measured, fingerprint=bits)
        except UnreadableImageError as error:
            return Screened(kind, ("unreadable",), [], str(error))
        except WrongImageKindError as error:
            return Screened(kind, ("wrong_kind",), [], f"{self._source} {error}")

    def _measure(self, request: Request, step: ImageStep) -> Measurement:
        key = repr(step), None if step.takes_any_image else request.kind
        if type(step).measure_source is not ImageStep.measure_source:  # it reads the file in its own way
            if self._degradation:
                raise UserError(f"{type(step).__name__} reads its own files, so they cannot be degraded.")
            return step.measure_source(self._source, request.kind)
        if key not in self._measured:
            image = self._image(step) if step.takes_any_image else self._image(step).conformed(request.kind)
            # A user's step may write to the pixels, which the next one reads.
            self._measured[key] = step.measure(replace(image, pixels=image.pixels.copy()))
        return self._measured[key]

    def _image(self, step: ImageStep) -> Image:
        image = next((image for image in self._decoded if image.serves(step.min_side)), None)
        if image is None:
            self._decoded.append(image := self._read(step.min_side))
        return image

    def _read(self, min_side: int | None) -> Image:
        if self._degradation is None:
            return read_image(self._source, min_side)
        if not self._decoded:
            self._decoded.append(self._degradation(read_image(self._source)))
        return as_if_decoded(self._decoded[0], min_side)
