"""Turn linear flux into values fit to look at."""

import numpy as np

from benchmark.arrays import Array, Floats


def asinh_stretch(flux: Floats, softening: float, white: float) -> Floats:
    """Stretch sky-subtracted bands (band, y, x) by their mean, which keeps colours (Lupton et al. 2004).

    The result is linear below `softening`, logarithmic above it, and 1 at `white`.
    """
    intensity = np.maximum(np.abs(flux.mean(axis=0)), 1e-6 * softening)
    stretched: Floats = flux * (
        np.arcsinh(intensity / softening) / (intensity * np.arcsinh(white / softening))
    )
    return stretched


def to_rgb(stretched: Floats) -> Array:
    """Bands (bluest first) with values from 0 to 1, as an 8-bit (y, x, RGB) picture."""
    bands = len(stretched)
    colours = np.nan_to_num(stretched[[min(2, bands - 1), min(1, bands - 1), 0]])
    colours = colours / np.maximum(colours.max(axis=0), 1)  # bright cores keep their hue
    picture: Array = np.rint(255 * colours.clip(0, 1)).astype(np.uint8).transpose(1, 2, 0)
    return picture
