"""Choose the part of a picture that a camera operator would show."""

import cv2
import numpy as np

_ARM = 0.16
"""What is thinner than this share of the subject's height, such as a waving arm, does not count."""
_HEADROOM, _LEAST_SHOWN, _WIDTH = 0.14, 0.8, 1.3
"""As shares of the subject: the room above it, the least of its height to show, and the width to show."""


def framing(mask: np.ndarray, zoom: float) -> np.ndarray:
    """The middle's x and y, and the side, as shares of an H×W bool mask. The side is at least 1 / `zoom`.

    >>> mask = np.zeros((90, 160), bool)
    >>> mask[50:, 90:120] = True
    >>> framing(mask, zoom=2).round(2).tolist()
    [0.66, 0.75, 0.51]
    """
    thinnest = 1 + 2 * round(_ARM * cv2.boundingRect(mask.view(np.uint8))[3] / 2)
    body = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((thinnest, thinnest), np.uint8))
    left, top, width, height = np.divide(cv2.boundingRect(body), mask.shape[::-1] * 2)
    if width * height < 0.005:
        return np.array([0.5, 0.5, 1])
    x = left + width / 2
    # Near a side, it gives up some of the chest to have the subject in the middle.
    side = np.clip(2 * min(x, 1 - x), (_LEAST_SHOWN + _HEADROOM) * height, (1 + _HEADROOM) * height)
    side = min(max(side, _WIDTH * width, 1 / zoom), 1)
    return within(np.array([x, top - max(_HEADROOM * height, (side - height) / 3) + side / 2, side]))


def within(view: np.ndarray) -> np.ndarray:
    side = min(view[2], 1)
    return np.array([*view[:2].clip(side / 2, 1 - side / 2), side])


def framed(picture: np.ndarray, window: list[float], is_exact: bool = False) -> np.ndarray:
    """The x, y, width and height of `window`, enlarged to the picture's size. An exact one blends no values.

    >>> framed(np.uint8([[1, 2], [3, 4]]), [1, 0, 1, 1], is_exact=True).tolist()
    [[2, 2], [2, 2]]
    """
    scale = np.divide(window[2:], picture.shape[1::-1])
    matrix = np.column_stack([np.diag(scale), window[:2] + (scale - 1) / 2])
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_NEAREST if is_exact else cv2.INTER_LINEAR)
    return cv2.warpAffine(picture, matrix, picture.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
