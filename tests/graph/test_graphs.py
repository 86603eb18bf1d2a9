"""Both kinds of graph against their equations."""

import numpy as np
import pytest
import scipy.sparse

from enhstream.graph.cuts import agreement_feature
from enhstream.graph.features import FEATURES, color
from enhstream.graph.neighbours import neighbour_graph
from enhstream.graph.sparse import Edges, SparseGraph
from enhstream.graph.stencil import StencilGraph
from tests.graph import references


def assert_same_graph(graph, weights):
    rng = np.random.default_rng(0)
    degrees = np.asarray(weights.sum(axis=1)).ravel()
    assert graph.degrees == pytest.approx(degrees, rel=2e-3, abs=1e-20)

    vector = rng.normal(size=len(degrees))
    error = graph.laplacian(vector) - (degrees * vector - weights @ vector)
    assert (np.abs(error) <= 1e-2 * degrees + 1e-20).all()

    first, second, strong = graph.strong_edges()
    assert strong == pytest.approx(np.asarray(weights[first, second]).ravel(), rel=2e-3, abs=1e-20)
    strongest = np.zeros(len(degrees))
    np.maximum.at(strongest, np.append(first, second), np.append(strong, strong))
    assert strongest == pytest.approx(weights.max(axis=1).toarray().ravel(), rel=4e-3, abs=1e-20)

    groups = rng.integers(0, 9, len(degrees), np.int32)
    members = np.eye(9)[groups]
    between = members.T @ (weights @ members) * (1 - np.eye(9))
    expected = np.diag(between.sum(axis=1)) - between
    assert graph.contract(groups, 9).dense_laplacian() == pytest.approx(expected, rel=2e-3, abs=1e-20)


@pytest.mark.parametrize(
    "shape", [(1, 2), (2, 1), (1, 70), (70, 1), (3, 3), (9, 7), (8, 16), (50, 47), (3, 1500)]
)
@pytest.mark.parametrize("radius", [1, 2, 10])
def test_stencil_follows_the_equation(shape, radius):
    image = references.blobs(radius, *shape, contrast=25)
    graph = StencilGraph(color(image) / np.sqrt(0.02), radius, 9.3)
    assert_same_graph(graph, references.affinity(image, radius, 0.02))


def test_the_agreement_feature_is_the_enhanced_weight():
    image = references.blobs(1)
    clusters = image[..., 0] > 128
    features = np.concatenate([color(image) / np.sqrt(0.027), agreement_feature(clusters, 5.58)])
    assert_same_graph(StencilGraph(features, 10, 14.4), references.enhanced_affinity(image, clusters) / 5.58)


def test_a_single_pixel_has_no_stencil():
    with pytest.raises(ValueError, match="no usable graph"):
        StencilGraph(np.zeros((3, 1, 1)), 10, 9.3)


@pytest.mark.parametrize(
    ("shape", "neighbours", "sigma_space"),
    [((18, 24), 128, 1), ((45, 50), 20, 1), ((45, 50), 30, 10), ((1, 90), 5, 2), ((3, 3), 8, 1)],
)
def test_neighbour_graph_follows_the_equation(shape, neighbours, sigma_space):
    # Colours that are not whole numbers leave no ties, which the equation does not settle.
    image = references.blobs(2, *shape) + np.random.default_rng(0).random((*shape, 3))
    graph = neighbour_graph(color(image) / 0.03, 1 / sigma_space, neighbours, 6)
    assert_same_graph(graph, references.neighbour_affinity(image, neighbours, sigma_space=sigma_space))


def test_tied_neighbours_are_counted_exactly():
    graph = neighbour_graph(np.zeros((1, 12, 12)), 1, 6, 1e9)
    assert graph.degrees.sum() == pytest.approx(144 * 6, rel=1e-5)


def test_repeated_edges_are_summed_and_loops_dropped():
    rng = np.random.default_rng(0)
    edges = Edges(*rng.integers(0, 20, (2, 400), np.int32), rng.random(400, np.float32))
    half = scipy.sparse.coo_matrix((edges.weights * (edges.first != edges.second), edges[:2]), shape=(20, 20))
    assert_same_graph(SparseGraph(20, edges), (half + half.T).tocsr())


@pytest.mark.parametrize("name", FEATURES)
@pytest.mark.parametrize("shape", [(1, 1), (1, 6), (7, 5)])
def test_features_are_finite_planes(name, shape):
    planes = FEATURES[name](references.blobs(0, *shape))
    assert (planes.shape[1:], planes.dtype) == (shape, np.float32)
    assert np.isfinite(planes).all()
