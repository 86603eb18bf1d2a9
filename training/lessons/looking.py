"""One look by the subject network, as a step of a lesson."""

import cv2
import numpy as np

from enhstream.models.network import chances
from enhstream.models.subject import SIDE, Query
from enhstream.vision.resample import Window, part_of
from training import dice
from training.lessons import Lesson, Sample


def ask(query: Query, window: Window, truth: np.ndarray) -> Lesson[tuple[np.ndarray, np.ndarray]]:
    """The result is `rough` with the answer in the window, and the keys."""
    target = cv2.resize(part_of(truth, window, query.rough.shape), (SIDE, SIDE))
    reply = yield Sample(query.inputs(window), [target])
    chance = query.rough.copy()
    chance[window] = chances(reply.odds[0], chance[window].shape)
    return chance, reply.keys


def close(query: Query) -> Window:
    return query.near(dice.ratio(1.1, 1.7))
