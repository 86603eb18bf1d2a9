"""Key a subject off a plain backdrop or a screen, at full size."""

import cv2
import numpy as np

from enhstream.vision.blobs import border, grown
from enhstream.vision.resample import around

_FLAT = 4
"""Grey levels within which a backdrop stays, and"""
_INK = 48
"""those by which a stroke differs from it."""
_VIVID = 70
"""Grey levels by which a screen's green or blue exceeds its red."""


def backdrop_colour(small: np.ndarray, subject: np.ndarray) -> tuple[float, ...] | None:
    """The colour along an H×W×3 picture's sides, away from the H×W bool `subject`, if that is all one.

    >>> [*map(int, backdrop_colour(np.full((5, 5, 3), 250, np.uint8), np.eye(5, dtype=bool)))]
    [250, 250, 250]
    """
    colours = border(small)[~border(subject)]
    if not len(colours):
        return None
    colour = np.median(colours, axis=0)
    return tuple(colour) if (np.abs(colours - colour).max(axis=1) <= _FLAT).mean() > 0.95 else None


def screen_colour(small: np.ndarray, subject: np.ndarray) -> tuple[float, ...] | None:
    """The same, if most of that is a vivid green or blue, however unevenly lit.

    >>> screen_colour(np.full((5, 5, 3), (20, 180, 60), np.uint8), np.eye(5, dtype=bool))
    (20.0, 180.0, 60.0)
    """
    inset = np.s_[(rim := min(subject.shape) // 40) : -rim or None]  # video often has a dark line around it
    colours = border(small[inset, inset])[~border(subject[inset, inset])].astype(np.int16)
    is_vivid = np.maximum(colours[:, 1], colours[:, 2]) - colours[:, 0] > _VIVID
    return (
        tuple(np.median(colours[is_vivid], axis=0).tolist()) if is_vivid.sum() > 0.7 * len(colours) else None
    )


def with_gaps(scores: np.ndarray, small: np.ndarray, screen: tuple[float, ...]) -> np.ndarray:
    """H×W `scores` with the specks where the screen shows through. More than specks are the subject's own.

    >>> small = cv2.circle(np.zeros((30, 30, 3), np.uint8), (9, 9), 1, (20, 180, 60), cv2.FILLED)
    >>> with_gaps(np.ones((30, 30), np.float32), small, (25, 170, 60))[9, [9, 19]].tolist()
    [0.0, 1.0]
    """
    is_screen = cv2.inRange(small, np.subtract(screen, _INK), np.add(screen, _INK)) > 0
    are_specks = np.count_nonzero(is_screen & (scores > 0.5)) < 0.02 * np.count_nonzero(scores > 0.5)
    return scores * ~is_screen if are_specks else scores


def without_false_holes(scores: np.ndarray, small: np.ndarray) -> np.ndarray:
    """H×W `scores` with those holes filled that lie in a smooth area of the picture which they mostly mark.

    An opening has an edge around it. Without one, a hole is only a pale product that looks like its backdrop.

    >>> small = np.pad(np.full((7, 7, 3), 245, np.uint8), ((3, 3), (3, 3), (0, 0)), constant_values=255)
    >>> scores = np.float32(small[..., 0] < 255)
    >>> scores[6, 6] = 0
    >>> float(without_false_holes(scores, small)[6, 6])
    1.0
    """
    rise = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    faces = _numbered(cv2.inRange(rise, (0,) * 3, (_FLAT,) * 3), connectivity=4)
    holes = _numbered((scores <= 0.5).view(np.uint8))
    is_false = _mostly(holes, _mostly(faces, scores > 0.5))
    return np.maximum(scores, grown(is_false, 1))


def _numbered(mask: np.ndarray, connectivity: int = 8) -> np.ndarray:
    return cv2.connectedComponents(mask, connectivity=connectivity)[1]


def _mostly(pieces: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Those of the numbered pieces that are mostly marked, and do not touch the border."""
    areas = np.bincount(pieces.ravel())
    is_marked = 2 * np.bincount(pieces[marks], minlength=len(areas)) > areas
    is_marked[0] = is_marked[border(pieces)] = False
    return is_marked[pieces]


def keyed(alpha: np.ndarray, image: np.ndarray, colour: tuple[float, ...], reach: int) -> np.ndarray:
    """H×W uint8 `alpha` with the strokes that it touches, less the backdrop `reach` pixels from its outline.

    Deeper inside, the mask is trusted: a product may well have the backdrop's colour.

    >>> image = cv2.line(np.full((21, 21, 3), 255, np.uint8), (2, 2), (18, 18), (0, 0, 0))
    >>> rough = cv2.line(np.zeros((21, 21), np.uint8), (2, 2), (18, 18), 255, 3)
    >>> keyed(rough, image, (255, 255, 255), reach=3)[10, 9:12].tolist()
    [0, 255, 0]
    """
    red, green, blue = cv2.split(cv2.absdiff(image, (*colour, 0)))  # type: ignore[call-overload]
    ink = cv2.max(cv2.max(red, green), blue)
    window = around(ink > _INK, margin=1.2)
    if window is None:
        return alpha
    ink, inside, result = ink[window], alpha[window] > 127, alpha.copy()
    square = np.ones((2 * reach + 1,) * 2, np.uint8)
    cover = cv2.max(alpha[window], _touched(cv2.morphologyEx(ink, cv2.MORPH_TOPHAT, square) > _INK, inside))
    # Beside the backdrop, a pixel is as opaque as it is near to the strongest colour around it.
    small_square = np.ones((5, 5), np.uint8)
    strongest = cv2.dilate(ink, small_square)
    is_edge = cv2.erode(ink, small_square) <= cv2.max(strongest // 8, _FLAT)
    key = cv2.divide(cv2.subtract(ink, _FLAT), cv2.subtract(strongest, _FLAT), scale=255)  # type: ignore[call-overload]
    near_ink = cv2.dilate(ink, square) > _INK
    shallow = cv2.erode(inside.view(np.uint8), square) == 0
    result[window] = np.where(
        is_edge & near_ink & shallow, cv2.min(key, cv2.dilate(cover, small_square)), cover
    )
    return result


def _touched(strokes: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """255 on the connected strokes that lie partly inside."""
    count, numbers = cv2.connectedComponents(strokes.view(np.uint8))
    shares = np.bincount(numbers[strokes], inside[strokes], count) / np.bincount(
        numbers[strokes], None, count
    ).clip(1)
    return (np.uint8(255) * (shares > 0.2))[numbers]
