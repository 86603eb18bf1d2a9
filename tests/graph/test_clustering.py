import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans, MeanShift
from sklearn.metrics import adjusted_rand_score

from enhstream.graph.clustering import kmeans, kmedoids, mean_shift

METRICS = {
    "l1": "cityblock",
    "l2": "euclidean",
    "linf": "chebyshev",
    "mahalanobis": "seuclidean",
    "cosine": "cosine",
}


def clouds(seed, spread=0.3, each=100):
    truth = np.repeat(np.arange(4), each)
    noise = np.random.default_rng(seed).normal(0, spread, (4, len(truth)))
    return (3 * np.eye(4)[:, truth] + noise).astype(np.float32), truth


@pytest.mark.parametrize("distance", METRICS)
@pytest.mark.parametrize("cluster", [kmeans, kmedoids])
def test_clear_clusters_are_found(cluster, distance):
    points, truth = clouds(0)
    assert adjusted_rand_score(truth, cluster(points, 4, distance).labels) == 1


@pytest.mark.parametrize("distance", METRICS)
def test_each_point_goes_to_the_nearest_centre_by_that_distance(distance):
    points = clouds(1, spread=2)[0] * np.float32([[1], [5], [0.2], [1]])
    labels, centres, _ = kmeans(points, 5, distance)
    options = {}
    if distance == "mahalanobis":
        centres, options = centres * points.std(axis=1), {"V": points.var(axis=1)}
    assert np.array_equal(labels, cdist(points.T, centres, METRICS[distance], **options).argmin(axis=1))


@pytest.mark.parametrize("seed", range(4))
def test_kmeans_is_as_tight_as_scikit_learn(seed):
    points, _ = clouds(seed, spread=1.5)
    assert kmeans(points, 4).cost < 1.02 * KMeans(4, n_init=3, random_state=0).fit(points.T).inertia_


@pytest.mark.parametrize("distance", ["l1", "l2", "linf"])
def test_a_medoid_is_its_clusters_most_central_member(distance):
    points, _ = clouds(2)
    labels, centres, _ = kmedoids(points, 4, distance)
    for label, centre in enumerate(centres):
        members = points.T[labels == label]
        assert np.array_equal(
            centre, members[cdist(members, members, METRICS[distance]).sum(axis=1).argmin()]
        )


def test_previous_centres_keep_their_numbers_unless_they_have_gone_stale():
    points, truth = clouds(3)
    first = kmeans(points, 4)
    assert np.array_equal(kmeans(points, 4, previous=first.centres[::-1].copy()).labels, 3 - first.labels)
    stale = np.full((4, 4), 100, np.float32)
    assert adjusted_rand_score(truth, kmeans(points, 4, previous=stale).labels) == 1


@pytest.mark.parametrize("cluster", [kmeans, kmedoids])
def test_more_clusters_than_different_points(cluster):
    labels = cluster(np.array([[0.0, 0, 1]]), 6).labels
    assert labels[0] == labels[1] != labels[2]


@pytest.mark.parametrize("each", [100, 1500])
def test_mean_shift_finds_the_modes_that_scikit_learn_does(each):
    points, _ = clouds(4, each=each)
    ours, theirs = mean_shift(points, 1.2, most=20), MeanShift(bandwidth=1.2, bin_seeding=True).fit(points.T)
    assert adjusted_rand_score(theirs.labels_, ours.labels) == 1
    assert cdist(ours.centres, theirs.cluster_centers_).min(axis=1).max() < 0.05


def test_mean_shift_keeps_the_densest_modes():
    points = np.repeat([0.0, 10, 20], [5, 50, 20])[None]
    assert mean_shift(points, 1, most=2).centres.tolist() == [[10], [20]]
