"""A model folder: a run's fitted methods, one for each fold, with their card and their probe."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from benchmark.errors import UserError, describe
from benchmark.methods.method import Predictor
from benchmark.models.archive import read_parts, write_parts
from benchmark.models.card import FORMAT_VERSION, ModelCard, card_values
from benchmark.models.likeness import Likeness
from benchmark.models.probe import Probe
from benchmark.runtime.code_hashes import uncounted
from benchmark.runtime.digests import digest

log = logging.getLogger(__name__)

_PROBE_NAME = "probe.npz"


@dataclass(frozen=True)
class Model:
    card: ModelCard
    fits: list[Predictor]
    key: str  # tells this model's results from any other's

    @property
    def needs_colour(self) -> bool:
        return len(self.fits[0].bands_) > 1

    @classmethod
    def read(cls, folder: Path, fold: int | None = None) -> Self:
        """Every fold's fit, or only that of `fold`."""
        current = in_current_format(folder)
        card = ModelCard.read(current)
        if fold is not None and not 0 <= fold < card.folds:
            raise UserError(f"This model has no fold {fold}. Choose from 0 to {card.folds - 1}.")
        folds = range(card.folds) if fold is None else [fold]
        fits = [read_parts(current / f"fold-{number}.npz") for number in folds]
        if card.probed and not read_parts(current / _PROBE_NAME).holds(card.kind, fits, folds):
            raise UserError(
                f"{folder} no longer gives the answers that it stored for simulated galaxies, so its "
                "preprocessing has changed. Install the versions in its model.json, or repeat the run."
            )
        return cls(card, fits, digest(card, fold))


def write_model(
    folder: Path,
    card: ModelCard,
    fits: Sequence[Predictor],
    likeness: Callable[[Predictor], Likeness | None] | None = None,
) -> None:
    """If the card asks for a probe, the fits answer one. `likeness` gets the first fit as it is stored."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, fit in enumerate(fits):
        write_parts(folder / f"fold-{number}.npz", fit)
    if likeness:
        try:
            card = replace(card, likeness=likeness(read_parts(folder / "fold-0.npz", is_own=True)))
        except Exception as error:  # a user's features may be of any kind, and the fit is still good
            log.warning("This model cannot flag galaxies that are unlike its own (%s).", describe(error))
    if probe := card.probed and _probe(card, fits):
        write_parts(folder / _PROBE_NAME, probe)
    replace(card, probed=bool(probe)).write(folder)


@uncounted  # what it leads to is hashed once it is read, and following the migration would import torch
def in_current_format(folder: Path) -> Path:
    """The folder, or a migrated copy of it in the cache."""
    if card_values(folder)["format_version"] == FORMAT_VERSION:
        return folder
    from benchmark.models.format_1 import migrated

    return migrated(folder, write_model)


def _probe(card: ModelCard, fits: Sequence[Predictor]) -> Probe | None:
    try:
        probe = Probe.of(card, fits)
        return probe if probe.holds(card.kind, fits, range(len(fits))) else None
    except Exception as error:  # a user's step may suit only its own images, and the fit is still good
        log.warning("The model gets no probe, as it fails on simulated galaxies (%s).", describe(error))
        return None
