"""k-means, k-medoids and mean shift. Points are the columns of a D×N array; centres are rows."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from enhstream.graph.jit import kernel

Distance = Literal["l1", "l2", "linf", "mahalanobis", "cosine"]

_SUM, _SQUARES, _LARGEST = range(3)
_MOST_STEPS = 100
_STEADY = 0.95
"""A fresh clustering replaces the previous frame's only if it costs less than this part of it."""
_CANDIDATES = 16
"""How many members are tried as a cluster's medoid in each step."""
_SAMPLE = 4096
"""Mean shift estimates the density from at most this many points."""


class Clustering(NamedTuple):
    """K×D `centres` for D×N points, and the sum of each point's distance from its own."""

    labels: np.ndarray
    """Each point's cluster, as int32."""
    centres: np.ndarray
    cost: float


def kmeans(
    points: np.ndarray,
    count: int,
    distance: Distance = "l2",
    attempts: int = 3,
    previous: np.ndarray | None = None,
) -> Clustering:
    """Lloyd's k-means: the cheapest result of some seeded k-means++ starts, and of the `previous` centres.

    Mahalanobis's distance divides each coordinate by its deviation; the cosine distance is `1 - cos`.

    >>> labels = kmeans(np.array([[0.0, 0.1, 5.0, 5.1]]), 2).labels
    >>> bool(labels[0] == labels[1] != labels[2] == labels[3])
    True
    """
    points, norm = _prepare(points, distance)

    def means(clustering: Clustering) -> np.ndarray:
        centres = _means(points, clustering.labels, clustering.centres)
        return _unit(centres, axis=1) if distance == "cosine" else centres

    return _alternate(points, count, norm, means, attempts, previous, root=False)


def kmedoids(
    points: np.ndarray,
    count: int,
    distance: Distance = "l2",
    attempts: int = 3,
    previous: np.ndarray | None = None,
) -> Clustering:
    """Like `kmeans`, but each centre is one of the D×N points, and distances are summed without squaring.

    Trying every member would take quadratic time, so each step tries those nearest to the present medoid.

    >>> sorted(kmedoids(np.array([[0.0, 1, 2, 50, 51, 53]]), 2).centres.ravel().tolist())
    [1.0, 51.0]
    """
    points, norm = _prepare(points, distance)
    root = norm == _SQUARES and distance != "cosine"

    def medoids(clustering: Clustering) -> np.ndarray:
        centres = clustering.centres.copy()
        for label, centre in enumerate(centres):
            members = points.compress(clustering.labels == label, axis=1)
            if members.size:
                apart = _distances(members, centre, norm)
                tried = members.T[np.argpartition(apart, min(_CANDIDATES, len(apart)) - 1)[:_CANDIDATES]]
                centre[:] = tried[_totals(members, np.ascontiguousarray(tried), norm, root).argmin()]
        return centres

    return _alternate(points, count, norm, medoids, attempts, previous, root)


def mean_shift(points: np.ndarray, bandwidth: float, most: int) -> Clustering:
    """Cluster D×N points around the `most` densest modes, found by a flat window of radius `bandwidth`.

    >>> mean_shift(np.array([[0.0, 1, 2, 50, 52]]), bandwidth=5, most=8).centres.tolist()
    [[1.0], [51.0]]
    """
    points = np.ascontiguousarray(points, np.float32)
    sample = points
    if points.shape[1] > _SAMPLE:
        sample = points.take(np.random.default_rng(0).choice(points.shape[1], _SAMPLE, replace=False), axis=1)
    # In many dimensions a cell's centre may be out of every point's reach, so start from a point in it.
    cells = np.round(sample / bandwidth)
    order = np.lexsort(cells)
    firsts = order[np.append(True, np.diff(cells[:, order]).any(axis=0))]
    modes = np.ascontiguousarray(sample.T[firsts])
    crowds = _climb(sample, modes, float(bandwidth))
    modes, centres = modes[np.argsort(-crowds, kind="stable")], list[np.ndarray]()
    while len(modes) and len(centres) < most:
        centres.append(modes[0])
        modes = modes[np.linalg.norm(modes - modes[0], axis=1) > bandwidth]
    return _assign(points, np.array(centres), _SQUARES, root=False)


def _unit(vectors: np.ndarray, axis: int) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=axis, keepdims=True), 1e-12)


def _prepare(points: np.ndarray, distance: Distance) -> tuple[np.ndarray, int]:
    """The points and the plain norm that together give a distance."""
    points = np.ascontiguousarray(points, np.float32)
    if distance == "mahalanobis":
        points = points / np.maximum(points.std(axis=1, keepdims=True), 1e-6)
    elif distance == "cosine":  # between unit vectors, the squared distance is 2 (1 - cos)
        points = _unit(points, axis=0)
    return points, {"l1": _SUM, "linf": _LARGEST}.get(distance, _SQUARES)


def _assign(points: np.ndarray, centres: np.ndarray, norm: int, root: bool) -> Clustering:
    labels, cost = _nearest(points, centres, norm, root)
    return Clustering(labels, centres, cost)


def _alternate(
    points: np.ndarray,
    count: int,
    norm: int,
    recentre: Callable[[Clustering], np.ndarray],
    attempts: int,
    previous: np.ndarray | None,
    root: bool,
) -> Clustering:
    """From each start, assign points and move centres in turn until the cost settles. Keep the cheapest."""

    def settle(centres: np.ndarray) -> Clustering:
        clustering = _assign(points, centres, norm, root)
        for _ in range(_MOST_STEPS):
            before, clustering = clustering.cost, _assign(points, recentre(clustering), norm, root)
            if abs(before - clustering.cost) <= 1e-4 * before:
                break
        return clustering

    draws = np.random.default_rng(0).random((attempts, count))
    best = min((settle(_spread(points, draw, norm)) for draw in draws), key=lambda result: result.cost)
    if previous is not None and previous.shape == best.centres.shape:
        steady = settle(previous)
        return best if best.cost < _STEADY * steady.cost else steady
    return best


def _spread(points: np.ndarray, draws: np.ndarray, norm: int) -> np.ndarray:
    """k-means++: draw each centre with a chance that grows with its distance from the earlier ones."""
    chosen = [int(draws[0] * points.shape[1])]
    apart = np.full(points.shape[1], np.inf, np.float32)
    for draw in draws[1:]:
        np.minimum(apart, _distances(points, points[:, chosen[-1]].copy(), norm), out=apart)
        running = apart.cumsum(dtype=np.float64)
        chosen.append(int(running.searchsorted(draw * running[-1])))
    return np.ascontiguousarray(points.T[chosen])


@kernel(fastmath=True)
def _distances(points: np.ndarray, centre: np.ndarray, norm: int) -> np.ndarray:
    distances = np.zeros(points.shape[1], np.float32)
    for axis in range(len(points)):
        row, value = points[axis], centre[axis]
        if norm == _SQUARES:
            for i in range(len(row)):
                distances[i] += (row[i] - value) * (row[i] - value)
        elif norm == _SUM:
            for i in range(len(row)):
                distances[i] += abs(row[i] - value)
        else:
            for i in range(len(row)):
                distances[i] = max(distances[i], abs(row[i] - value))
    return distances


@kernel(fastmath=True)
def _total(distances: np.ndarray, root: bool) -> float:
    total = 0.0
    for i in range(len(distances)):
        total += np.sqrt(distances[i]) if root else distances[i]
    return total


@kernel
def _totals(points: np.ndarray, centres: np.ndarray, norm: int, root: bool) -> np.ndarray:
    totals = np.empty(len(centres), np.float64)
    for index in range(len(centres)):
        totals[index] = _total(_distances(points, centres[index], norm), root)
    return totals


@kernel(fastmath=True)
def _nearest(points: np.ndarray, centres: np.ndarray, norm: int, root: bool) -> tuple[np.ndarray, float]:
    labels, least = np.zeros(points.shape[1], np.int32), _distances(points, centres[0], norm)
    for label in range(1, len(centres)):
        distances = _distances(points, centres[label], norm)
        for i in range(len(labels)):
            labels[i] = np.int32(label) if distances[i] < least[i] else labels[i]
            least[i] = min(least[i], distances[i])
    return labels, _total(least, root)


@kernel(fastmath=True)
def _means(points: np.ndarray, labels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each cluster's mean. An empty one keeps its centre."""
    means = centres.copy()
    for label in range(len(centres)):
        _mean(points, labels, np.int32(label), means[label])
    return means


@kernel(fastmath=True)
def _mean(points: np.ndarray, labels: np.ndarray, label: np.int32, mean: np.ndarray) -> int:
    """Write the mean of the points with this label, if there are any, and return their number."""
    members = np.int32(0)
    for i in range(len(labels)):
        members = np.int32(members + np.int32(labels[i] == label))
    for axis in range(len(points) if members else 0):
        row, total = points[axis], np.float32(0)
        for i in range(len(row)):
            total += row[i] * np.float32(labels[i] == label)
        mean[axis] = total / members
    return int(members)


@kernel(fastmath=True)
def _climb(points: np.ndarray, modes: np.ndarray, bandwidth: float) -> np.ndarray:
    """Move each of `modes` to the mean of its window until it rests. Returns how many points each has."""
    crowds, inside = np.zeros(len(modes), np.int64), np.empty(points.shape[1], np.int32)
    reach = np.float32(bandwidth * bandwidth)
    for index in range(len(modes)):
        mode = modes[index]
        for _ in range(_MOST_STEPS):
            distances, before = _distances(points, mode, np.int64(_SQUARES)), mode.copy()
            for i in range(len(inside)):
                inside[i] = distances[i] <= reach
            crowds[index] = _mean(points, inside, np.int32(1), mode)
            moved = 0.0
            for axis in range(len(mode)):
                moved += (mode[axis] - before[axis]) ** 2
            if moved <= 1e-6 * reach:
                break
    return crowds
