import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.metrics import roc_auc_score

from benchmark.evaluation.separation import ghs, separation_auc


def test_ghs_matches_pyghs(real_data):
    with np.load(real_data / "golden" / "ghs_samples.npz") as samples:
        for case in pd.read_csv(real_data / "golden" / "ghs.csv").itertuples():
            assert ghs(samples[f"{case.case}__a"], samples[f"{case.case}__b"]) == approx(case.ghs, abs=1e-7)


@given(st.integers(0, 1000), st.floats(-3, 3))
def test_both_scores_are_symmetric_and_ignore_missing_values(seed, shift):
    a, b = np.random.default_rng(seed).normal([[0], [shift]], size=(2, 50)).round(1)
    auc = roc_auc_score(np.repeat([0, 1], 50), [*a, *b])
    assert 0 <= ghs(a, b) == ghs([*b, np.nan], a) <= 1
    assert separation_auc([*a, np.nan], b) == approx(max(auc, 1 - auc))


def test_the_ends_of_the_scale():
    assert (ghs([1, 2], [1, 2]), ghs([5, 5], [5]), ghs([1, 2], [30, 31])) == (0, 0, 1)
    assert np.isnan(ghs([np.nan], [1])) and np.isnan(separation_auc([], [1]))


def test_trimming_disarms_an_outlier():
    a, b = np.random.default_rng(0).normal([[0], [3]], size=(2, 500))
    assert ghs(a, [*b, 1e4]) < 0.1
    assert ghs(a, [*b, 1e4], trim=1) == approx(ghs(a, b), abs=0.08)
