"""Stars, and the small galaxies that are most like them, as many telescopes and programs would show them."""

import numpy as np
from scipy.signal import fftconvolve

from benchmark.arrays import Floats
from benchmark.data.galaxy_model import draw_galaxy, sersic_light
from benchmark.data.images import Image
from benchmark.data.other_surveys import flux_image, log_uniform, saved_and_read
from benchmark.imaging.stretch import asinh_stretch

_GALAXIES = ("Er", "Er", "Er", "Ei", "Ei", "Sa", "Sb", "Sc")


def observe_source(is_star: bool, random: np.random.Generator) -> Image:
    """One source on a sky with unit noise. A galaxy is at least as wide as the seeing disc."""
    enlarged = is_star and random.random() < 0.1
    fwhm = log_uniform(random, 6, 18) if enlarged else log_uniform(random, 1.8, 7)
    is_flux = random.random() < 0.4
    radius = 0 if is_star else fwhm * log_uniform(random, 0.8 if is_flux else 0.55, 3)
    side = int(np.clip(random.uniform(10, 24) * max(fwhm, radius), 33, 160)) | 1
    psf = _point_spread(fwhm, side, random)
    light = psf
    if not is_star:
        light = fftconvolve(_galaxy(radius, side, random), psf, "same")
    peak = log_uniform(random, 6, 20_000 if is_star else 1500)
    light = light * (peak / light.max())
    for _ in range(random.poisson(1)):
        if np.hypot(*(shift := random.integers(-side // 2, side // 2, 2))) > 3 * fwhm + radius:
            light = light + np.roll(psf, tuple(shift), (0, 1)) / psf.max() * log_uniform(random, 3, 300)
    colours = np.exp(random.normal(0.2, 0.3) * np.arange(-1, 2)) if random.random() < 0.6 else np.ones(1)
    flux = colours[:, None, None] * light
    flux += np.sqrt(1 + flux.clip(0) / log_uniform(random, 5, 200)) * random.standard_normal(flux.shape)
    if is_flux:
        return flux_image(np.minimum(flux, log_uniform(random, 2000, 50_000)))
    return saved_and_read(_stretched(flux, peak, 0.35 if is_star else 0.1, random), random)


def _galaxy(radius: float, side: int, random: np.random.Generator) -> Floats:
    """Half are plain, nearly round discs, which are the most like a star."""
    if random.random() < 0.5:
        return np.asarray(draw_galaxy(str(random.choice(_GALAXIES)), radius, side, 1, random)[0])
    y, x = np.indices((side, side)) - side // 2
    index = random.uniform(0.8, 2)
    return sersic_light(np.hypot(x, y / random.uniform(0.8, 1)) / radius, index)


def _point_spread(fwhm: float, side: int, random: np.random.Generator) -> Floats:
    """Moffat's profile, from broad wings to a Gaussian, a little oval and at times with spikes."""
    y, x = np.indices((side, side)) - side // 2 + random.uniform(-0.5, 0.5, (2, 1, 1))
    angle, power = (
        random.uniform(0, np.pi),
        2 + log_uniform(random, 0.3, 10 if random.random() < 0.7 else 200),
    )
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    squares = (along**2 + (across / (1 - abs(random.normal(0, 0.08)))) ** 2) / (fwhm / 2) ** 2
    light = (1 + squares * (2 ** (1 / power) - 1)) ** -power
    if random.random() < 0.5:
        light += log_uniform(random, 1e-4, 5e-3) * (1 + squares / 9) ** -1.5  # scattered light
    if random.random() < 0.15:
        spikes = np.exp(-((2 * along / fwhm) ** 2)) + np.exp(-((2 * across / fwhm) ** 2))
        light += log_uniform(random, 2e-3, 0.05) * spikes / (1 + squares / 9)
    return np.asarray(light / light.sum())


def _stretched(flux: Floats, peak: float, share_plain: float, random: np.random.Generator) -> Floats:
    if random.random() < share_plain:  # scaled to its own peak
        return np.asarray(
            (flux.clip(0) / flux.max()) ** min(random.uniform(0.5, 1.3), 1) * random.uniform(0.4, 1.5)
        )
    softening = log_uniform(random, 2, 20)
    white = max(min(log_uniform(random, 50, 3000), 5 * peak), 3 * softening)
    return asinh_stretch(flux, softening, white) + random.uniform(0, 0.12)
