"""A mask as one polygon."""

import cv2
import numpy as np

_MOST_RINGS = 100


def outline(mask: np.ndarray, tolerance: float) -> np.ndarray:
    """The K×2 (x, y) corners of an H×W bool mask, which stray from it by `tolerance` pixels at most.

    The polygon reaches each hole, and each further piece, along a line that it then goes back on. A hole is
    walked the other way round, so its area is left out.

    >>> ring = np.pad(np.zeros((8, 8), bool), 6, constant_values=True)
    >>> filled = cv2.fillPoly(np.zeros((20, 20), np.uint8), [outline(ring, 0)], 1)
    >>> np.array_equal(filled, ring)
    True
    """
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    largest = sorted(contours, key=cv2.contourArea, reverse=True)[:_MOST_RINGS]
    polygon, *rings = (cv2.approxPolyDP(ring, tolerance, closed=True).reshape(-1, 2) for ring in largest)
    for ring in (ring for ring in rings if len(ring) > 2):
        gaps = np.square(polygon[:, None] - ring, dtype=np.float32).sum(axis=2)
        at, start = divmod(int(gaps.argmin()), len(ring))
        polygon = np.vstack([polygon[: at + 1], ring[start:], ring[: start + 1], polygon[at:]])
    return polygon
