"""Spectral cuts of a graph into two parts or more."""

import numpy as np

from enhstream.graph.clustering import kmeans
from enhstream.graph.eigen import eigenvectors
from enhstream.graph.sparse import Graph
from enhstream.graph.splits import SPLITS, SplitName


def bisect(graph: Graph, split: SplitName = "zero", *, normalised: bool = True) -> np.ndarray:
    """For each of N nodes, the second-smallest eigenvector less its threshold: the sign gives its side.

    It solves `(D - W) y = λ D y` (equation 4.7), or `(D - W) y = λ y` (3.5) if not `normalised`.

    >>> from enhstream.graph.stencil import StencilGraph
    >>> side = bisect(StencilGraph(np.array([[[0, 0, 0, 2, 2]]], np.float32), 2, 9)) > 0
    >>> (side == side[0]).tolist()
    [True, True, True, False, False]
    """
    _, (vector,) = eigenvectors(graph, graph.degrees if normalised else np.ones_like(graph.degrees))
    return vector - SPLITS[split](vector, graph)


def partition(graph: Graph, parts: int) -> np.ndarray:
    """Each node's part: k-means on the directions of its entries in the `parts` smallest eigenvectors.

    >>> from enhstream.graph.stencil import StencilGraph
    >>> labels = partition(StencilGraph(np.array([[[0, 0, 2, 2, 4, 4]]], np.float32), 2, 9), parts=3)
    >>> (np.diff(labels) != 0).tolist()
    [False, True, False, True, False]
    """
    _, vectors = eigenvectors(graph, graph.degrees, parts - 1)
    constant = np.full(len(graph.degrees), graph.degrees.sum() ** -0.5)
    embedding = np.vstack([constant, vectors])
    return kmeans(embedding / np.linalg.norm(embedding, axis=0), parts).labels


def agreement_feature(sides: np.ndarray, alpha: float) -> np.ndarray:
    """A 1×H×W feature that weighs edges within a side `alpha²` times more than those across.

    That is equation 5.2's α against 1/α, as a factor on all weights does not change a normalised cut.

    >>> across = agreement_feature(np.array([[False, True]]), alpha=2)[0, 0, 1]
    >>> round(float(np.exp(-(across**2))), 2)
    0.25
    """
    return sides[None] * np.float32(np.sqrt(2 * np.log(alpha)))
