"""A mask's shape: its surroundings, its border, and its connected pieces with sums over each."""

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


class Blobs:
    """A bool mask's connected pieces. Arrays "for each piece" have the background at index 0.

    >>> blobs = Blobs(np.array([[True, False, True, True]]))
    >>> blobs.paint(blobs.areas > 1).tolist()
    [[False, False, True, True]]
    """

    def __init__(self, mask: np.ndarray, reach: int = 0) -> None:
        """With `reach`, each piece also takes in the pixels that near to it."""
        self.count, self.labels = cv2.connectedComponents(mask.view(np.uint8), ltype=cv2.CV_32S)
        if reach:
            spread = cv2.dilate(self.labels.astype(np.float32), _NEIGHBOURS, iterations=reach)
            self.labels = np.where(mask, self.labels, spread.astype(np.int32))
        self._at = np.flatnonzero(self.labels > 0)
        self._numbers = self.labels.ravel().take(self._at).astype(np.intp)
        self.areas = np.bincount(self._numbers, minlength=self.count)

    def sum(self, plane: np.ndarray) -> np.ndarray:
        return np.bincount(self._numbers, plane.ravel().take(self._at), self.count)

    def mean(self, plane: np.ndarray) -> np.ndarray:
        return self.sum(plane) / self.areas.clip(1)

    def paint(self, values: np.ndarray) -> np.ndarray:
        """A plane with each piece's value on it, and zero elsewhere."""
        plane = np.zeros(self.labels.shape, values.dtype)
        plane.ravel()[self._at] = values.take(self._numbers)
        return plane
