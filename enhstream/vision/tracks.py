"""Keep the same number on the same region from frame to frame."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from enhstream.graph.jit import kernel
from enhstream.layers import read_only

_COLOUR_SCALE = 60
"""Grey levels by which mean colours may differ before regions stop looking alike."""


@dataclass(frozen=True)
class Region:
    """In working pixels and grey levels: its area, and its mean (x, y) and colour."""

    area: float
    centre: np.ndarray
    colour: np.ndarray
    unseen: int = 0
    """Frames since it was last there."""


def regions(labels: np.ndarray, picture: np.ndarray, first: int = 0) -> dict[int, Region]:
    """The regions of H×W `labels` that are numbered `first` or higher, with an H×W×3 picture's colours.

    >>> (region,) = regions(np.array([[0, 4, 4]]), np.zeros((1, 3, 3), np.uint8), first=1).values()
    >>> region.area, region.centre.tolist()
    (2.0, [1.5, 0.0])
    """
    sums = _sums(read_only(labels.astype(np.int32, copy=False)), read_only(picture), first)
    found = ((int(n), sums[n, 0], sums[n, 1:] / sums[n, 0]) for n in np.flatnonzero(sums[:, 0]))
    return {number: Region(float(area), means[:2], means[2:]) for number, area, means in found}


@kernel
def _sums(labels: np.ndarray, picture: np.ndarray, first: int) -> np.ndarray:
    """For each label, the sums of 1, x, y, red, green and blue over its pixels."""
    sums = np.zeros((labels.max() + 1, 6), np.int64)
    for y in range(len(labels)):
        start = 0
        for end in range(1, labels.shape[1] + 1):  # a run of one label at a time
            if end < labels.shape[1] and labels[y, end] == labels[y, start]:
                continue
            if labels[y, start] >= first:
                red = green = blue = 0
                for x in range(np.uint64(start), np.uint64(end)):
                    red, green, blue = (
                        red + picture[y, x, 0],
                        green + picture[y, x, 1],
                        blue + picture[y, x, 2],
                    )
                run = end - start
                for term, total in enumerate((run, run * (start + end - 1) // 2, run * y, red, green, blue)):
                    sums[labels[y, start], term] += total
            start = end
    return sums


def match(
    now: dict[int, Region],
    known: dict[int, Region],
    labels: np.ndarray,
    previous: np.ndarray,
    least: float | None,
) -> dict[int, int]:
    """Pair the regions of `labels` with known ones, by overlap with `previous`, nearness and colour.

    Pairs that are less alike than `least` (of 2) stay apart. With None, as many as can be are paired.

    >>> labels, previous = np.array([[1, 1, 0, 2]]), np.array([[7, 0, 0, 5]])
    >>> now, known = (regions(one, np.zeros((1, 4, 3), np.uint8), first=1) for one in (labels, previous))
    >>> sorted(match(now, known, labels, previous, least=0.1).items())
    [(1, 7), (2, 5)]
    """
    if not (now and known):
        return {}
    both = (read_only(plane.astype(np.int32, copy=False)) for plane in (labels, previous))
    overlaps = _overlaps(*both, max(now) + 1, max(known) + 1)
    shared = overlaps[list(now)][:, list(known)]
    if shared.size == 1 and 2 * shared.item() > max(one.area for one in (*now.values(), *known.values())):
        return dict(zip(now, known, strict=True))  # the usual case, of one person
    (area, centre, colour), (old_area, old_centre, old_colour) = _columns(now), _columns(known)
    reach = 2 * np.sqrt(np.maximum(area[:, None], old_area))
    near = np.exp(-np.linalg.norm(centre[:, None] - old_centre, axis=2) / reach)
    similar = np.exp(-np.linalg.norm(colour[:, None] - old_colour, axis=2) / _COLOUR_SCALE)
    likeness = shared / np.maximum(area[:, None] + old_area - shared, area[:, None]) + near * similar
    chosen = _best_overall(likeness) if least is None else _best_first(likeness, least)
    return {list(now)[new]: list(known)[old] for new, old in chosen}


@kernel
def _overlaps(labels: np.ndarray, previous: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """How many pixels each label shares with each previous one."""
    counts, now, before = np.zeros((rows, columns), np.int32), labels.ravel(), previous.ravel()
    start = 0
    for end in range(1, len(now) + 1):
        if end == len(now) or now[end] != now[start] or before[end] != before[start]:
            if now[start] < rows and before[start] < columns:
                counts[now[start], before[start]] += end - start
            start = end
    return counts


def aged(known: dict[int, Region], patience: int) -> dict[int, Region]:
    """The regions one frame later, without those unseen for longer than `patience`.

    >>> known = {number: Region(1, np.zeros(2), np.zeros(3), unseen=number) for number in (3, 9)}
    >>> {number: region.unseen for number, region in aged(known, patience=5).items()}
    {3: 4}
    """
    return {
        n: replace(region, unseen=region.unseen + 1)
        for n, region in known.items()
        if region.unseen <= patience
    }


def _best_first(likeness: np.ndarray, least: float) -> Iterator[tuple[int, int]]:
    """Pairs of a row and a column, each used once. A good pair is never given up for two fair ones."""
    while likeness.max() >= least:
        row, column = divmod(int(likeness.argmax()), likeness.shape[1])
        likeness[row] = likeness[:, column] = -1
        yield row, column


def _best_overall(likeness: np.ndarray) -> Iterator[tuple[int, int]]:
    from scipy.optimize import linear_sum_assignment

    return zip(*linear_sum_assignment(likeness, maximize=True), strict=True)


def _columns(found: dict[int, Region]) -> tuple[np.ndarray, ...]:
    return tuple(
        np.array([getattr(r, name) for r in found.values()]) for name in ("area", "centre", "colour")
    )
