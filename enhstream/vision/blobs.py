"""A mask's shape: its surroundings, its solid parts and its border."""

import cv2
import numpy as np

_NEIGHBOURS = np.ones((3, 3), np.uint8)


def grown(mask: np.ndarray, reach: int = 1) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), _NEIGHBOURS, iterations=reach).view(bool)


def solid(mask: np.ndarray) -> np.ndarray:
    """The mask without anything thinner than three pixels."""
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, _NEIGHBOURS).view(bool)


def border(plane: np.ndarray) -> np.ndarray:
    """The values along the picture's four sides."""
    return np.concatenate([plane[0], plane[-1], plane[:, 0], plane[:, -1]])
