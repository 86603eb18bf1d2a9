"""Share a subject's pixels among its objects."""

from collections.abc import Callable, Sequence
from itertools import count

import cv2
import numpy as np

from enhstream.objects import nearest_filled
from enhstream.vision.resample import nearest, resized

_LEAST_SHARE = 25
_NOBODY = 1 << 16
"""Owns what has no number. As uint16 it is 0."""
_NEAR = np.ones((5, 5), np.uint8)


def owners_by_share(shares: np.ndarray, ids: Sequence[int], subject: np.ndarray) -> np.ndarray:
    """The id of each pixel of an H×W bool `subject`: whoever has most of it in h×w×N `shares`, or is nearest.

    >>> shares = np.array([[[200, 0], [90, 160], [0, 0], [0, 0]]], np.uint8)
    >>> owners_by_share(shares, [4, 7], np.array([[True, True, True, False]])).tolist()
    [[4, 7, 7, 0]]
    """
    owners, most = np.zeros(subject.shape, np.uint16), np.full(subject.shape, _LEAST_SHARE, np.uint8)
    for id, share in zip(ids, np.moveaxis(shares, 2, 0), strict=True):
        share = resized(np.ascontiguousarray(share), subject.shape)
        np.copyto(owners, id, where=share > most)
        np.maximum(most, share, out=most)
    return (owners if owners[subject].all() else nearest_filled(owners)) * subject


def enlarged(
    owners: np.ndarray,
    subject: np.ndarray,
    mask: np.ndarray,
    matte: Callable[[np.ndarray], np.ndarray] | None = None,
) -> np.ndarray:
    """The unsigned id of each pixel of a large `mask`, from the `owners` of a small bool `subject`.

    Where objects touch, `matte` decides. It makes a large alpha of small float32 scores.

    >>> owners = np.array([[3, 0, 5]])
    >>> enlarged(owners, owners > 0, np.arange(9)[None] < 8)[0, [0, 3, 6, 8]]
    array([3, 3, 5, 0], dtype=uint16)
    """
    if subject.any() and np.array_equal(owners == (only := owners.max()), subject):
        return mask.view(np.uint8) if only == 1 else mask * np.min_scalar_type(only).type(only)
    numbers = np.where(subject & (owners == 0), _NOBODY, owners.astype(np.int32))
    filled = nearest_filled(numbers).astype(np.uint16)
    if filled.min() == filled.max():
        return mask * filled.flat[0]
    ids = nearest(filled, mask.shape) * mask
    if not matte or owners.shape == mask.shape:
        return ids
    owners = owners.astype(np.uint16)
    highest, lowest = cv2.dilate(owners, _NEAR), cv2.erode(owners - np.uint16(1), _NEAR) + np.uint16(1)
    if not (seams := highest != lowest).any():
        return ids
    pixels = np.flatnonzero(nearest(seams.view(np.uint8), mask.shape).view(bool) & mask)
    rows, columns = np.divmod(pixels, mask.shape[1])
    cells = rows * len(owners) // len(mask) * owners.shape[1] + columns * owners.shape[1] // mask.shape[1]
    winners, best = ids.take(pixels), np.zeros(len(pixels), np.uint8)
    for group in _groups(set(zip(lowest[seams].tolist(), highest[seams].tolist(), strict=True))):
        plane = np.isin(owners, group)
        candidates = cv2.dilate(owners * plane, _NEAR).take(cells)
        alpha = matte(plane.astype(np.float32)).take(pixels) * (candidates > 0)
        winners, best = np.where(alpha > best, candidates, winners), np.maximum(alpha, best)
    ids.put(pixels, winners)
    return ids


def _groups(neighbours: set[tuple[int, int]]) -> list[list[int]]:
    """Objects of which no two touch can share a matte, so a crowd needs only a few.

    >>> _groups({(1, 2), (2, 3), (3, 4)})
    [[1, 3], [2, 4]]
    """
    places: dict[int, int] = {}
    for id in sorted({id for pair in neighbours for id in pair}):
        taken = {places[low] for low, high in neighbours if high == id}
        places[id] = next(place for place in count() if place not in taken)
    return [[id for id in places if places[id] == place] for place in sorted({*places.values()})]
