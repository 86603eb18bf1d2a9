"""Random choices, in the words that the scenes are written in."""

from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np

T = TypeVar("T")


class Dice:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def about(self, reach: float) -> float:
        return self.between(-reach, reach)

    def ratio(self, low: float, high: float) -> float:
        return low * (high / low) ** self.rng.random()

    def one_of(self, items: Sequence[T], weights: Sequence[float] | None = None) -> T:
        if weights is None:
            return items[self.rng.integers(len(items))]
        return items[np.searchsorted(np.cumsum(weights), self.between(0, sum(weights)))]

    def noise(self, shape: tuple[int, ...], cells: int, channels: int = 1) -> np.ndarray:
        """Smooth noise of about unit size."""
        coarse = self.rng.standard_normal((cells, cells, channels), np.float32)
        return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
