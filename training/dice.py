"""Random choices, in the words that the scenes are written in. As in `random`, there is one generator."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

rng = np.random.default_rng(0)


def seed(number: int | Sequence[int]) -> None:
    rng.bit_generator.state = np.random.default_rng(number).bit_generator.state


def chance(probability: float) -> bool:
    return rng.random() < probability


def between(low: float, high: float) -> float:
    return low + (high - low) * rng.random()


def about(reach: float) -> float:
    return between(-reach, reach)


def ratio(low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def one_of[T](items: Sequence[T] | Mapping[T, float]) -> T:
    """Any of a sequence; or a key of a mapping, as often as its value says."""
    if isinstance(items, Mapping):
        limits = np.cumsum([*items.values()])
        return [*items][np.searchsorted(limits, between(0, limits[-1]), side="right")]
    return items[rng.integers(len(items))]


def noise(shape: tuple[int, ...], cells: int, channels: int = 1) -> np.ndarray:
    """Smooth noise of about unit size."""
    coarse = rng.standard_normal((cells, cells, channels), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
