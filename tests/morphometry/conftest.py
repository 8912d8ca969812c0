import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def golden(real_data):
    """A function that yields each stamp's arrays with its row of a table of reference values."""
    folder = real_data / "golden"

    def stamps(table):
        for name, row in pd.read_csv(folder / f"{table}.csv", index_col="name").iterrows():
            with np.load(folder / f"{name}.npz") as arrays:
                yield name, dict(arrays), row

    return stamps


@pytest.fixture(scope="session")
def spiral():
    """A function that draws a noisy, lopsided two-armed disc on a sky of 100 with noise 1."""

    def draw(seed=0, shape=(65, 65), scale=4.0, arms=0.5, peak=150.0):
        random = np.random.default_rng(seed)
        y, x = np.indices(shape) - (np.array(shape)[:, None, None] - 1) / 2
        place = (x - 0.3 + 1j * (y + 0.2)) * np.exp(1j * random.uniform(0, np.pi))
        place = place.real + 1.3j * place.imag
        radius, angle = np.abs(place), np.angle(place)
        pattern = arms * np.tanh(radius / 6) ** 2 * np.cos(2 * angle - 4 * np.log(radius + 1))
        light = peak * np.exp(-radius / scale) * (1 + pattern + 0.1 * arms * np.cos(angle))
        return (100 + light + random.normal(size=shape)).astype(np.float32)

    return draw
