"""Find the palm in the mask of a hand, which may have its forearm with it."""

import cv2
import numpy as np

from enhstream.vision.resample import fitted, resized

_SIZE = 96
_FINGERS = 3.4
"""A fingertip is at most so many of the palm's radii from its centre."""


def palm(hand: np.ndarray, cut_sides: tuple[bool, bool, bool, bool]) -> tuple[float, float]:
    """The x and y of the largest circle that fits near the far end of a uint8 mask of 0 and 1.

    The mask fills its array. `cut_sides` says which of top, bottom, left and right are the picture's edge.

    >>> arm = np.zeros((90, 31), np.uint8)
    >>> arm[25:, 9:22] = 1
    >>> palm(cv2.circle(arm, (15, 15), 15, 1, -1), (False, True, False, False))
    (15.0, 15.0)
    """
    small = resized(hand * np.uint8(255), fitted(hand.shape, _SIZE))
    inside = (small > small.max() // 2).view(np.uint8)
    radii = cv2.distanceTransform(np.pad(inside, 1), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    pixels = np.argwhere(inside)
    sides = np.array([pixels[:, axis] == end for axis in (0, 1) for end in (0, inside.shape[axis] - 1)])
    entry = pixels[sides[list(cut_sides)].any(axis=0)]
    if len(entry):
        tip = pixels[np.linalg.norm(pixels - entry.mean(axis=0), axis=1).argmax()]
    else:  # the fingers are what is thin; a fist is held up
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (1 + 2 * round(0.6 * radii.max()),) * 2)
        thin = np.argwhere(cv2.morphologyEx(np.pad(inside, 1), cv2.MORPH_TOPHAT, disc)[1:-1, 1:-1])
        tip = np.average([pixels[0], *thin], 0, [0.7 * radii.max() ** 2] + [1] * len(thin))
    sizes = radii[inside > 0]
    # Of circles that are nearly as large, the nearer to the tip: a fist is no wider than its arm.
    away = np.linalg.norm(pixels - tip, axis=1)
    row, column = pixels[np.where(away <= _FINGERS * sizes, sizes - 0.1 * away, -away).argmax()]
    down, across = np.divide(hand.shape, inside.shape)
    return float((column + 0.5) * across - 0.5), float((row + 0.5) * down - 0.5)
