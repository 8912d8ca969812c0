from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from astropy.cosmology import FlatLambdaCDM
from scipy.integrate import quad

SCHECHTER = {"elliptical": (2e-3, 10.9, -0.4), "spiral": (2.5e-3, 10.6, -1.1)}  # density, knee, slope


def schechter(log_mass, label):
    """Galaxies per Mpc^3 and dex."""
    density, knee, slope = SCHECHTER[label]
    ratio = 10 ** (log_mass - knee)
    return np.log(10) * density * ratio ** (1 + slope) * np.exp(-ratio)


def true_phi(log_mass, label):
    return quad(schechter, log_mass - 0.1, log_mass + 0.1, args=(label,))[0] / 0.2


@pytest.fixture(scope="session")
def survey():
    """A simulated flux-limited survey of a uniform universe, with another limit for each class."""
    random, cosmology, area = np.random.default_rng(0), FlatLambdaCDM(70, 0.3), 10.0
    limits = {"elliptical": 20.0, "spiral": 21.0}
    redshifts, masses = np.linspace(0.02, 0.6, 3000), np.linspace(9, 12.5, 3501)
    volumes = cosmology.comoving_volume(redshifts).value * area / 41252.96
    parts = []
    for label, red in (("elliptical", 1), ("spiral", 0)):
        density = np.cumsum(schechter(masses, label)) * 0.001
        n = random.poisson(density[-1] * np.ptp(volumes))
        z = np.interp(random.uniform(volumes[0], volumes[-1], n), volumes, redshifts)
        mass = np.interp(random.uniform(0, density[-1], n), density, masses)
        absolute = 4.6 - 2.5 * (mass - 0.3 * red - random.normal(0.1, 0.1, n))
        magnitude = absolute + np.interp(z, redshifts, cosmology.distmod(redshifts).value)
        part = {"label": label, "redshift": z, "log_mass": mass, "magnitude": magnitude}
        part["log_sfr"] = 0.8 * (mass - 10) - 2 * red + random.normal(0, 0.3, n)
        part["colour"] = random.normal(0.6 + 0.4 * red, 0.12, n)
        part["colour2"] = 0.4 * part["colour"] + random.normal(0, 0.04, n)
        parts.append(pd.DataFrame(part).assign(headroom=limits[label] - magnitude))
    galaxies = pd.concat(parts, ignore_index=True).query("headroom >= 0")
    return SimpleNamespace(galaxies=galaxies, area=area, limits=limits, true_phi=true_phi)
