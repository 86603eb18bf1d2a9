"""What the `callers` network is shown, and what it remembers of its answer."""

from enum import IntEnum

import cv2
import numpy as np

from enhstream.graph.jit import kernel
from enhstream.vision.background import NEUTRAL, Background
from enhstream.vision.change import brightening

CALL_SHAPES = ((128, 224), (144, 192), (160, 160), (192, 144), (224, 128), (96, 288))
"""The heights and widths at which it sees a video. A still is seen at `network.SHAPES`."""
HINTS = 4
"""At half size: its last answer, and how red, green and blue differ from the background."""


class Who(IntEnum):
    """The network's answers, by their numbers."""

    NEAR = 0
    NEAREST = 1
    EVERYONE = 2


def inputs(picture: np.ndarray, past: Background | None) -> tuple[dict[str, np.ndarray], Background | None]:
    """Those for an H×W×3 picture, brightened if it is dim; and the past under that picture's exposure.

    >>> shown, _ = inputs(np.full((2, 2, 3), 46, np.uint8), None)
    >>> shown["picture"][0, 0].tolist(), shown["hints"].tolist()
    ([230, 230, 230], [[[128, 128, 128, 128]]])
    """
    half = _halved(picture)
    gain = brightening(half, step=3, share=0.98)
    if past and past.subject.shape == half.shape[:2]:
        past = past.exposed_as(half)
        change = cv2.addWeighted(half, 2 * gain, past.colours, -2 * gain, NEUTRAL, dtype=cv2.CV_8U)
        hints = cv2.merge([past.subject, change])
    else:
        past, hints = None, np.full((*half.shape[:2], HINTS), NEUTRAL, np.uint8)
    return {
        "picture": cv2.convertScaleAbs(picture, alpha=gain) if gain > 1 else picture,
        "hints": hints,
    }, past


def remembered(past: Background | None, picture: np.ndarray, odds: np.ndarray, rate: float) -> Background:
    """The past of the next picture, from the 3×H/2×W/2 log-odds for this one."""
    half, levels = _halved(picture), _levels(odds)
    return past.updated(half, levels, rate) if past else Background(half.astype(np.float32), levels)


def _halved(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(picture, None, fx=0.5, fy=0.5)


@kernel(fastmath=True)
def _levels(odds: np.ndarray) -> np.ndarray:
    """All three answers in one plane: 255 for the nearest person, 208 for others near, and 80 for the far."""
    levels, f = np.empty(odds.shape[1:], np.uint8), np.float32
    for y in range(odds.shape[1]):
        for x in range(odds.shape[2]):
            level = f(0.5)
            for who, weight in enumerate((f(128), f(47), f(80))):
                level += weight * min(max(f(0.5) + odds[who, y, x] / f(6), f(0)), f(1))
            levels[y, x] = np.uint8(level)
    return levels
