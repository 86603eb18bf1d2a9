"""The thesis's and the lecture notes' methods against NumPy, scikit-learn and OpenCV, on one core."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import cv2
import numpy as np
from sklearn.cluster import KMeans, MeanShift
from sklearn.manifold import spectral_embedding
from threadpoolctl import threadpool_limits

from benchmarks.table import DATA, Row, best_time
from enhstream.graph.features import color, with_position
from enhstream.stages.confidence import Confidence
from enhstream.stages.methods.enhanced import Enhanced
from enhstream.stages.methods.kmeans import Kmeans
from enhstream.stages.methods.kmedoids import Kmedoids
from enhstream.stages.methods.kway import Kway
from enhstream.stages.methods.meanshift import Meanshift
from enhstream.stages.methods.ncut import Ncut
from enhstream.stages.methods.psc import Psc
from enhstream.stages.refine import Refine
from enhstream.stages.resize import Resize
from enhstream.stream.frame import Frame
from enhstream.stream.stage import Stage
from tests.graph import references

SOLVERS = ("amg", "arpack", "lobpcg")
Peer = Callable[[np.ndarray], object]


def rows() -> Iterator[Row]:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        cv2.setNumThreads(1)
        yield from _spectral_rows()
        yield from _clustering_rows()
        chain = _ours([Resize(size=50), Enhanced(), Confidence(), Refine()], _pictures(400, 12))
        yield Row("the thesis's chain on a 400 px still", "a frame at 30 fps", chain, 1 / 30, 1)
        small, large = _pictures(100, 40), _pictures(400, 40)
        growth = sum(image.size for image in large) / sum(image.size for image in small)
        small_s, large_s = _ours([Ncut()], small, 1), _ours([Ncut()], large, 1)
        yield Row("ncut, size 400", "its time at size 100, scaled by pixels", large_s, growth * small_s)


def _spectral_rows() -> Iterator[Row]:
    for name, stage, peer, size, count, target in (
        ("ncut", Ncut(), _ncut, 25, 12, 15),
        ("ncut", Ncut(), _ncut, 50, 12, 80),
        ("ncut", Ncut(), _ncut, 100, 4, 30),
        ("psc", Psc(), _psc, 50, 6, 10),
        ("enhanced", Enhanced(), _enhanced, 50, 6, 20),
        ("kway", Kway(), _kway, 50, 4, 1),
    ):
        images, times = _pictures(size, count), dict[str, float]()
        for solver in SOLVERS:
            times[solver] = _theirs(partial(peer, solver), images, 1, min(times.values(), default=np.inf))
        fastest = min(times, key=times.__getitem__)
        against = f"NumPy and scikit-learn's fastest solver ({fastest})"
        yield Row(f"{name}, size {size}", against, _ours([stage], images), times[fastest], target)


def _clustering_rows() -> Iterator[Row]:
    images = _pictures(100, 6)
    criteria = cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_MAX_ITER, 100, 1e-3

    def opencv(image: np.ndarray) -> object:
        return cv2.kmeans(_points(image), 4, None, criteria, 3, cv2.KMEANS_PP_CENTERS)

    opencv_s = _theirs(opencv, images)
    scikit_s = _theirs(lambda image: KMeans(4, n_init=3, random_state=0).fit(_points(image)), images)
    kmeans_s = _ours([Kmeans()], images)
    yield Row("kmeans, size 100", "OpenCV's kmeans", kmeans_s, opencv_s, 1)
    yield Row("kmeans, size 100", "scikit-learn's KMeans", kmeans_s, scikit_s, 1)
    yield Row("kmedoids, size 100", "scikit-learn's KMeans", _ours([Kmedoids()], images), scikit_s, 1)
    shift = MeanShift(bandwidth=0.25, bin_seeding=True)
    shift_s = _theirs(lambda image: shift.fit(_points(image)), images[:2], 1)
    yield Row("meanshift, size 100", "scikit-learn's MeanShift", _ours([Meanshift()], images[:2]), shift_s, 1)


def _pictures(size: int, count: int) -> list[np.ndarray]:
    return list(references.photographs(DATA / "msra10k-val", size, count))


def _ours(stages: Sequence[Stage], images: Sequence[np.ndarray], repeats: int = 3) -> float:
    """Seconds a picture, each taken as a still."""

    def run(frame: Frame) -> None:
        for stage in stages:
            stage.reset()
            frame = stage.process(frame)

    frames = [Frame(image).with_layers(small=image) for image in images]
    return float(np.mean([best_time(partial(run, frame), repeats) for frame in frames]))


def _theirs(peer: Peer, images: Sequence[np.ndarray], repeats: int = 3, to_beat: float = np.inf) -> float:
    """Seconds a picture; infinite as soon as the peer fails or cannot come under `to_beat`."""
    mean = 0.0
    for image in images:
        try:
            mean += best_time(partial(peer, image), repeats) / len(images)
        except (ValueError, RuntimeError):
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


def _kway(solver: str, image: np.ndarray) -> np.ndarray:
    embedding = _embed(references.affinity(image, 10, 0.02, 50), solver, 3)
    return KMeans(4, n_init=3, random_state=0).fit_predict(embedding)


def _points(image: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(with_position(color(image), 0.5 / max(image.shape)).reshape(5, -1).T)
