"""Find the people in a picture, with what the last one showed."""

import math

import cv2
import numpy as np

from enhstream.vision import network
from enhstream.vision.background import Background, planes
from enhstream.vision.resample import around, fitted, part_of, resized

SHAPES = ((160, 256), (160, 224), (192, 192), (224, 160), (256, 160))
"""The heights and widths that the network was trained at."""
_BACKGROUND_RATE = 0.1


def find_people(picture: np.ndarray, past: Background | None) -> tuple[np.ndarray, Background]:
    """The log-odds of a person, at the picture's size, and the `past` of the next picture."""
    rows, columns = picture.shape[:2]
    shape = min(SHAPES, key=lambda shape: abs(math.log(shape[0] * columns / (shape[1] * rows))))
    seen = network.squeezed(picture, shape)
    past = past.exposed_as(seen) if past and past.subject.shape == shape else None
    logits = network.logits("people", planes(seen, past))
    subject = cv2.convertScaleAbs(network.chances(logits, shape), alpha=255)
    past = past or Background(seen.astype(np.float32), subject)
    return cv2.resize(logits, (columns, rows)), past.updated(seen, subject, _BACKGROUND_RATE)


def look_closer(image: np.ndarray, small: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """`odds`, which `find_people` gave for `small`, with a second opinion from a mirrored, closer view."""
    window = around(odds > 0, margin=1.3) or np.s_[0 : odds.shape[0], 0 : odds.shape[1]]
    view = cv2.flip(part_of(image, window, odds.shape), 1)
    second = find_people(resized(view, fitted(view.shape, max(small.shape))), None)[0]
    odds = odds.copy()
    odds[window] = (odds[window] + cv2.resize(cv2.flip(second, 1), odds[window].shape[::-1])) / 2
    return odds
