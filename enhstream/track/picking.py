"""Turn a box and clicks into the chance of the thing that they mean."""

import cv2
import numpy as np

from enhstream.models.stills import second_opinion
from enhstream.models.subject import Marks, Query
from enhstream.vision.blobs import grown
from enhstream.vision.change import brightening
from enhstream.vision.resample import Window, resized

_CLOSER_LOOKS = 2
_POSSIBLE = 0.3
_WAIST = 0.65
"""Things that touch are told apart where the mask narrows to this share of its greatest thickness."""
_SAME_THING = 0.6
"""The IoU above which the stills network, which knows nothing of the marks, is taken to mean what they do."""


def picked(image: np.ndarray, current: np.ndarray, marks: Marks) -> np.ndarray:
    """`current`, a chance of working size that may be all zero, once the marks are obeyed.

    >>> image = cv2.circle(np.full((90, 160, 3), 220, np.uint8), (40, 45), 22, (200, 0, 0), cv2.FILLED)
    >>> image = cv2.circle(image, (120, 45), 22, (0, 0, 200), cv2.FILLED)
    >>> chance = picked(image, np.zeros((90, 160), np.float32), Marks(points=((0.25, 0.5),)))
    >>> (chance[45, [40, 120]] > 0.5).tolist()
    [True, False]
    """
    query = Query(image, current, brightening(resized(image, current.shape)), marks=marks, is_chosen=True)
    chance = _without_refused(query.look_twice(query.near() if marks.box else query.whole), marks)
    is_fresh = not (marks.box or current.any())
    query = query._replace(rough=_clicked_parts(chance, marks) if is_fresh else chance)
    window = query.near()
    if is_fresh:
        query = query._replace(rough=_clicked_lobes(query.rough, marks))
    for _ in range(_CLOSER_LOOKS):
        query = query._replace(rough=_without_refused(_closer(query, window), marks))
        window = query.near()
    return _mended(current, query.rough, marks) if current.any() and not marks.box else query.rough


def _closer(query: Query, window: Window) -> np.ndarray:
    """The chance by a look at the window, with the stills network's help along the outline."""
    chance = query.look_twice(window)
    (mean, theirs), ours = second_opinion(query.image, chance, window), chance[window] > 0.5
    if np.count_nonzero(ours & theirs) > _SAME_THING * np.count_nonzero(ours | theirs):
        np.copyto(chance[window], mean, where=grown(ours, 3))  # farther off lie the neighbours
    return chance


def _clicked_parts(chance: np.ndarray, marks: Marks) -> np.ndarray:
    """So that the next, closer look is at the thing that was clicked, and not also at its neighbours."""
    _, parts = cv2.connectedComponents((chance > _POSSIBLE).view(np.uint8))
    return chance * np.isin(parts, [0, *_under(parts, marks.points)])


def _clicked_lobes(chance: np.ndarray, marks: Marks) -> np.ndarray:
    """Without what lies beyond a waist. The next look takes that back if it belongs to the same thing."""
    depth = cv2.distanceTransform((chance > 0.5).view(np.uint8), cv2.DIST_L2, 3)
    _, lobes = cv2.distanceTransformWithLabels((depth <= _WAIST * depth.max()).view(np.uint8), cv2.DIST_L2, 3)
    return chance * np.isin(lobes, _under(lobes, marks.points))


def _without_refused(chance: np.ndarray, marks: Marks) -> np.ndarray:
    """Of several separate things, one that the network keeps against a click is removed whole."""
    count, parts = cv2.connectedComponents((chance > _POSSIBLE).view(np.uint8))
    refused = {*_under(parts, marks.not_points)} - {0, *_under(parts, marks.points)}
    return chance * ~grown(np.isin(parts, [*refused]), 2) if 0 < len(refused) < count - 1 else chance


def _under(parts: np.ndarray, points: tuple[tuple[float, float], ...]) -> list[int]:
    return [int(parts[int(y * parts.shape[0]), int(x * parts.shape[1])]) for x, y in points]


def _mended(current: np.ndarray, new: np.ndarray, marks: Marks) -> np.ndarray:
    """A correction changes only what is connected to its clicks (Chen and others, 2022)."""
    _, parts = cv2.connectedComponents(((current > 0.5) != (new > 0.5)).view(np.uint8), connectivity=4)
    clicked = parts[grown(pins(marks, parts.shape) != 0, 2)]
    return np.where(grown(np.isin(parts, clicked[clicked > 0])), new, current)


def pins(marks: Marks, shape: tuple[int, ...]) -> np.ndarray:
    """Float32: 1 where the marks say that a pixel is the subject, -1 where it is not, and else 0.

    >>> pins(Marks(points=((0.1, 0.5),), box=(0, 0, 0.6, 1)), (1, 5)).tolist()
    [[1.0, 1.0, 0.0, -1.0, -1.0]]
    """
    size = np.array(shape[1::-1])
    plane = np.full(shape[:2], -1 if marks.box else 0, np.float32)
    if marks.box:
        (left, top), (right, bottom) = np.floor(marks.box[:2] * size).clip(0), np.ceil(marks.box[2:] * size)
        plane[int(top) : int(bottom), int(left) : int(right)] = 0
    for radius in (1, 0):
        for points, side in ((marks.points, 1), (marks.not_points, -1)):
            for point in points:
                cv2.circle(plane, np.multiply(point, size).astype(int).tolist(), radius, side, cv2.FILLED)
    return plane
