"""Drawn scenes whose right answer is obvious, and ways to run stages on them."""

from fractions import Fraction

import cv2
import numpy as np

from enhstream import Frame, Stream
from enhstream.stream.config import Config
from enhstream.stream.walker import Walker

RED, BLUE, YELLOW, WALL = (210, 40, 40), (30, 60, 220), (235, 190, 30), (200, 198, 190)


def disc(x, y, radius, shape=(240, 320)):
    rows, columns = np.indices(shape)
    return np.hypot(columns - x, rows - y) <= radius


def wall(shape=(240, 320), colour=WALL, texture=4.0, seed=0):
    grain = cv2.GaussianBlur(np.random.default_rng(seed).standard_normal((*shape, 1)), (0, 0), 2)
    return (np.array(colour) + texture * grain[..., None] / grain.std()).clip(0, 255).astype(np.uint8)


def painted(background, *things):
    """`things` are pairs of a mask and a colour."""
    picture = background.copy()
    for mask, colour in things:
        picture[mask] = colour
    return picture


def iou(one, other):
    return (one & other).sum() / (one | other).sum() if (one | other).any() else 1.0


def through(stages, frames):
    """The frames after a row of stages, written as in a config. Each is a picture or (picture, layers)."""
    config = Config.parse({"stages": stages})
    with Walker(config, config) as walker:
        walker.walk(Stream())
        pairs = (frame if isinstance(frame, tuple) else (frame, {}) for frame in frames)
        return [
            walker.process(Frame(picture, index, Fraction(index, 30), layers=layers)).frame
            for index, (picture, layers) in enumerate(pairs)
        ]
