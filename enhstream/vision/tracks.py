"""Keep the same number on the same region from frame to frame."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from enhstream.vision.resample import positions

_COLOUR_SCALE = 60
"""Grey levels by which mean colours may differ before regions stop looking alike."""


@dataclass(frozen=True)
class Region:
    area: float
    centre: np.ndarray
    colour: np.ndarray
    unseen: int = 0
    """Frames since it was last there."""


def regions(labels: np.ndarray, picture: np.ndarray, first: int = 0) -> dict[int, Region]:
    """The regions that are numbered `first` or higher."""
    at = np.flatnonzero(labels >= first)
    numbers = labels.ravel()[at].astype(np.intp)
    areas = np.bincount(numbers)
    features = (*positions(*labels.shape).reshape(-1, 2).take(at, 0).T, *picture.reshape(-1, 3).take(at, 0).T)
    means = np.column_stack([np.bincount(numbers, feature) for feature in features]) / areas.clip(1)[:, None]
    return {int(n): Region(float(areas[n]), means[n, :2], means[n, 2:]) for n in np.flatnonzero(areas)}


def match(
    now: dict[int, Region],
    known: dict[int, Region],
    labels: np.ndarray,
    previous: np.ndarray,
    least: float | None,
) -> dict[int, int]:
    """Pair the regions of `labels` with known ones, by overlap with `previous`, nearness and colour.

    Pairs that are less alike than `least` (of 2) stay apart. With None, as many as can be are paired.
    """
    if not (now and known):
        return {}
    stride = max(known) + 1
    pairs = labels.ravel().astype(np.intp) * stride + previous.ravel()
    overlaps = np.bincount(pairs, minlength=(max(now) + 1) * stride).reshape(-1, stride)
    shared = overlaps[np.ix_(list(now), list(known))]
    (area, centre, colour), (old_area, old_centre, old_colour) = _columns(now), _columns(known)
    reach = 2 * np.sqrt(np.maximum(area[:, None], old_area))
    near = np.exp(-np.linalg.norm(centre[:, None] - old_centre, axis=2) / reach)
    similar = np.exp(-np.linalg.norm(colour[:, None] - old_colour, axis=2) / _COLOUR_SCALE)
    likeness = shared / np.maximum(area[:, None] + old_area - shared, area[:, None]) + near * similar
    chosen = _best_overall(likeness) if least is None else _best_first(likeness, least)
    return {list(now)[new]: list(known)[old] for new, old in chosen}


def aged(known: dict[int, Region], patience: int) -> dict[int, Region]:
    """The regions one frame later, without those unseen for longer than `patience`."""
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
