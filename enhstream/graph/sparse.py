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

    def contract(self, groups: np.ndarray, count: int) -> SparseGraph:
        """The graph of `count` groups of nodes, with the weights between groups summed. `groups` is int32."""


class SparseGraph:
    """Any graph of `size` nodes. Repeated edges are summed, and loops are dropped.

    >>> first, second = np.array([[0, 1, 2], [1, 0, 2]], np.int32)
    >>> SparseGraph(3, Edges(first, second, np.ones(3, np.float32))).degrees.tolist()
    [2.0, 2.0, 0.0]
    """

    def __init__(self, size: int, edges: Edges, is_merged: bool = False) -> None:
        """`is_merged` promises that there are none, and that edges with the same first end lie together."""
        self.edges = edges if is_merged else Edges(*_merge(size, *edges))
        self.degrees = _degrees(size, *self.edges)

    def laplacian(self, vector: np.ndarray) -> np.ndarray:
        return _laplacian(*self.edges, vector)

    def strong_edges(self) -> Edges:
        return Edges(*_strong_edges(len(self.degrees), *self.edges))

    def contract(self, groups: np.ndarray, count: int) -> SparseGraph:
        first, second, weights = self.edges
        if count**2 > len(weights):
            return SparseGraph(count, Edges(groups.take(first), groups.take(second), weights))
        table = _between(groups, count, first, second, weights)
        first, second = np.nonzero(table := np.triu(table + table.T, 1))
        return SparseGraph(
            count, Edges(first.astype(np.int32), second.astype(np.int32), table[first, second]), True
        )

    def dense_laplacian(self) -> np.ndarray:
        matrix = np.diag(self.degrees)
        first, second, weights = self.edges
        matrix[first, second] = matrix[second, first] = -weights
        return matrix


@kernel
def _merge(
    size: int, first: np.ndarray, second: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same graph with each edge once."""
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
    row = np.zeros(size, np.float32)
    start = kept = np.uint64(0)
    for node in range(size):
        others, parts = higher[start : ends[node]], summed[start : ends[node]]
        for edge in range(len(others)):
            row[np.uint32(others[edge])] += parts[edge]
        row[node] = 0
        for edge in range(len(others)):
            other = np.uint32(others[edge])
            weight, row[other] = row[other], 0
            lower[kept], higher[kept], summed[kept] = node, other, weight
            kept += np.uint64(weight > 0)
        start = np.uint64(ends[node])
    return lower[:kept], higher[:kept], summed[:kept]


@kernel
def _degrees(size: int, first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    degrees, own = np.zeros(size, np.float64), 0.0
    for edge in range(len(first)):
        own += weights[edge]
        degrees[np.uint32(second[edge])] += weights[edge]
        if edge + 1 == len(first) or first[edge + 1] != first[edge]:
            degrees[first[edge]], own = degrees[first[edge]] + own, 0.0
    return degrees


@kernel
def _between(
    groups: np.ndarray, count: int, first: np.ndarray, second: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The summed weights from each of a few groups to each other."""
    table = np.zeros((count, count), np.float32)
    for edge in range(len(first)):
        table[np.uint32(groups[np.uint32(first[edge])]), np.uint32(groups[np.uint32(second[edge])])] += (
            weights[edge]
        )
    return table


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
        for end in (np.uint32(first[edge]), np.uint32(second[edge])):
            if weights[edge] > strongest[end]:
                strongest[end] = weights[edge]
    one, other = np.empty(len(first), np.int32), np.empty(len(first), np.int32)
    weight = np.empty(len(first), np.float32)
    kept = np.uint64(0)
    for edge in range(len(first)):
        one[kept], other[kept], weight[kept] = first[edge], second[edge], weights[edge]
        kept += np.uint64(
            2 * weights[edge] >= min(strongest[np.uint32(first[edge])], strongest[np.uint32(second[edge])])
        )
    return one[:kept], other[:kept], weight[:kept]
