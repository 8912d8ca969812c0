import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from benchmark.data.splits import deal_slots, make_folds

labels = st.lists(st.sampled_from(["E", "Sb", "SB"]), min_size=1, max_size=200)


@given(labels, st.integers(0, 99))
def test_slots_are_stratified_and_ignore_row_order(labels, seed):
    table = pd.DataFrame({"id": [f"g{n}" for n in range(len(labels))], "label": labels})
    slots = deal_slots(table, seed)
    shuffled = table.sample(frac=1, random_state=0)
    np.testing.assert_array_equal(deal_slots(shuffled, seed), slots[shuffled.index])
    for label in set(labels):
        assert np.ptp(np.bincount(slots[table["label"] == label], minlength=10)) <= 1


@given(labels)
def test_a_group_stays_together(labels):
    rows = np.arange(len(labels))
    table = pd.DataFrame({"id": rows.astype(str), "label": labels, "group": (rows // 3).astype(str)})
    assert (pd.Series(deal_slots(table, 0)).groupby(table["group"]).nunique() == 1).all()


def test_folds_take_the_documented_slots():
    def slots(folds):
        return [
            (np.flatnonzero(fold.test).tolist(), np.flatnonzero(fold.validation).tolist()) for fold in folds
        ]

    assert slots(make_folds(np.arange(10), False)) == [([0], [1])]
    folds = make_folds(np.arange(10), True)
    assert slots(folds) == [([f, f + 5], [f + 1]) for f in range(5)]
    assert all((fold.train.astype(int) + fold.validation + fold.test == 1).all() for fold in folds)


def test_the_deal_is_the_same_in_every_release():
    table = pd.DataFrame({"id": list("abcdef"), "label": list("EEESSS")})
    assert deal_slots(table, 0).tolist() == [0, 2, 1, 4, 5, 3]
