import os
from fractions import Fraction
from functools import partial

import pytest

from benchmark.errors import UserError
from benchmark.methods import storage
from benchmark.methods.fit_cache import load_or_make
from benchmark.methods.majority import Majority


@pytest.mark.parametrize("stranger", [os.getcwd, partial(storage.save, 1), Fraction])
def test_a_model_that_names_functions_or_strange_classes_is_refused(tmp_path, stranger):
    model = Majority()
    model.extra_ = stranger
    storage.save(model, tmp_path / "m.skops")
    with pytest.raises(UserError, match="does not load unasked"):
        storage.load(tmp_path / "m.skops")


def test_a_damaged_cached_fit_is_made_again(tmp_path):
    path = tmp_path / "m.skops"
    assert load_or_make(path, lambda: [1]) == [1]
    assert load_or_make(path, lambda: [2]) == [1]
    path.write_bytes(path.read_bytes()[:50])
    assert load_or_make(path, lambda: [3]) == [3]
