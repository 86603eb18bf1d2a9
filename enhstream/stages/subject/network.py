"""The subject network: what stands out, or the thing that a rough mask points at."""

import cv2
import numpy as np

from enhstream.vision.network import chances, logits, squeezed
from enhstream.vision.resample import around, part_of

SHAPE = (160, 160)


def look(picture: np.ndarray, shape: tuple[int, ...], *hints: np.ndarray | None) -> np.ndarray:
    """The chance of the subject, at `shape`. The hints, from 0 to 1, are a rough mask and any motion."""
    planes = np.zeros((*SHAPE, 5), np.uint8)
    planes[..., :3] = squeezed(picture, SHAPE)
    for channel, hint in enumerate(hints, start=3):
        if hint is not None:
            planes[..., channel] = cv2.convertScaleAbs(cv2.resize(hint, SHAPE), alpha=255)
    return chances(logits("subject", planes), shape)


def follow(image: np.ndarray, rough: np.ndarray, motion: np.ndarray | None) -> np.ndarray:
    """The chance that each pixel is on the object that `rough` hints at. The planes are of working size.

    The network looks at a window around the hint, cut from the full image, so it sees small things closely.
    """
    chance = np.zeros(rough.shape, np.float32)
    if window := around(rough > 0.3, margin=1.25):
        hints = rough[window], None if motion is None else motion[window]
        chance[window] = look(part_of(image, window, rough.shape), chance[window].shape, *hints)
    return chance
