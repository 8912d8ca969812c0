import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import silhouette_samples

from benchmark.clustering.grouping import Weighting, count_types, fit_centres, nearest_centre, silhouettes


def random_counts(seed, objects=60):
    random = np.random.default_rng(seed)
    owner = np.repeat(np.arange(objects), 20)
    return count_types(owner, random.poisson(3 + 5 * (owner % 3)) % 30, objects, 30)


@given(st.integers(0, 999))
def test_weights_are_tf_idf_and_the_pearson_option_measures_correlation(seed):
    counts = random_counts(seed)
    plain, centred = (Weighting.fit(counts, pearson).vectors(counts) for pearson in (False, True))
    np.testing.assert_allclose(plain, TfidfTransformer().fit_transform(counts.toarray()).toarray(), atol=1e-6)
    np.testing.assert_allclose(centred @ centred.T, np.corrcoef(plain), atol=1e-5)


@given(st.integers(0, 999), st.booleans())
def test_silhouettes_equal_scikit_learns(seed, pearson):
    counts = random_counts(seed)
    weighting, clusters = Weighting.fit(counts, pearson), np.r_[9, np.arange(1, 60) % 3]
    expected = silhouette_samples(weighting.vectors(counts), clusters)
    np.testing.assert_allclose(silhouettes(counts, weighting, clusters, seed), expected, atol=1e-3)


def test_sampled_silhouettes_stay_close():
    counts, clusters = random_counts(0, 2400), np.arange(2400) % 3
    weighting = Weighting.fit(counts, False)
    sampled = silhouettes(counts, weighting, clusters, 0, max_references=600)
    np.testing.assert_allclose(sampled, silhouettes(counts, weighting, clusters, 0), atol=0.04)


def test_equal_objects_give_one_cluster_and_no_silhouette():
    counts = sparse.csr_array(np.ones((6, 3), np.float32))
    weighting = Weighting.fit(counts, False)
    centres = fit_centres(weighting.vectors(counts), 4, seed=0)
    assert len(centres) == 1
    assert not silhouettes(counts, weighting, nearest_centre(weighting.vectors(counts), centres), 0).any()
