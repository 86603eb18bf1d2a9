"""How far each pixel's side can be trusted, and the seeds that follow from it (equations 5.6–5.8)."""

import cv2
import numpy as np


def confidence_map(mask: np.ndarray, sigma: float, radius: int) -> np.ndarray:
    """H×W float32: the Gaussian-weighted count of a pixel's own side around it, over that side's largest.

    `sigma` and `radius` are in pixels.

    >>> confidence = confidence_map(np.arange(14)[None] < 7, sigma=1, radius=2)[0]
    >>> bool(confidence[3] == 1 > confidence[6])
    True
    """
    confidence = np.zeros(mask.shape, np.float32)
    window = (2 * radius + 1,) * 2
    for side in (mask, ~mask):
        count = cv2.GaussianBlur(side.astype(np.float32), window, sigma, borderType=cv2.BORDER_CONSTANT)
        confidence[side] = count[side] / count[side].max(initial=1e-12)
    return confidence


def choose_seeds(
    mask: np.ndarray, confidence: np.ndarray, least: float, *, single: bool = False
) -> np.ndarray:
    """H×W int8: 1 on foreground seeds, -1 on background seeds, else 0.

    Seeds are the pixels of at least this confidence or, if `single`, each side's first of the highest.

    >>> choose_seeds(np.array([[True, True, False]]), np.array([[1, 0.5, 0.9]]), least=0.8).tolist()
    [[1, 0, -1]]
    """
    seeds = np.zeros(mask.shape, np.int8)
    confident = confidence >= (1 if single else least) - 1e-6
    for side, sign in ((mask, 1), (~mask, -1)):
        seeds.reshape(-1)[np.flatnonzero(confident & side)[: 1 if single else None]] = sign
    return seeds
