"""A mask's shape: its surroundings, its solid parts and its border."""

import cv2
import numpy as np

_NEIGHBOURS = np.ones((3, 3), np.uint8)


def grown(mask: np.ndarray, reach: int = 1) -> np.ndarray:
    """An H×W bool mask, wider by `reach` pixels on every side.

    >>> grown(np.arange(5)[None] == 2).tolist()
    [[False, True, True, True, False]]
    """
    return cv2.dilate(mask.view(np.uint8), _NEIGHBOURS, iterations=reach).view(bool)


def solid(mask: np.ndarray) -> np.ndarray:
    """An H×W bool mask without anything thinner than three pixels.

    >>> bool(solid(np.eye(5, dtype=bool)).any())
    False
    """
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, _NEIGHBOURS).view(bool)


def border(plane: np.ndarray) -> np.ndarray:
    """The values along the top, bottom, left and right of an H×W or H×W×C array.

    >>> border(np.array([[1, 2], [3, 4]])).tolist()
    [1, 2, 3, 4, 1, 3, 2, 4]
    """
    return np.concatenate([plane[0], plane[-1], plane[:, 0], plane[:, -1]])
