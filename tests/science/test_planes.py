import numpy as np
import pandas as pd
import pytest

from benchmark.science.planes import PlaneCells, stellar_locus


@pytest.mark.parametrize("count", [30, 100, 3000])
def test_the_stellar_locus_holds_95_per_cent_of_other_stars(count):
    random, inside = np.random.default_rng(0), []
    for _ in range(20):
        stars, others = (pd.DataFrame(random.normal(size=(n, 2)), columns=["x", "y"]) for n in (count, 2000))
        grid = PlaneCells.over(1.3 * others, "x", "y")
        density, level = stellar_locus(stars, grid)
        inside.append(np.mean(grid.look_up(density, others) >= level))
    assert np.mean(inside) == pytest.approx(0.95, abs=0.025)
