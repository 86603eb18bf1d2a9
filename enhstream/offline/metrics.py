"""How well a mask agrees with the true one. Masks are H×W bool arrays."""

import math

import cv2
import numpy as np

CLEAN_SHARE = 0.001
BOUNDARY_TOLERANCE = 0.008
"""As a share of the picture's diagonal, as in the DAVIS benchmark."""


def iou(mask: np.ndarray, truth: np.ndarray) -> float:
    """Intersection over union; 1 where both are empty.

    >>> iou(np.array([[True, True, False]]), np.array([[False, True, False]]))
    0.5
    """
    union = int(np.count_nonzero(mask | truth))
    return int(np.count_nonzero(mask & truth)) / union if union else 1.0


def alpha_error(alpha: np.ndarray, truth: np.ndarray) -> float:
    """The sum of the absolute differences of two uint8 mattes, in thousands of pixels.

    >>> alpha_error(np.full((20, 100), 255, np.uint8), np.full((20, 100), 204, np.uint8))
    0.4
    """
    return cv2.norm(alpha, truth, cv2.NORM_L1) / 255_000


def is_clean(mask: np.ndarray) -> bool:
    """Whether so little is marked that the mask passes for empty."""
    return bool(np.count_nonzero(mask) < CLEAN_SHARE * mask.size)


def boundary_f(mask: np.ndarray, truth: np.ndarray) -> float:
    """The harmonic mean of the shares of each outline that lie near the other; 1 where neither has one."""
    ours, theirs = _outline(mask), _outline(truth)
    if not (ours.any() and theirs.any()):
        return float(ours.any() == theirs.any())
    radius = math.ceil(BOUNDARY_TOLERANCE * math.hypot(*mask.shape))
    precision, recall = _share_near(ours, theirs, radius), _share_near(theirs, ours, radius)
    return 2 * precision * recall / (precision + recall) if precision else 0.0


def flicker(masks: tuple[np.ndarray, np.ndarray], truths: tuple[np.ndarray, np.ndarray]) -> float:
    """Of the pixels in any mask of two successive frames, the share that changes while the truth does not."""
    covered = int(np.count_nonzero(masks[0] | masks[1] | truths[0] | truths[1]))
    needless = int(np.count_nonzero((masks[0] != masks[1]) & (truths[0] == truths[1])))
    return needless / covered if covered else 0.0


def _outline(mask: np.ndarray) -> np.ndarray:
    """The pixels that differ from their neighbour to the right, below, or both."""
    padded = np.pad(mask, ((0, 1), (0, 1)), mode="edge")
    return (mask != padded[:-1, 1:]) | (mask != padded[1:, :-1]) | (mask != padded[1:, 1:])


def _share_near(outline: np.ndarray, other: np.ndarray, radius: int) -> float:
    x, y, width, height = cv2.boundingRect((outline | other).view(np.uint8))
    window = np.s_[y : y + height, x : x + width]
    distance = cv2.distanceTransform((~other[window]).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return float(np.mean(distance[outline[window]] <= radius))
