"""Kernel density estimates of colour, kept as smoothed histograms."""

from functools import lru_cache

import numpy as np

BINS = 16
"""For each channel."""


def color_bins(image: np.ndarray) -> np.ndarray:
    """For each pixel of an H×W×3 uint8 picture, or of N×3 colours, its index into a density.

    >>> color_bins(np.array([[0, 0, 15], [0, 0, 16], [255, 255, 255]], np.uint8)).tolist()
    [0, 1, 4095]
    """
    levels = image // np.uint8(256 // BINS)
    bins = (levels[..., 0] * np.uint16(BINS) + levels[..., 1]) * np.uint16(BINS) + levels[..., 2]
    return bins.astype(np.intp)


def color_density(bins: np.ndarray, weights: np.ndarray, bandwidth: float = 0.05) -> np.ndarray:
    """The chance of each colour among the pixels, each counted by its weight (H×W, bool or not negative).

    `bandwidth` is the Gaussian kernel's deviation, with colours in 0..1. With no weight, all are zero.
    Densities may be averaged, to remember colours over time.

    >>> density = color_density(np.array([[7, 2000]]), weights=np.array([[0.0, 3.0]]))
    >>> density.shape, int(density.argmax()), round(float(density.sum()), 3)
    ((4096,), 2000, 1.0)
    """
    counts = np.bincount(bins.ravel(), weights.ravel(), BINS**3).astype(np.float32)
    spread = _spread(bandwidth)
    for _ in range(3):  # each product smooths the first axis and moves it last
        counts = counts.reshape(BINS, -1).T @ spread
    return counts.ravel() / max(float(counts.sum()), 1e-12)


def color_log_odds(
    bins: np.ndarray, foreground: np.ndarray, background: np.ndarray, floor: float = 0.05
) -> np.ndarray:
    """H×W float32: how much likelier each pixel's colour is under the first density than the second.

    `floor` times the uniform density is added to both, so a colour that neither has seen says nothing.

    >>> bins = color_bins(np.array([[[255, 0, 0], [0, 0, 255], [250, 9, 9]]], np.uint8))
    >>> red, blue = (color_density(bins, np.array([side])) for side in ([1, 0, 0], [0, 1, 0]))
    >>> (color_log_odds(bins, red, blue) > 0).tolist()
    [[True, False, True]]
    """
    uniform = floor / BINS**3
    return np.log((foreground + uniform) / (background + uniform), dtype=np.float32).take(bins)


@lru_cache(maxsize=8)
def _spread(bandwidth: float) -> np.ndarray:
    """Row i: how a count in bin i is shared among the bins."""
    centres = np.arange(BINS) / BINS
    squared = ((centres[:, None] - centres) / max(bandwidth, 1e-6)) ** 2
    spread = np.exp(-squared / 2) * (squared < 36)
    return (spread / spread.sum(axis=1, keepdims=True)).astype(np.float32)
