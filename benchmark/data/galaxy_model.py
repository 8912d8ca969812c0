"""Draw a noiseless galaxy of a given Galaxy Zoo 2 class."""

import numpy as np

from benchmark.arrays import Floats

_AXIS_RATIO = {"Er": (0.8, 1.0), "Ei": (0.5, 0.82), "Ec": (0.3, 0.52), "Ser": (0.14, 0.3)}
_BULGE_SHARE = {"a": (0.4, 0.65), "b": (0.18, 0.45), "c": (0.05, 0.2), "d": (0.0, 0.06), "r": (0.1, 0.5)}
_PITCH_DEGREES = {"a": 11, "b": 16, "c": 23, "d": 30, "r": 20}


def draw_galaxy(
    gz2_class: str, radius: float, size: int, n_bands: int, random: np.random.Generator
) -> Floats:
    """Pixels (band, y, x), bluest first, whose mean over the bands sums to 1.

    `gz2_class` is Er, Ei, Ec, Ser, or S or SB with a to d; `radius` is the half-light major axis in pixels.
    """
    axis_ratio = random.uniform(*_AXIS_RATIO.get(gz2_class, (0.45, 1.0)))
    angle = random.uniform(0, np.pi)
    y, x = (np.indices((size, size)) - (size - 1) / 2 + random.uniform(-0.5, 0.5, (2, 1, 1))) / radius
    major, minor = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    core = 0.3 / radius  # stands in for averaging a cusp over its pixel

    # Each component is (light, share of the flux, redness); the classes' colours overlap.
    old = random.normal(0.45, 0.1)
    if gz2_class.startswith("E"):
        light = sersic_light(np.hypot(np.hypot(major, minor / axis_ratio), core), random.uniform(2, 5))
        components = [(light, 1.0, old)]
    else:
        bulge_share = random.uniform(*_BULGE_SHARE[gz2_class[-1]])
        bulge_radius = np.hypot(np.hypot(major, minor / (0.5 + axis_ratio / 2)), core) / 0.3
        components = [(sersic_light(bulge_radius, random.uniform(1.5, 3.5)), bulge_share, old)]
        components += _disc(gz2_class, major, minor / axis_ratio, 1 - bulge_share, old, random)

    wavelength = np.linspace(-1, 1, n_bands)[:, None, None] if n_bands > 1 else np.zeros((1, 1, 1))
    pixels = sum(share * light / light.sum() * np.exp(red * wavelength) for light, share, red in components)
    return np.asarray(pixels * n_bands / np.sum(pixels), np.float32)


def _disc(
    gz2_class: str, u: Floats, v: Floats, share: float, old: float, random: np.random.Generator
) -> list[tuple[Floats, float, float]]:
    """A disc, its arms with their knots of young stars, and a bar, in the galaxy's own plane (u, v)."""
    radius, azimuth = np.hypot(u, v), np.arctan2(v, u) + random.uniform(0, 2 * np.pi)
    barred = gz2_class.startswith("SB")
    start = random.uniform(0.5, 1.0) if barred else 0.3  # the arms leave from the ends of a bar
    pitch = np.radians(_PITCH_DEGREES[gz2_class[-1]] * random.uniform(0.7, 1.3)) * random.choice((-1, 1))
    arm_count = 2 if barred else random.choice((2, 2, 3, 4))
    phase = arm_count * (azimuth - np.log(np.maximum(radius, start) / start) / np.tan(pitch))
    disc = sersic_light(radius / 1.2, 1)
    knots = 1 + 30 * (random.random(radius.shape) < 0.02)
    arms = disc * knots * (1 + np.cos(phase)) ** 2 / (1 + np.exp(-8 * (radius - start)))

    arm_share = random.uniform(0.1, 0.6) * share
    young = old - random.uniform(0.05, 0.5)
    parts = [(disc, 1 - arm_share, young), (arms, arm_share, young - 0.25)]
    if barred:
        along, across = radius * np.cos(azimuth) / start, radius * np.sin(azimuth) / (0.25 * start)
        parts.append((np.exp(-(along**4) - across**2) + 1e-12, random.uniform(0.08, 0.35), old))
    return [(light, share * part, red) for light, part, red in parts]


def sersic_light(radius: Floats, index: float) -> Floats:
    """The brightness at `radius`, in half-light radii, as a share of the centre's."""
    light: Floats = np.exp(-(2 * index - 1 / 3) * radius ** (1 / index))
    return light
