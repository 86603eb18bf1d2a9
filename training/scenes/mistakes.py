"""The mistakes that a network makes in unfamiliar scenes, so that it learns to mend them."""

import cv2
import numpy as np

from enhstream.vision.resample import positions
from training import dice


def spoiled(mask: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """A float mask, bent, and at times with a patch of the RGB `picture` missed or added."""
    shape, size = mask.shape, np.sqrt(mask.sum())
    bend = dice.noise(shape, dice.rng.integers(3, 12), 2) * np.float32(dice.ratio(0.005, 0.04) * size)
    mask = cv2.remap(mask, positions(*shape) + bend, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    for share, is_missed in ((0.35, True), (0.4, False)):
        if dice.chance(share):
            edge = cv2.blur(mask, (15, 15)) * (mask if is_missed else 1 - mask)
            near = np.argwhere(edge > 0.1) if dice.chance(0.75) else []
            centre = dice.one_of(near) if len(near) else dice.rng.integers(shape)
            wrong = patch(picture, centre, max(size, 20) * dice.ratio(0.2, 1.2))
            mask = mask * (1 - wrong) if is_missed else np.maximum(mask, wrong)
    return mask


def patch(picture: np.ndarray, centre: np.ndarray, reach: float) -> np.ndarray:
    """From 0 to 1: what is near to a row and column, in place and in colour."""
    y, x = centre
    soft = cv2.blur(picture, (5, 5))
    unlike = cv2.cvtColor(cv2.absdiff(soft, (*soft[y, x].tolist(), 0)), cv2.COLOR_RGB2GRAY)
    far = cv2.magnitude(*cv2.split(cv2.subtract(positions(*unlike.shape), (float(x), float(y), 0, 0))))
    return np.clip(8 - unlike * np.float32(dice.ratio(0.06, 0.25)) - far * np.float32(7 / reach), 0, 1)
