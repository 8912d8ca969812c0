import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from benchmark.clustering.spectra import Patches


def direct_power(pixels, noise, side, y, x):
    kept = np.where(pixels >= noise[:, None, None], pixels, 0).astype(float) / noise[:, None, None]
    padded = np.pad(kept, ((0, 0), (side // 2, side), (side // 2, side)))
    power = np.abs(np.fft.fft2(padded[:, y : y + side, x : x + side])) ** 2
    k = np.rint(np.fft.fftfreq(side) * side)
    ring = np.hypot(k[:, None], k).astype(int)
    return np.ravel([[band[ring == j].mean() for j in range(side // 2)] for band in power])


@given(st.integers(1, 6), st.integers(4, 35), st.integers(0, 999))
def test_power_equals_a_direct_fft_for_any_bands_side_and_order(bands, side, seed):
    random = np.random.default_rng(seed)
    pixels = random.lognormal(0, 2, (bands, 30, 50)).astype(np.float32)
    pixels[random.random(pixels.shape) < 0.02] = np.nan
    pixels.flags.writeable = False
    noise = random.uniform(0.2, 1, bands).astype(np.float32)
    y, x = np.divmod(np.r_[np.arange(40, 65), random.integers(1500, size=10), 1499], 50)
    expected = [direct_power(pixels, noise, side, *position) for position in zip(y, x, strict=True)]
    np.testing.assert_allclose(Patches(pixels, noise, side).power(y, x), expected, rtol=2e-4)


def test_features_ignore_quarter_turns_and_mirrors():
    pixels = np.random.default_rng(0).lognormal(size=(2, 16, 16)).astype(np.float32)
    middle, noise = np.array([8]), np.ones(2)
    original = Patches(pixels, noise, 16).features(middle, middle)
    for moved in (np.rot90(pixels, axes=(1, 2)), pixels[:, ::-1]):
        np.testing.assert_allclose(Patches(moved, noise, 16).features(middle, middle), original, atol=1e-4)


def test_an_empty_patch_has_the_power_of_one_pixel_at_the_noise_level():
    features = Patches(np.zeros((2, 9, 9)), np.array([2.0, 3.0]), 4).features(np.array([4]), np.array([4]))
    np.testing.assert_allclose(np.exp(features), [[4, 4, 9, 9]], rtol=1e-6)
