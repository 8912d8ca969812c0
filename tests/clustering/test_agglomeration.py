import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score

from benchmark.clustering.agglomeration import agglomerate


def naive_centroid_linkage(nodes, n_clusters, bands):
    members = [[row] for row in range(len(nodes))]
    means = list(nodes.astype(float))
    while len(members) > n_clusters:
        brightness = np.array(means)[:, :: nodes.shape[1] // bands]
        distance = 1 - np.corrcoef(means) + 0.2 * (np.abs(brightness[:, None] - brightness) > 0.2).sum(axis=2)
        np.fill_diagonal(distance, np.inf)
        first, second = sorted(np.unravel_index(distance.argmin(), distance.shape))
        members[first] += members.pop(second)
        means.pop(second)
        means[first] = nodes[members[first]].mean(axis=0, dtype=float)
    return np.repeat(range(n_clusters), list(map(len, members)))[np.argsort(np.concatenate(members))]


@given(st.integers(2, 70), st.integers(1, 5), st.integers(0, 999), st.data())
def test_centroid_linkage_equals_a_naive_one(curved_cloud, count, bands, seed, data):
    nodes, n_clusters = curved_cloud(count, 6 * bands, seed), data.draw(st.integers(1, count))
    expected = naive_centroid_linkage(nodes, n_clusters, bands)
    assert adjusted_rand_score(expected, agglomerate(nodes, n_clusters, "centroid", bands)) == 1


def test_centroid_linkage_is_exact_across_groups_of_blocks(curved_cloud):
    nodes = curved_cloud(300, 16)
    assert (
        adjusted_rand_score(naive_centroid_linkage(nodes, 20, 2), agglomerate(nodes, 20, "centroid", 2)) == 1
    )


def test_average_linkage_equals_scipys(curved_cloud):
    nodes = curved_cloud(4200, 24)
    tree = hierarchy.linkage(nodes, "average", "correlation")
    for n_clusters in (3, 150, 2000):
        expected = hierarchy.fcluster(tree, n_clusters, "maxclust")
        assert adjusted_rand_score(expected, agglomerate(nodes, n_clusters, "average", 3)) == 1


@pytest.mark.parametrize("linkage", ["centroid", "average"])
def test_equal_nodes_merge_first_and_a_constant_one_correlates_with_nothing(linkage):
    nodes = np.array([[0, 1, 2, 3]] * 20 + [[0, 1, 3, 2], [0, 0, 0, 0]], np.float32)
    assert adjusted_rand_score([0] * 21 + [1], agglomerate(nodes, 2, linkage, 1)) == 1
