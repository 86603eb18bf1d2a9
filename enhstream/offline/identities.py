"""Score each numbered object of a video, as the DAVIS benchmark does, and count its changes of id."""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

import numpy as np

from enhstream.offline import metrics

_FOUND = 0.5
"""The IoU above which an id is on a true object in one frame, as in the MOTS benchmark."""


@dataclass(frozen=True)
class ObjectScore:
    id: int
    j: float
    """The mean IoU."""
    f: float | None
    """The mean boundary F."""
    id_changes: int = 0


class Tally:
    """Takes a video's frames, and then scores its objects.

    >>> tally, truth = Tally(), np.array([[1, 1, 2, 2]], np.uint16)
    >>> for index, ids in enumerate([[7, 7, 5, 5]] * 3 + [[7, 7, 0, 0], [7, 7, 9, 9]]):
    ...     tally.add(index, np.array([ids], np.uint16), truth)
    >>> tally.scores(outlines=False)
    (ObjectScore(id=1, j=1.0, f=None, id_changes=0), ObjectScore(id=2, j=0.6, f=None, id_changes=1))
    """

    def __init__(self) -> None:
        self._ious: dict[int, dict[tuple[int, int], float]] = {}  # in each frame, of a true and a given id
        self._planes: dict[int, tuple[bytes, tuple[int, ...]]] = {}

    def add(self, index: int, ids: np.ndarray, truth: np.ndarray) -> None:
        """Both are H×W numbers, with 0 for the background."""
        planes = np.stack([truth, ids]).astype(np.uint16)
        codes, counts = np.unique(planes[0].astype(np.uint32) << 16 | planes[1], return_counts=True)
        true, given = (codes >> 16).astype(np.intp), (codes & 0xFFFF).astype(np.intp)
        unions = np.bincount(true, counts)[true] + np.bincount(given, counts)[given] - counts
        pairs = zip(true.tolist(), given.tolist(), strict=True)
        self._ious[index] = dict(zip(pairs, (counts / unions).tolist(), strict=True))
        self._planes[index] = zlib.compress(planes.tobytes(), 1), planes.shape

    def scores(
        self, starts: Mapping[int, int] | None = None, outlines: bool = True
    ) -> tuple[ObjectScore, ...]:
        """Objects that were prompted keep their numbers, and count from their `starts` on.

        Otherwise each is paired with one id for the whole video, so that the sum of IoU is highest.
        """
        if not self._ious:
            return ()
        pairs = {id: id for id in starts} if starts else self._paired()
        frames = {id: [index for index in self._ious if index >= (starts or {}).get(id, 0)] for id in pairs}
        js, fs = ({id: list[float]() for id in pairs} for _ in range(2))
        for index, (data, shape) in self._planes.items():
            truth, ids = np.frombuffer(zlib.decompress(data), np.uint16).reshape(shape)
            for id in (id for id in pairs if index >= (starts or {}).get(id, 0)):
                masks = ids == pairs[id], truth == id
                js[id].append(metrics.iou(*masks))
                fs[id] += [metrics.boundary_f(*masks)] if outlines else []
        return tuple(
            ObjectScore(id, fmean(js[id]), fmean(fs[id]) if outlines else None, self._changes(id, frames[id]))
            for id in sorted(pairs)
            if frames[id]
        )

    def _paired(self) -> dict[int, int]:
        """-1 for an object that no id is left for."""
        from scipy.optimize import linear_sum_assignment

        true, given = (
            sorted({pair[side] for ious in self._ious.values() for pair in ious} - {0}) for side in (0, 1)
        )
        rows, columns = ({id: place for place, id in enumerate(ids)} for ids in (true, given))
        totals = np.zeros((len(true), len(given)))
        for ious in self._ious.values():
            for pair in filter(all, ious):
                totals[rows[pair[0]], columns[pair[1]]] += ious[pair]
        chosen = zip(*linear_sum_assignment(totals, maximize=True), strict=True)
        return dict.fromkeys(true, -1) | {true[row]: given[column] for row, column in chosen}

    def _changes(self, id: int, frames: list[int]) -> int:
        def carried() -> Iterator[int]:
            for index in frames:
                yield from (b for (a, b), iou in self._ious[index].items() if a == id and b and iou > _FOUND)

        return sum(before != after for before, after in pairwise(carried()))
