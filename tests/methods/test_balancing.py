import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.methods.balancing import STRATEGIES, Balance

sizes = st.lists(st.integers(1, 30), min_size=2, max_size=5)


def plan_for(counts, balance):
    labels = np.repeat(np.arange(len(counts)), counts)
    points = np.random.default_rng(0).normal(size=(len(labels), 2))
    return labels, points, balance.plan(labels, 0, lambda: points)


@pytest.mark.parametrize("strategy", STRATEGIES[1:])
@given(sizes)
def test_every_class_gets_the_same_weight_however_small(strategy, counts):
    labels, _, plan = plan_for(counts, Balance(strategy))
    np.testing.assert_array_equal(labels[plan.row], labels[plan.neighbour])
    for totals in (
        np.bincount(labels, plan.row_weights(len(labels))),
        plan.class_weights(labels, len(counts)) * counts,
    ):
        np.testing.assert_allclose(totals, totals[0])


@pytest.mark.parametrize(("counts", "size"), [((50, 90, 20), 40), ((30, 90, 20), 30)])
def test_the_papers_smote_size(counts, size):
    labels, _, plan = plan_for(counts, Balance("smote", "paper", class_names=("E", "S", "SB")))
    assert np.bincount(labels[plan.row]).tolist() == [size] * 3


def test_smote_mixes_near_neighbours_in_float():
    _, points, plan = plan_for((200, 40), Balance("smote"))
    mixed = plan.mix > 0
    distances = np.linalg.norm(points[plan.row[mixed], None] - points[200:], axis=2)
    assert (np.argsort(np.argsort(distances))[np.arange(160), plan.neighbour[mixed] - 200] <= 5).all()

    pixels = np.random.default_rng(0).choice([100, 110], (240, 1, 2, 2)).astype(np.uint8)
    examples = plan.examples(lambda rows: pixels[rows])
    assert (examples.min(), examples.max()) == (100, 110)
    assert len(np.unique(examples)) > 100
