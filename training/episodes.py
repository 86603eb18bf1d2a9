"""Episodes: runs of samples in which each goes on from the network's answer to the last."""

from collections.abc import Generator
from typing import TypeVar

import cv2
import numpy as np
from footage import Footage

from enhstream.models.subject import SIDE, Sight
from enhstream.vision.resample import Window, part_of, positions

T = TypeVar("T")
Sample = tuple[dict[str, np.ndarray], np.ndarray]
Episode = Generator[Sample, tuple[np.ndarray, np.ndarray], T]
WORKING = 200


class Episodes(Footage):
    def ask(self, sight: Sight, window: Window, truth: np.ndarray) -> Episode[tuple[np.ndarray, np.ndarray]]:
        """Show one sample. The result is `rough` with the answer in the window, and the keys."""
        target = cv2.resize(part_of(truth, window, sight.rough.shape), (SIDE, SIDE))
        answer, keys = yield sight.inputs(window), target
        chance = sight.rough.copy()
        chance[window] = cv2.resize(answer, chance[window].shape[::-1]) * np.float32(1 / 255)
        return chance, keys

    def close(self, sight: Sight) -> Window:
        return sight.near(self.ratio(1.1, 1.7))

    def spoiled(self, mask: np.ndarray, picture: np.ndarray) -> np.ndarray:
        """A float mask with the mistakes that unfamiliar scenes bring."""
        shape, size = mask.shape, np.sqrt(mask.sum())
        bend = self.noise(shape, self.rng.integers(3, 12), 2) * np.float32(self.ratio(0.005, 0.04) * size)
        mask = cv2.remap(mask, positions(*shape) + bend, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        for share, is_missed in ((0.35, True), (0.4, False)):
            if self.chance(share):
                edge = cv2.blur(mask, (15, 15)) * (mask if is_missed else 1 - mask)
                near = np.argwhere(edge > 0.1) if self.chance(0.75) else []
                centre = self.one_of(near) if len(near) else self.rng.integers(shape)
                patch = self.patch(picture, centre, max(size, 20) * self.ratio(0.2, 1.2))
                mask = mask * (1 - patch) if is_missed else np.maximum(mask, patch)
        return mask

    def patch(self, picture: np.ndarray, centre: np.ndarray, reach: float) -> np.ndarray:
        """From 0 to 1: what is near to a row and column, in place and in colour."""
        y, x = centre
        soft = cv2.blur(picture, (5, 5))
        unlike = cv2.cvtColor(cv2.absdiff(soft, (*soft[y, x].tolist(), 0)), cv2.COLOR_RGB2GRAY)
        far = cv2.magnitude(*cv2.split(cv2.subtract(positions(*unlike.shape), (float(x), float(y), 0, 0))))
        return np.clip(8 - unlike * np.float32(self.ratio(0.06, 0.25)) - far * np.float32(7 / reach), 0, 1)
