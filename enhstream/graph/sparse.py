"""What the eigensolver needs of a graph, and the general graph that is kept as a list of edges."""

from typing import NamedTuple, Protocol

import numpy as np

from enhstream.graph.jit import kernel

WEAKEST = 64.0
"""No weight falls below exp(-WEAKEST): denormal numbers are slow, and every pixel needs a neighbour."""


class Edges(NamedTuple):
    """Undirected edges, each listed once: two int32 ends and a float32 weight."""

    first: np.ndarray
    second: np.ndarray
    weights: np.ndarray


class Graph(Protocol):
    """A weighted undirected graph."""

    degrees: np.ndarray
    """The sum of each node's weights, as float64."""

    def laplacian(self, vector: np.ndarray) -> np.ndarray:
        """(D - W) x, summed as `w_ij · (x_i - x_j)`: `Dx - Wx` would cancel to noise."""

    def strong_edges(self) -> Edges:
        """Enough edges to group the nodes by. They include every node's strongest."""

    def contract(self, groups: np.ndarray, count: int) -> "SparseGraph":
        """The graph of `count` groups of nodes, with the weights between groups summed. `groups` is int32."""


class SparseGraph:
    """Any graph of `size` nodes. Repeated edges are summed, and loops are dropped."""

    def __init__(self, size: int, edges: Edges) -> None:
        *merged, self.degrees = _merge(size, *edges)
        self.edges = Edges(*merged)

    def laplacian(self, vector: np.ndarray) -> np.ndarray:
        return _laplacian(*self.edges, vector)

    def strong_edges(self) -> Edges:
        return Edges(*_strong_edges(len(self.degrees), *self.edges))

    def contract(self, groups: np.ndarray, count: int) -> "SparseGraph":
        first, second, weights = self.edges
        return SparseGraph(count, Edges(groups.take(first), groups.take(second), weights))

    def dense_laplacian(self) -> np.ndarray:
        matrix = np.diag(self.degrees)
        first, second, weights = self.edges
        matrix[first, second] = matrix[second, first] = -weights
        return matrix


@kernel
def _merge(
    size: int, first: np.ndarray, second: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The same graph with each edge once, and its degrees."""
    # A counting sort by the lower end brings repeats together.
    ends = np.zeros(size + 1, np.uint32)
    for edge in range(len(first)):
        ends[np.uint32(min(first[edge], second[edge]) + 1)] += 1
    for node in range(size):
        ends[node + 1] += ends[node]
    higher, summed = np.empty(len(first), np.int32), np.empty(len(first), np.float32)
    for edge in range(len(first)):
        low, high = np.uint32(min(first[edge], second[edge])), max(first[edge], second[edge])
        at = ends[low]
        higher[at], summed[at], ends[low] = high, weights[edge], at + 1

    lower = np.empty(len(first), np.int32)
    degrees, row = np.zeros(size, np.float64), np.zeros(size, np.float32)
    start = kept = np.uint64(0)
    for node in range(size):
        others, parts = higher[start : ends[node]], summed[start : ends[node]]
        for edge in range(len(others)):
            row[np.uint32(others[edge])] += parts[edge]
        row[node], degree = 0, 0.0
        for edge in range(len(others)):
            other = np.uint32(others[edge])
            weight, row[other] = row[other], 0
            lower[kept], higher[kept], summed[kept] = node, other, weight
            kept += np.uint64(weight > 0)
            degrees[other] += weight
            degree += weight
        degrees[node] += degree
        start = np.uint64(ends[node])
    return lower[:kept], higher[:kept], summed[:kept], degrees


@kernel(fastmath=True)
def _laplacian(first: np.ndarray, second: np.ndarray, weights: np.ndarray, vector: np.ndarray) -> np.ndarray:
    result = np.zeros(len(vector), np.float64)
    edge = 0
    while edge < len(first):
        node = first[edge]
        value, outflow = vector[node], 0.0
        while edge < len(first) and first[edge] == node:
            other = np.uint32(second[edge])
            flow = weights[edge] * (value - vector[other])
            outflow += flow
            result[other] -= flow
            edge += 1
        result[node] += outflow
    return result


@kernel
def _strong_edges(
    size: int, first: np.ndarray, second: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges with at least half the weight of the strongest at one of their ends."""
    strongest = np.zeros(size, np.float32)
    for edge in range(len(first)):
        strongest[first[edge]] = max(strongest[first[edge]], weights[edge])
        strongest[second[edge]] = max(strongest[second[edge]], weights[edge])
    one, other = np.empty(len(first), np.int32), np.empty(len(first), np.int32)
    weight = np.empty(len(first), np.float32)
    kept = 0
    for edge in range(len(first)):
        one[kept], other[kept], weight[kept] = first[edge], second[edge], weights[edge]
        kept += 2 * weights[edge] >= min(strongest[first[edge]], strongest[second[edge]])
    return one[:kept], other[:kept], weight[:kept]
