"""Make a part of a picture illegible."""

import math

import cv2
import numpy as np

from enhstream.vision.resample import fitted, nearest

_GRID = 160
_FAINTEST = 16
"""The alpha from which a pixel is hidden."""


def traces(alpha: np.ndarray) -> np.ndarray:
    """A small bool plane that is True wherever any pixel of the H×W uint8 `alpha` shows the subject.

    >>> int(traces(np.pad(np.full((1, 1), 40, np.uint8), 500)).sum())
    1
    """
    step = -(-max(alpha.shape) // _GRID)
    most = cv2.dilate(alpha, np.ones((step, step), np.uint8), anchor=(0, 0))
    return most[::step, ::step] >= _FAINTEST


def pixelated(image: np.ndarray, where: np.ndarray, margin: float) -> np.ndarray:
    """`image` in blocks, within `margin` of a small bool plane's marks, as a share of its longest side.

    Blocks grow with the largest piece, so a face or a sign has only a few however near it is.

    >>> noise = np.random.default_rng(0).integers(0, 256, (80, 80, 3), np.uint8)
    >>> len(np.unique(pixelated(noise, np.ones((8, 8), bool), 0).reshape(-1, 3), axis=0)) <= 25
    True
    """
    count, _, sizes, _ = cv2.connectedComponentsWithStats(where.view(np.uint8))
    if count < 2:
        return image
    longest = max(where.shape)
    blocks = min(32, 5 * longest / math.sqrt(sizes[1:, cv2.CC_STAT_AREA].max()))
    # In steps, or the grid would slide with each change of size, and show other means in every frame.
    rows, columns = fitted(image.shape, round(2 ** (math.floor(2 * math.log2(blocks)) / 2)))
    means = cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA)
    reach = 1 + math.ceil(margin * longest)
    wider = cv2.dilate(
        where.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2)
    )
    return cv2.copyTo(nearest(means, image.shape), nearest(wider, image.shape), image.copy())
