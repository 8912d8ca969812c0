"""Physically named measurements of a galaxy's shape, light profile, bar, arms and small-scale structure."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from benchmark.arrays import Floats
from benchmark.imaging.detection import grow_region, smooth
from benchmark.imaging.moments import moment_ellipse
from benchmark.morphometry.classic import gini, m20
from benchmark.morphometry.cleaning import elliptical_radii
from benchmark.morphometry.galaxy import Galaxy
from benchmark.morphometry.polar import ZONES, PolarGrid

Named = Iterator[tuple[str, float]]

_ISOPHOTES = (0.15, 0.3, 0.45, 0.6, 0.75, 0.9)
_PROFILE_RADII = (0.0, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.2, 1.5)
_SCALES = {"fine": 0.03, "medium": 0.06, "coarse": 0.12}  # Gaussian sigmas, in units of the galaxy's radius
_MODES = (1, 2, 3, 4)


def structure(galaxy: Galaxy) -> dict[str, float]:
    """Brightness is taken as asinh(flux / noise): in magnitudes where it is high, and linear in the sky."""
    brightness = np.arcsinh(galaxy.clean)
    grid = PolarGrid.on(galaxy)
    polar, circular = grid.sample(brightness), PolarGrid.on(galaxy, circular=True).sample(brightness)
    return {
        **dict(_light(galaxy, grid.radius)),
        **dict(_profile(polar, grid)),
        **dict(_isophotes(galaxy, brightness, grid.radius)),
        **dict(_fourier_modes(polar, grid)),
        **dict(_bar(circular, grid)),
        **dict(_symmetric_shapes(circular)),
        **dict(_residuals(brightness, galaxy, grid)),
    }


def _light(galaxy: Galaxy, radius: float) -> Named:
    r20, r50, r90 = (galaxy.growth.radius_holding(share, 1.5 * radius) for share in (0.2, 0.5, 0.9))
    inside = elliptical_radii(galaxy.clean.shape, galaxy.ellipse) < radius
    y, x = galaxy.centre
    yield "log_radius", np.log10(radius)
    yield "log_axis_ratio", np.log(galaxy.ellipse.b / galaxy.ellipse.a)
    yield "log_r90_over_r50", np.log10(r90 / r50)
    yield "log_r50_over_r20", np.log10(r50 / r20)
    yield "half_light_share_of_radius", r50 / radius
    yield "nucleus_offset", np.sqrt(np.hypot(x - galaxy.ellipse.x, y - galaxy.ellipse.y) / radius)
    yield "petrosian_gini", gini(galaxy.clean[inside])
    yield "petrosian_M20", m20(galaxy.clean, inside)


def _profile(polar: Floats, grid: PolarGrid) -> Named:
    profile = polar.mean(axis=1)
    levels = np.interp(_PROFILE_RADII, grid.radii, profile)
    yield "central_brightness", levels[0]
    yield "brightness_at_radius", float(np.interp(1, grid.radii, profile))
    for radius, slope in zip(_PROFILE_RADII[1:], -np.diff(levels) / np.diff(_PROFILE_RADII), strict=True):
        yield f"profile_slope_to_{radius}", slope


def _isophotes(galaxy: Galaxy, brightness: Floats, radius: float) -> Named:
    """The shapes of the regions above shares of the central brightness: bulge, bar and disc in turn."""
    smoothed = smooth(brightness)
    for share in _ISOPHOTES:
        level = share * smoothed[galaxy.centre]
        region = grow_region(smoothed > level, *galaxy.centre)
        # Soft edges keep a small region's shape from following the pixel grid.
        weights = np.minimum(smoothed - level, np.float32(0.1) * smoothed[galaxy.centre])
        own = moment_ellipse(weights, region)
        y, x = np.nonzero(region)
        turned = (x - own.x + 1j * (y - own.y)) * np.exp(-1j * own.theta)
        round_ = turned.real / own.a + 1j * turned.imag / own.b
        power = np.sum(weights[region] * np.abs(round_) ** 4) + 1e-9
        name = f"isophote_{share:.0%}"
        yield f"{name}_log_axis_ratio", np.log(own.b / own.a)
        yield f"{name}_size", own.a / radius
        yield f"{name}_twist", abs(np.sin(own.theta - galaxy.ellipse.theta)) * (1 - own.b / own.a)
        yield f"{name}_disciness", np.sum(weights[region] * (round_**4).real) / power
        yield f"{name}_offset", np.sqrt(np.hypot(own.x - galaxy.centre[1], own.y - galaxy.centre[0]) / own.a)


def _symmetric_shapes(circular: Floats) -> Named:
    """The isophotes of the light that has a match across the nucleus, which a blended neighbour has not."""
    symmetric = np.minimum(circular, _opposite(circular)) / max(circular[0, 0], 1e-3)
    for share in _ISOPHOTES[:-1]:
        extent = np.log(((symmetric - share) / 0.1 + 0.5).clip(0, 1).sum(axis=0) + 0.1)
        modes = np.fft.rfft(extent) / extent.size
        yield f"symmetric_{share:.0%}_elongation", float(abs(modes[2]))
        yield f"symmetric_{share:.0%}_roughness", _log(np.abs(modes[4::2]).mean())


def _fourier_modes(polar: Floats, grid: PolarGrid) -> Named:
    """Azimuthal modes in the plane of the disc. An arm is a mode whose phase turns steadily with radius."""
    modes = np.fft.rfft(polar) / polar.shape[1]
    for zone in ZONES:
        rings = modes[grid.zone(zone)]
        for order in _MODES:
            yield f"{zone}_mode_{order}", _log(np.abs(rings[:, order]).mean())
        yield f"{zone}_high_modes", _log(np.sqrt(np.mean(np.abs(rings[:, 5:13]) ** 2)))
    disc = modes[(grid.radii > 0.2) & (grid.radii < 1.3)]
    winding = disc[2:] * disc[:-2].conj()
    for order in _MODES:
        yield f"arm_winding_{order}", _log(np.sqrt(abs(winding[:, order].imag.mean())))
    yield "arm_winding_all", _log(np.sqrt(abs(winding[:, 1:9].imag.sum(axis=1).mean())))
    yield "arm_coherence", abs(winding[:, 2:7].imag.sum()) / (np.abs(winding[:, 2:7]).sum() + 1e-9)
    yield "arm_phase_step", abs(np.angle(winding[:, 2].sum()))

    # A bar is an m = 2 mode of constant phase, with a matching m = 4, that ends inside the disc.
    inner = modes[(grid.radii > 0.1) & (grid.radii < 0.8)]
    two, four = inner[:, 2], inner[:, 4]
    yield "bar_strength", _log(np.abs(two).max())
    yield "bar_phase_constancy", abs(two.sum()) / (np.abs(two).sum() + 1e-9)
    yield "bar_narrowness", float(np.cbrt(np.mean((four * two.conj() ** 2).real / (np.abs(two) + 1e-9))))
    yield "bar_radius", float(np.abs(two).argmax() / len(two))


def _bar(polar: Floats, grid: PolarGrid) -> Named:
    """On the sky, a bar is an elongation that peaks inside the disc, and turns where it ends."""
    modes = np.fft.rfft(polar) / polar.shape[1]
    two, four = modes[:, 2], modes[:, 4]
    ridge = (four * two.conj() ** 2).real / (np.abs(two) ** 2 + 1e-9)
    for zone in ZONES:
        rings = grid.zone(zone)
        yield f"{zone}_elongation", float(np.sqrt(np.abs(two[rings]).mean()))
        yield f"{zone}_ridge", float(np.arcsinh(ridge[rings].mean() / 0.02))
    inner, outer = two[grid.zone("inner")].mean(), two[grid.zone("outer")].mean()
    yield "bar_misalignment", float(np.sqrt(abs(inner) * (1 - np.cos(np.angle(inner * outer.conj())))))


def _residuals(brightness: Floats, galaxy: Galaxy, grid: PolarGrid) -> Named:
    """Band-passed structure that the mean profile leaves: knots and arms above it, dust lanes below."""
    blurred = brightness
    for scale, sigma in _SCALES.items():
        finer, blurred = (
            blurred,
            ndimage.gaussian_filter(brightness, max(sigma * grid.radius, 0.5), truncate=3),
        )
        detail = grid.sample(finer - blurred)
        yield f"{scale}_nucleus", float(np.arcsinh(detail[0].mean() / 0.02))
        detail -= detail.mean(axis=1, keepdims=True)
        opposite = _opposite(detail)
        typical = np.median(np.abs(detail - np.median(detail, axis=1, keepdims=True)), axis=1)
        matched = np.where(detail * opposite > 0, np.minimum(np.abs(detail), np.abs(opposite)), 0)
        for zone in ZONES:
            rings = grid.zone(zone)
            yield f"{zone}_{scale}_residual", _log(np.abs(detail[rings]).mean())
            yield f"{zone}_{scale}_asymmetry", _log(np.abs(detail[rings] - opposite[rings]).mean())
            yield f"{zone}_{scale}_median_residual", _log(typical[rings].mean())
            yield f"{zone}_{scale}_symmetric_residual", _log(matched[rings].mean())
        disc = detail[grid.radii < 1]
        yield f"{scale}_skewness", float(np.arcsinh(np.mean(disc**3) / (disc.std() ** 3 + 1e-12)))


def _opposite(polar: Floats) -> Floats:
    return np.roll(polar, polar.shape[1] // 2, axis=1)


def _log(amplitude: float) -> float:
    return float(np.log10(amplitude + 1e-3))
