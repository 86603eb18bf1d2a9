"""An approximate inverse of a graph's Laplacian, by aggregation multigrid."""

import numpy as np
from scipy.linalg import lapack

from enhstream.graph.jit import kernel
from enhstream.graph.sparse import Graph, SparseGraph

_DIRECT = 400
"""A coarse graph of up to this many nodes is solved exactly."""
_PAIRING = 1.35
"""Grouping starts this strictly and relaxes. At 1 or less, one group would swallow a whole flat region."""
_RANKS = 1024
"""Weights are sorted by their exponent and two more bits."""


class Multilevel:
    """Roughly solves `(D - W + diag(shift)) x = b` for a positive `shift`, in time linear in the edges.

    Strongly joined nodes are grouped. The graph of the groups takes care of what varies slowly, and
    Jacobi's division by the diagonal takes care of what varies within a group.
    """

    def __init__(self, graph: Graph, shift: np.ndarray, cohesion: float = 0.15) -> None:
        self._graph, self._shift = graph, shift
        self._inverse_diagonal = 1 / (graph.degrees + shift)
        self._groups, self._count = _aggregate(len(shift), *graph.strong_edges(), cohesion)
        coarse = graph.contract(self._groups, self._count), _restrict(self._groups, self._count, shift)
        self._coarse = _Direct(*coarse) if self._count <= _DIRECT else _Cycle(*coarse, cohesion=0.3)

    def solve(self, b: np.ndarray) -> np.ndarray:
        """Adds the two parts, which needs no product with the graph: on pixels that is the main cost."""
        coarse = self._coarse.solve(_restrict(self._groups, self._count, b))
        return _prolong(self._groups, coarse, self._inverse_diagonal, b)


class _Cycle(Multilevel):
    """Below the pixels products are cheap, so each level is solved better, and errors do not pile up."""

    def solve(self, b: np.ndarray) -> np.ndarray:
        x = np.zeros_like(b)
        direction, before = x, 1.0
        for _ in range(4):  # conjugate gradients
            step = super().solve(b)
            now = step @ b
            direction = step + now / before * direction
            change = self._graph.laplacian(direction) + self._shift * direction
            curvature = direction @ change
            if not (now > 0 and curvature > 0):
                break
            x, b, before = x + now / curvature * direction, b - now / curvature * change, now
        return x


class _Direct:
    def __init__(self, graph: SparseGraph, shift: np.ndarray) -> None:
        matrix = graph.dense_laplacian()
        matrix.reshape(-1)[:: len(shift) + 1] += shift
        self._factor, failed = lapack.dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("the graph's weights are not all finite and positive")

    def solve(self, b: np.ndarray) -> np.ndarray:
        return lapack.dpotrs(self._factor, b, lower=True)[0]


@kernel
def _restrict(groups: np.ndarray, count: int, vector: np.ndarray) -> np.ndarray:
    sums = np.zeros(count, np.float64)
    for node in range(len(groups)):
        sums[np.uint32(groups[node])] += vector[node]
    return sums


@kernel
def _prolong(
    groups: np.ndarray, coarse: np.ndarray, inverse_diagonal: np.ndarray, b: np.ndarray
) -> np.ndarray:
    x = np.empty(len(groups), np.float64)
    for node in range(len(groups)):
        x[node] = coarse[np.uint32(groups[node])] + inverse_diagonal[node] * b[node]
    return x


@kernel
def _root(parents: np.ndarray, node: int) -> np.uint32:
    at = np.uint32(node)
    while parents[at] != at:
        parents[at] = parents[parents[at]]
        at = parents[at]
    return at


@kernel
def _aggregate(
    size: int, first: np.ndarray, second: np.ndarray, weights: np.ndarray, cohesion: float
) -> tuple[np.ndarray, int]:
    """Each node's group, and how many groups there are: at most half the nodes, and one more.

    Edges are taken strongest first. One joins two groups if its weight is at least `cohesion` times their
    reduced bulk, `a·b / (a + b)`, where a group's bulk is the sum of its nodes' strongest weights. So no
    group straddles a cheap cut, and every slow eigenvector is nearly constant on each.
    """
    bulk = np.zeros(size, np.float32)
    ranks, starts = np.empty(len(weights), np.uint32), np.zeros(_RANKS + 1, np.int32)
    for edge in range(len(weights)):
        one, other = np.uint32(first[edge]), np.uint32(second[edge])
        bulk[one], bulk[other] = max(bulk[one], weights[edge]), max(bulk[other], weights[edge])
        ranks[edge] = _RANKS - 1 - (np.float32(weights[edge]).view(np.int32) >> 21)
        starts[ranks[edge] + 1] += 1
    for rank in range(_RANKS):
        starts[rank + 1] += starts[rank]
    order = np.empty(len(weights), np.uint32)
    for edge in range(len(weights)):
        order[starts[ranks[edge]]] = edge
        starts[ranks[edge]] += 1

    parents = np.empty(size, np.uint32)
    loner = size
    for node in range(size):
        if bulk[node] == 0:  # Jacobi solves a node with no edge exactly, so all those can share a group
            loner = min(loner, node)
        parents[node] = node if bulk[node] > 0 else loner
    waiting = len(order)
    for limit in (_PAIRING, np.sqrt(_PAIRING * cohesion), cohesion):
        refused = 0
        for index in range(waiting):
            edge = order[index]
            one, other = _root(parents, first[edge]), _root(parents, second[edge])
            if one == other:
                continue
            if weights[edge] >= limit * bulk[one] * bulk[other] / (bulk[one] + bulk[other]):
                one, other = min(one, other), max(one, other)
                parents[other] = one
                bulk[one] += bulk[other]
            else:
                order[refused] = edge
                refused += 1
        waiting = refused

    groups, count = np.empty(size, np.int32), 0
    for node in range(size):
        groups[node] = count if parents[node] == node else groups[parents[node]]
        count += parents[node] == node
    return groups, count
