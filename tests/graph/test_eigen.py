import numpy as np
import pytest
import scipy.sparse
from scipy.sparse.linalg import eigsh

from enhstream.graph.cuts import bisect
from enhstream.graph.eigen import eigenvectors
from enhstream.graph.features import color
from enhstream.graph.sparse import Edges, SparseGraph
from enhstream.graph.splits import best_ncut, foreground_scores, two_means
from enhstream.graph.stencil import StencilGraph
from tests.graph import references


def graph_of(image, radius=10):
    return StencilGraph(color(image) / np.sqrt(0.0057), radius, 9.3)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("normalised", [True, False])
def test_eigenpairs_match_a_dense_solve(seed, normalised):
    image, count, radius = references.blobs(seed), 1 + seed % 4, (1, 3, 10)[seed % 3]
    graph = graph_of(image, radius)
    mass = graph.degrees if normalised else np.ones_like(graph.degrees)
    values, vectors = eigenvectors(graph, mass, count)
    true_values, true_vectors = references.spectrum(references.affinity(image, radius), count, normalised)
    assert values == pytest.approx(true_values, rel=0.01)
    assert (vectors * mass) @ vectors.T == pytest.approx(np.eye(count), abs=1e-6)
    assert np.linalg.svd((vectors * mass) @ true_vectors.T, compute_uv=False).min() > 0.995


def test_a_picture_that_needs_several_levels():
    image = references.blobs(3, 120, 160)
    weights, graph = references.affinity(image, 2), graph_of(image, 2)
    degrees = scipy.sparse.diags(np.asarray(weights.sum(axis=1)).ravel())
    true_values, true_vectors = eigsh((degrees - weights).tocsc(), 2, degrees.tocsc(), sigma=-1e-6)
    values, vectors = eigenvectors(graph, graph.degrees)
    assert values[0] == pytest.approx(true_values[1], rel=0.01)
    assert references.agreement(vectors[0] > 0, true_vectors[:, 1] > 0) > 0.99


@pytest.mark.parametrize("size", [2, 3, 4, 5, 40])
def test_a_path_has_its_known_spectrum(size):
    nodes = np.arange(size, dtype=np.int32)
    path = SparseGraph(size, Edges(nodes[:-1], nodes[1:], np.ones(size - 1, np.float32)))
    values, _ = eigenvectors(path, np.ones(size), 3)
    assert values == pytest.approx(2 - 2 * np.cos(np.pi * nodes[1:4] / size), rel=1e-3)


def test_a_graph_in_a_thousand_pieces_is_split_between_them():
    pairs = np.arange(2000, dtype=np.int32).reshape(2, -1)
    sides = bisect(SparseGraph(2000, Edges(pairs[0], pairs[1], np.ones(1000, np.float32)))) > 0
    assert np.array_equal(sides[:1000], sides[1000:])
    assert 0 < sides.sum() < 2000


@pytest.mark.parametrize("seed", range(4))
def test_the_best_split_is_the_cheapest_of_its_candidates(seed):
    image = references.blobs(seed)
    graph, weights = graph_of(image), references.affinity(image).toarray()
    vector = bisect(graph)

    def cost(threshold):
        side = vector > threshold
        return weights[side][:, ~side].sum() * (1 / weights[side].sum() + 1 / weights[~side].sum())

    candidates = [0, *np.linspace(vector.min(), vector.max(), 34)[1:-1]]
    assert cost(best_ncut(vector, graph)) == pytest.approx(min(map(cost, candidates)), rel=2e-3)


def test_the_median_split_halves_the_picture():
    assert (bisect(graph_of(references.blobs(0)), "median") > 0).mean() == 0.5


@pytest.mark.parametrize("seed", range(8))
def test_two_means_finds_the_best_threshold(seed):
    vector = np.random.default_rng(seed).exponential(size=2 + 9 * seed)
    assert np.array_equal(vector > two_means(vector), references.two_clusters(vector))


@pytest.mark.parametrize("seed", range(30))
def test_the_foreground_does_not_depend_on_the_sign(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 6, 2))
    signed = rng.normal(size=shape) * 10.0 ** rng.integers(-20, 20, shape)
    scores = foreground_scores(signed)
    assert scores.dtype == np.float32
    assert scores == pytest.approx(foreground_scores(-signed))
    assert references.agreement(scores > 0.5, signed > 0) == 1


@pytest.mark.parametrize("side", [40, 160])
def test_a_flat_region_takes_few_products_at_any_size(side, monkeypatch):
    graph, calls = graph_of(np.zeros((side // 2, side, 3), np.uint8), 4), []
    laplacian = graph.laplacian
    monkeypatch.setattr(graph, "laplacian", lambda vector: calls.append(1) or laplacian(vector))
    sides = bisect(graph).reshape(-1, side) > 0
    assert references.agreement(sides, np.indices(sides.shape)[1] < side // 2) > 0.99
    assert len(calls) <= 25
