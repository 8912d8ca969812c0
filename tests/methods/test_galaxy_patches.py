import numpy as np
import pytest

from benchmark.data.images import Image, ImageKind
from benchmark.methods.galaxy_patches import GalaxyPatches

STEPS = [GalaxyPatches(), GalaxyPatches(side=8, framed=True, lanes=True)]


def stamp(pixels):
    pixels = np.asarray(pixels, np.float32)
    pixels.flags.writeable = False
    return Image(pixels, ImageKind(tuple("griz"[: len(pixels)]), display=False))


def galaxy(radius, axis_ratio=0.5):
    y, x = np.indices((2, 129, 129))[1:] - 64
    return 500 * np.exp(-np.hypot(x, y / axis_ratio) / radius) + np.random.default_rng(0).normal(size=x.shape)


@pytest.mark.parametrize(("step", "features"), [(STEPS[0], 16), (STEPS[1], 12)])
def test_rows_are_bounded_and_show_the_elongation(step, features):
    rows, flags = step.measure(stamp(galaxy(8)))
    assert 50 < len(rows) <= 400 and rows.shape[1] == features + 2 and not flags
    assert rows[:, -1].mean() / rows[:, -2].mean() == pytest.approx(0.5, abs=0.1)


def test_framing_removes_size_and_units():
    small, large = (STEPS[1].measure(stamp(pixels)).values for pixels in (galaxy(5), 1e-17 * galaxy(8)))
    assert len(small) == pytest.approx(len(large), rel=0.15)
    np.testing.assert_allclose(small[:, :8].mean(axis=0), large[:, :8].mean(axis=0), atol=0.2)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("value", [0, 7, np.nan])
@pytest.mark.parametrize("side", [1, 40])
def test_a_blank_stamp_is_flagged(step, value, side):
    rows, flags = step.measure(stamp(np.full((2, side, side), value)))
    assert len(rows) == 0 and flags == ("no_source",)
