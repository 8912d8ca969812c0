import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats import contingency_tables, multitest

from benchmark.evaluation.paired import holm, mcnemar, paired_bootstrap


@given(st.integers(0, 40), st.integers(0, 40))
def test_mcnemar_equals_statsmodels(wins, losses):
    first, second = np.repeat([[1.0, 0, 1], [0, 1, 1]], [wins, losses, 50], axis=1)
    assert mcnemar(first, second) == pytest.approx(
        contingency_tables.mcnemar([[50, wins], [losses, 0]]).pvalue
    )


@given(st.lists(st.floats(0, 1), min_size=1, max_size=10))
def test_holm_equals_statsmodels(p_values):
    np.testing.assert_allclose(holm(np.array(p_values)), multitest.multipletests(p_values, method="holm")[1])


def test_the_bootstrap_covers_and_averaged_seeds_keep_the_false_alarm_rate():
    random = np.random.default_rng(0)
    covered, alarms = [], []
    for _ in range(600):
        ease = random.uniform(0.5, 1, 400)
        first, second = (random.binomial(3, ease) / 3 for _ in range(2))
        _, low, high = paired_bootstrap(first, random.binomial(1, ease - 0.03))
        covered.append(low <= 0.03 <= high)
        alarms.append(mcnemar(first, second) < 0.05)
    assert 0.925 < np.mean(covered) < 0.975
    assert 0.025 < np.mean(alarms) < 0.075
