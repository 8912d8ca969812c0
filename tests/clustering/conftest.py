import numpy as np
import pytest


@pytest.fixture(scope="session")
def curved_cloud():
    """Points near a curved surface of few dimensions, as patch features are."""

    def make(count, features, seed=0):
        shape, random = np.random.default_rng(0), np.random.default_rng(seed)
        bent = np.tanh(random.normal(size=(count, 4)) @ shape.normal(size=(4, features)) / 2)
        return (bent + random.normal(0, 0.03, bent.shape)).astype(np.float32)

    return make
