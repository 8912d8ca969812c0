import logging

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from benchmark.clustering.vocabulary import TypeFinder, Vocabulary, VocabularySettings
from benchmark.errors import UserError


@pytest.mark.parametrize(
    ("linkage", "assign"), [("centroid", "centroid"), ("average", "centroid"), ("average", "node")]
)
def test_a_patch_takes_the_type_that_brute_force_finds(curved_cloud, linkage, assign):
    patches = 3 * curved_cloud(7000, 24) + 5
    vocabulary = Vocabulary.fit(patches[:6000], 3, VocabularySettings(600, 300, linkage, assign), seed=0)
    scaled, prototypes = (patches[6000:] - vocabulary.mean) / vocabulary.deviation, vocabulary.prototypes
    distances = cdist(scaled, prototypes, "correlation" if assign == "centroid" else "euclidean")
    if linkage == "centroid":
        distances += 0.2 * (np.abs(scaled[:, None, ::8] - prototypes[:, ::8]) > 0.2).sum(axis=2)
    assert vocabulary.n_types == 300
    assert np.array_equal(
        TypeFinder(vocabulary).types(patches[6000:]), vocabulary.prototype_type[distances.argmin(1)]
    )


def test_sizes_shrink_with_a_message_when_the_patches_are_few(curved_cloud, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("benchmark"), "propagate", True)
    with caplog.at_level(logging.INFO, "benchmark"):
        assert Vocabulary.fit(curved_cloud(800, 8), 1, VocabularySettings(), seed=0).n_types == 10
    assert "80 nodes and 10 patch types" in caplog.text


@pytest.mark.parametrize("wrong", [{"linkage": "ward"}, {"assign": "best"}, {"nodes": 1}])
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(UserError):
        VocabularySettings(**wrong)
