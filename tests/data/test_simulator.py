import numpy as np

from benchmark.data.galaxy_model import draw_galaxy
from benchmark.data.simulator import observe


def test_a_seed_gives_the_same_galaxy():
    first, again, other = (observe("SBb", 64, np.random.default_rng(seed))[0] for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_ellipticals_are_redder_and_more_concentrated_than_late_spirals():
    def traits(label):
        drawn = np.mean(
            [draw_galaxy(label, 8, 65, 3, np.random.default_rng(seed)) for seed in range(10)], axis=0
        )
        assert abs(drawn.sum() - 3) < 1e-3
        return np.array([drawn[2].sum() / drawn[0].sum(), drawn[1, 31:34, 31:34].sum()])

    assert (traits("Er") > traits("Sd")).all()


def test_the_catalogue_spans_the_k_cuts(galaxies):
    np.testing.assert_allclose(galaxies["K"], (2 * galaxies["petro_r50"] / galaxies["seeing"]) ** 2)
    assert galaxies["K"].min() < 5 < 20 < galaxies["K"].max()
