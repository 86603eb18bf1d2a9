"""Find the palm in the mask of a hand, which may have its forearm with it."""

from typing import NamedTuple

import cv2
import numpy as np

from enhstream.vision.resample import fitted, resized

_SIZE = 96
_FINGERS = 3.4
"""A fingertip is at most so many of the palm's radii from its centre."""
_ARM = 2.2
"""A part that is so many times as long as it is wide has two ends."""
_NOISE, _CLEAR_LEAD = 0.02, 0.3
"""Of a rod that turns about one end, the lead is 0.58; of one that only slides, 0."""


class Swing(NamedTuple):
    """Which end of an arm has moved more, over about half its length of travel. That one is the hand."""

    lead: np.ndarray = np.zeros(2)
    """The sum of each frame's covariance of speed with place, as (row, column)."""
    travel: float = 0
    hand_end: np.ndarray | None = None
    """The direction from the elbow, as (row, column); None while it is not clear."""
    may_enter: bool = True
    """Whether it has always touched the picture's edge, and so probably comes in from there."""

    def after(self, pixels: np.ndarray, speeds: np.ndarray, is_at_edge: bool) -> Swing:
        """Given the N×2 rows and columns of the part in the next frame, and how far each has moved.

        >>> rod = np.argwhere(np.ones((30, 4)))
        >>> Swing().after(rod, rod[:, 0] / 5, is_at_edge=True).hand_end.round().tolist()
        [1.0, 0.0]
        """
        offsets, speed = pixels - pixels.mean(axis=0), float(speeds.mean())
        variances, axes = np.linalg.eigh(offsets.T @ offsets / len(pixels) + np.eye(2) / 12)
        width, length = np.sqrt(12 * variances)
        is_arm = length > _ARM * width
        # An arm that points at the camera may come out of that the other way up.
        kept = np.exp(-2 * speed / length) * (1 if is_arm else 0.3)
        lead = kept * self.lead + speeds @ offsets / len(pixels) / np.sqrt(variances[1])
        travel = kept * self.travel + speed
        along, may_enter = lead @ axes[:, 1] / (travel + 1), self.may_enter and is_at_edge
        is_clear = is_arm and abs(along) > (_CLEAR_LEAD if may_enter else _NOISE)
        return Swing(lead, travel, np.sign(along) * axes[:, 1] if is_clear else None, may_enter)


def palm(
    hand: np.ndarray, cut_sides: tuple[bool, bool, bool, bool], hand_end: np.ndarray | None = None
) -> tuple[float, float]:
    """The x and y of the largest circle that fits near the far end of a uint8 mask of 0 and 1.

    The mask fills its array. `cut_sides` says which of top, bottom, left and right are the picture's edge.
    An arm is taken to come in from there, unless its `hand_end` is known.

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
    if hand_end is not None and (tip - pixels.mean(axis=0)) @ hand_end < 0:
        tip = pixels[(pixels @ hand_end).argmax()]
    sizes = radii[inside > 0]
    # Of circles that are nearly as large, the nearer to the tip: a fist is no wider than its arm.
    away = np.linalg.norm(pixels - tip, axis=1)
    row, column = pixels[np.where(away <= _FINGERS * sizes, sizes - 0.1 * away, -away).argmax()]
    down, across = np.divide(hand.shape, inside.shape)
    return float((column + 0.5) * across - 0.5), float((row + 0.5) * down - 0.5)
