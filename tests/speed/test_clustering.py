import numpy as np

from benchmark.clustering.spectra import Patches
from benchmark.speed.clustering import _rfft2_power


def test_the_baseline_computes_the_same_spectra():
    pixels = 1 + np.random.default_rng(0).lognormal(size=(5, 40, 40)).astype(np.float32)
    y, x = np.indices((20, 20)).reshape(2, -1) + 8
    np.testing.assert_allclose(
        _rfft2_power(pixels, y, x, 16), Patches(pixels, np.ones(5), 16).power(y, x), rtol=1e-3
    )
