"""From an eigenvector to two sides, and from two sides to a foreground."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from enhstream.graph.sparse import Graph

SplitName = Literal["zero", "median", "best", "kmeans"]


def best_ncut(vector: np.ndarray, graph: Graph, candidates: int = 32) -> float:
    """Of zero and evenly spaced thresholds on N values, the one whose normalised cut is smallest.

    >>> from enhstream.graph.stencil import StencilGraph
    >>> graph = StencilGraph(np.array([[[0, 0, 0, 3, 3]]], np.float32), radius=1, sigma_distance=9)
    >>> 2 <= best_ncut(np.arange(5.0), graph) < 3
    True
    """
    thresholds = np.unique(np.append(np.linspace(vector.min(), vector.max(), candidates + 2)[1:-1], 0))
    bands = np.searchsorted(thresholds, vector).astype(np.int32)
    lower, higher, weights = graph.contract(bands, len(thresholds) + 1).edges
    index = np.arange(len(thresholds))[:, None]
    cuts = ((lower <= index) & (index < higher)) @ weights.astype(np.float64)
    volumes = np.bincount(bands, graph.degrees, len(thresholds) + 1)
    below, above = np.cumsum(volumes)[:-1], np.cumsum(volumes[::-1])[::-1][1:]
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(thresholds[np.nan_to_num(cuts / below + cuts / above, nan=np.inf).argmin()])


def two_means(vector: np.ndarray) -> float:
    """The threshold of k-means with two clusters. On a line its best answer can be found outright.

    >>> round(two_means(np.array([0.0, 2, 10, 12])), 6)
    6.0
    """
    mean = vector.mean()
    sums, counts = np.cumsum(np.sort(vector) - mean)[:-1], np.arange(1, len(vector))
    best = np.argmax(sums**2 / (counts * counts[::-1]))
    return float(mean + (sums[best] / counts[best] - sums[best] / (len(vector) - counts[best])) / 2)


SPLITS: dict[SplitName, Callable[[np.ndarray, Graph], float]] = {
    "zero": lambda vector, graph: 0.0,
    "median": lambda vector, graph: float(np.median(vector)),
    "best": best_ncut,
    "kmeans": lambda vector, graph: two_means(vector),
}


def foreground_scores(signed: np.ndarray) -> np.ndarray:
    """H×W float32 from 0 to 1, above 0.5 on the side of zero that holds less of the picture's border.

    Each side is graded against its own mean, since one may lie far nearer to zero than the other.

    >>> foreground_scores(np.array([[1.0, 1, 1], [1, -9, 1], [1, 1, 1]]))[1].round(2)
    array([0.02, 0.98, 0.02], dtype=float32)
    """
    side = signed > 0
    border = np.concatenate([side[0], side[-1], side[1:-1, 0], side[1:-1, -1]])
    count = int(np.count_nonzero(side))
    flip = (2 * np.count_nonzero(border), 2 * count, side[0, 0]) > (border.size, side.size, False)
    size = np.abs(signed)
    means = np.vdot(size, side) / max(count, 1), np.vdot(size, ~side) / max(side.size - count, 1)
    sureness = np.tanh((2 * size / (np.where(side, *means) + 1e-300)).astype(np.float32))
    return 0.5 + np.maximum(sureness / 2, 1e-6) * np.where(side ^ flip, np.float32(1), np.float32(-1))
