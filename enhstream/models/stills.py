"""The stills network: the larger one, which sees a picture with no hints. `docs/model.md` describes it."""

from enum import IntEnum

import cv2
import numpy as np

from enhstream.models import network
from enhstream.vision.change import brightening
from enhstream.vision.resample import Window, around, fitted, part_of, resized, squeezed

_MOST_WEIGHT = 4
"""The log-odds of a second opinion. A first one that is certain has 4.6, and so prevails."""


class Question(IntEnum):
    """The network's outputs, by their numbers."""

    STANDS_OUT = 0
    PEOPLE = 1


def first_look(
    picture: np.ndarray, question: Question = Question.STANDS_OUT, is_quick: bool = False
) -> np.ndarray:
    """H×W float32 log-odds for an H×W×3 uint8 picture. A quick look sees three fifths as many pixels.

    >>> picture = cv2.circle(np.full((90, 120, 3), 230, np.uint8), (60, 45), 25, (200, 30, 30), cv2.FILLED)
    >>> (first_look(picture)[45, [5, 60]] > 0).tolist()
    [False, True]
    """
    shape = network.nearest_shape(picture, network.QUICK_SHAPES if is_quick else network.SHAPES)
    seen = squeezed(picture, shape)
    seen = cv2.convertScaleAbs(seen, alpha=brightening(picture))
    return cv2.resize(network.ours("stills").run(None, {"picture": seen})[question], picture.shape[1::-1])


def second_opinion(image: np.ndarray, chance: np.ndarray, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """Take a quick look at a window on an H×W `chance`, which is `image` at working size.

    The results are of the window's size: the mean of both opinions as a chance, and what stands out as bools.

    >>> image = cv2.circle(np.full((180, 240, 3), 230, np.uint8), (120, 90), 40, (200, 30, 30), cv2.FILLED)
    >>> mean, _ = second_opinion(image, np.full((90, 120), 0.5, np.float32), np.s_[10:80, 20:100])
    >>> (mean[35, [5, 40]] > 0.5).tolist()
    [False, True]
    """
    odds, own = first_look(_view(image, window, chance.shape), is_quick=True), chance[window]
    odds = cv2.resize(odds, own.shape[::-1]).clip(-_MOST_WEIGHT, _MOST_WEIGHT)
    return network.chance_of((network.log_odds(own) + odds) / 2), odds > 0


def closer_look(image: np.ndarray, odds: np.ndarray, question: Question) -> np.ndarray:
    """`odds`, of working size, with a second opinion from a mirrored view of that part of `image` alone.

    >>> image = cv2.circle(np.full((180, 240, 3), 230, np.uint8), (120, 90), 40, (200, 30, 30), cv2.FILLED)
    >>> odds = closer_look(image, first_look(image[::2, ::2]), Question.STANDS_OUT)
    >>> (odds[45, [5, 60]] > 0).tolist()
    [False, True]
    """
    window = around(odds > 0, margin=1.3) or np.s_[0 : odds.shape[0], 0 : odds.shape[1]]
    second = first_look(cv2.flip(_view(image, window, odds.shape), 1), question)
    odds = odds.copy()
    odds[window] = (odds[window] + cv2.resize(cv2.flip(second, 1), odds[window].shape[::-1])) / 2
    return odds


def _view(image: np.ndarray, window: Window, shape: tuple[int, ...]) -> np.ndarray:
    """The part of `image` in a window on a working picture of `shape`, at most as long as that picture."""
    part = part_of(image, window, shape)
    return resized(part, fitted(part.shape, max(shape)))
