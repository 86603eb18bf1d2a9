"""The thesis's and the lecture notes' methods against NumPy, scikit-learn and OpenCV, on one core."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import cv2
import numpy as np
from sklearn.cluster import KMeans
from sklearn.manifold import spectral_embedding
from threadpoolctl import threadpool_limits

import enhstream
from benchmarks.table import DATA, Row, best_time
from enhstream.graph.features import color, with_position
from tests.graph import references

SOLVERS = ("amg", "arpack", "lobpcg")
Peer = Callable[[np.ndarray], object]


def rows() -> Iterator[Row]:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        cv2.setNumThreads(1)
        for method, peer, count in (("ncut", _ncut, 12), ("psc", _psc, 6), ("enhanced", _enhanced, 6)):
            images, times = _pictures(50, count), dict[str, float]()
            for solver in SOLVERS:
                times[solver] = _seconds(
                    partial(peer, solver), images, 1, min(times.values(), default=np.inf)
                )
            fastest = min(times, key=times.__getitem__)
            ours = _seconds(partial(enhstream.segment, method=method), images)
            yield Row(f"`{method}`, 50 pixels", ours, f"NumPy and scikit-learn ({fastest})", times[fastest])
        images = _pictures(100, 6)
        ours = _seconds(partial(enhstream.segment, method="kmeans"), images)
        yield Row("`kmeans`, 100 pixels", ours, "OpenCV's kmeans", _seconds(_kmeans, images))


def _pictures(size: int, count: int) -> list[np.ndarray]:
    return list(references.photographs(DATA / "msra10k-val", size, count))


def _seconds(
    function: Peer, images: Sequence[np.ndarray], repeats: int = 3, to_beat: float = np.inf
) -> float:
    """Seconds a picture; infinite as soon as the call fails or cannot come under `to_beat`."""
    mean = 0.0
    for image in images:
        try:
            mean += best_time(partial(function, image), repeats) / len(images)
        except ValueError, RuntimeError:
            return np.inf
        if mean > to_beat:
            return np.inf
    return mean


def _embed(weights: object, solver: str, count: int = 1, normalised: bool = True) -> np.ndarray:
    return spectral_embedding(
        weights, n_components=count, eigen_solver=solver, norm_laplacian=normalised, random_state=0
    )


def _ncut(solver: str, image: np.ndarray) -> np.ndarray:
    return _embed(references.affinity(image), solver) > 0


def _psc(solver: str, image: np.ndarray) -> np.ndarray:
    embedding = _embed(references.neighbour_affinity(image), solver, normalised=False)
    return KMeans(2, random_state=0).fit_predict(embedding)


def _enhanced(solver: str, image: np.ndarray) -> np.ndarray:
    return _embed(references.enhanced_affinity(image, _psc(solver, image)), solver) > 0


def _kmeans(image: np.ndarray) -> object:
    points = np.ascontiguousarray(with_position(color(image), 0.5 / max(image.shape)).reshape(5, -1).T)
    criteria = cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_MAX_ITER, 100, 1e-3
    return cv2.kmeans(points, 4, None, criteria, 3, cv2.KMEANS_PP_CENTERS)
