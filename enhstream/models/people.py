"""Follow the people in a video: a small network on each frame that moves, and a larger one on key frames."""

from typing import NamedTuple

import cv2
import numpy as np

from enhstream.models import network
from enhstream.models.stills import Question, first_look
from enhstream.vision.background import Background, planes
from enhstream.vision.change import brightening
from enhstream.vision.resample import squeezed

_BACKGROUND_RATE = 0.1
_KEY_SHARE, _KEY_ODDS = 0.5, 5
"""A key frame's say, and the limit of its log-odds: it cannot overrule what motion has made certain."""
_NOISE, _SPECKS = 14, 5
"""A change of fewer grey levels, or in no more pixels, is not motion."""


class KeyFrame(NamedTuple):
    """A working picture, and the stills network's H×W log-odds of a person in it."""

    picture: np.ndarray
    odds: np.ndarray

    @classmethod
    def of(cls, picture: np.ndarray) -> KeyFrame:
        return cls(picture, first_look(picture, Question.PEOPLE).clip(-_KEY_ODDS, _KEY_ODDS))

    def mixed_into(self, odds: np.ndarray, picture: np.ndarray) -> np.ndarray:
        """`odds` for a later picture, moved towards the key frame's wherever that still looks the same."""
        changed_nearby = cv2.blur(_changed(picture, self.picture), (9, 9))
        share = cv2.subtract(64, changed_nearby) * np.float32(_KEY_SHARE / 64)  # type: ignore[call-overload]
        return odds + share * (self.odds - odds)


def find_people(
    picture: np.ndarray, past: Background | None = None, key: KeyFrame | None = None
) -> tuple[np.ndarray, Background]:
    """H×W float32 log-odds of a person in an H×W×3 uint8 picture, and the `past` of the next picture.

    >>> odds, past = find_people(np.full((90, 160, 3), 200, np.uint8))
    >>> odds.shape, bool((odds > 0).any())
    ((90, 160), False)
    """
    shape = network.nearest_shape(picture, network.SHAPES)
    seen = squeezed(picture, shape)
    past = past.exposed_as(seen) if past and past.subject.shape == shape else None
    (logits,) = network.ours("people").run(None, {"planes": planes(seen, past)})
    odds = cv2.resize(logits, picture.shape[1::-1])
    odds = key.mixed_into(odds, picture) if key else odds
    subject = network.as_bytes(network.chances(odds, shape))
    past = past or Background(seen.astype(np.float32), subject)
    return odds, past.updated(seen, subject, _BACKGROUND_RATE)


def outline_rests(picture: np.ndarray, before: np.ndarray, scores: np.ndarray) -> bool:
    """Whether an H×W×3 picture differs from `before` only deep inside its H×W `scores`, as a talker's does.

    >>> before, scores = np.full((40, 40, 3), 230, np.uint8), np.pad(np.ones((20, 20), np.float32), 10)
    >>> pictures = (cv2.circle(before.copy(), (x, 20), 3, 0, cv2.FILLED) for x in (20, 10))
    >>> [outline_rests(picture, before, scores) for picture in pictures]
    [True, False]
    """
    deep = cv2.erode((scores > 0.5).view(np.uint8), np.ones((5, 5), np.uint8))
    return bool(np.count_nonzero(_changed(picture, before) > 255 * deep) <= _SPECKS)


def _changed(picture: np.ndarray, before: np.ndarray) -> np.ndarray:
    """255 where any channel differs by more than noise, and else 0."""
    difference = cv2.blur(cv2.absdiff(picture, before), (2, 2))
    noise = np.full(3, _NOISE / brightening(picture, step=6))
    return cv2.bitwise_not(cv2.inRange(difference, np.zeros(3), noise))
