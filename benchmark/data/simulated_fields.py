"""Seeded survey fields of stars, ellipticals and spirals, with the truth about each."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from benchmark.arrays import Floats
from benchmark.data.galaxy_model import draw_galaxy

PIXEL_SCALE = 0.168  # arcsec, as in HSC
_SEEING_SIGMA = 1.6  # pixels
_CLASSES = {"star": ["star"], "elliptical": ["Er", "Ei"], "spiral": ["Sb", "Sc", "Sd", "SBb", "SBc"]}
_CELL = 64


def simulate_field(size: int, n_bands: int, seed: int) -> tuple[Floats, pd.DataFrame]:
    """Pixels (band, y, x) with unit noise, and each object's `x`, `y`, `kind` and `flux`.

    Objects are scattered about the points of a grid, so that most stand alone and the large ones touch.
    """
    random = np.random.default_rng(seed)
    pixels = np.zeros((n_bands, size, size), np.float32)
    rows = []
    for cell in np.ndindex(size // _CELL, size // _CELL):
        top, left = (np.array(cell) * _CELL + random.integers(-12, 13, 2)).clip(0, size - _CELL)
        kind = str(random.choice(list(_CLASSES), p=(0.2, 0.4, 0.4)))
        radius = np.exp(random.uniform(np.log(2.5), np.log(8)))
        flux = 900 * radius * random.lognormal(0, 0.5)
        stamp = pixels[:, top : top + _CELL - 1, left : left + _CELL - 1]
        middle = _CELL // 2 - 1
        if kind == "star":
            stamp[:, middle, middle] += flux * np.exp(random.normal(0.3, 0.3) * np.linspace(-1, 1, n_bands))
        else:
            stamp += flux * draw_galaxy(
                str(random.choice(_CLASSES[kind])), radius, _CELL - 1, n_bands, random
            )
        rows.append((left + middle, top + middle, kind, flux))
    pixels = gaussian_filter(pixels, _SEEING_SIGMA, axes=(1, 2))
    pixels += random.standard_normal(pixels.shape, np.float32)
    return pixels, pd.DataFrame(rows, columns=["x", "y", "kind", "flux"])


def write_simulated_survey(
    folder: Path, *, fields: int = 1, size: int = 1024, bands: Sequence[str] = "grizy", seed: int = 0
) -> pd.DataFrame:
    """Write each field as a cube, side by side on the sky. Returns the truth, with `ra` and `dec`."""
    from astropy.io import fits
    from astropy.wcs import WCS

    folder.mkdir(parents=True, exist_ok=True)
    truths = []
    for number in range(fields):
        pixels, truth = simulate_field(size, len(bands), seed * fields + number)
        wcs = WCS(naxis=2)
        wcs.wcs.ctype, wcs.wcs.crval = ["RA---TAN", "DEC--TAN"], [150.0, 2.0]
        wcs.wcs.cdelt, wcs.wcs.crpix = np.array([-1, 1]) * PIXEL_SCALE / 3600, [-number * size, 0]
        header = wcs.to_header()
        header.update(BANDS=",".join(bands), ORIGIN="simulated by morphbench")
        fits.writeto(folder / f"simulated_{number:03d}.fits", pixels, header, overwrite=True)
        truth["ra"], truth["dec"] = wcs.pixel_to_world_values(truth.pop("x"), truth.pop("y"))
        truths.append(truth)
    return pd.concat(truths, ignore_index=True)
