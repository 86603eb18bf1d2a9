"""Accept the arrays that Python callers have."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from enhstream.errors import UserError
from enhstream.media.picture import MAX_STILL_PIXELS, check_size, size_of
from enhstream.media.transparency import Backdrop

_OVERSHOOT = 0.01  # resampling leaves floats a little outside 0 to 1


def as_picture(array: ArrayLike) -> tuple[np.ndarray, np.ndarray | None]:
    """Contiguous H×W×3 uint8 RGB, and H×W uint8 opacity if any pixel is transparent.

    Takes grey, grey with alpha, RGB or RGBA, as uint8, uint16, bool, or floats from 0 to 1.

    >>> as_picture(np.ones((1, 1)))
    (array([[[255, 255, 255]]], dtype=uint8), None)
    """
    try:
        pixels = np.asarray(array)
    except (TypeError, ValueError) as error:
        raise UserError(f"the picture is not an array: {error}") from None
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or pixels.shape[2] > 4 or pixels.size == 0:
        channels_first = pixels.ndim == 3 and pixels.size > 0 and pixels.shape[0] <= 4
        remedy = "; put the channels last with transpose(1, 2, 0)" if channels_first else ""
        raise UserError(f"a picture's shape is H×W, H×W×3 or H×W×4, not {pixels.shape}{remedy}")
    check_size("the array", size_of(pixels), MAX_STILL_PIXELS)
    pixels = np.ascontiguousarray(_as_bytes(pixels))
    if pixels.shape[2] == 1:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    elif pixels.shape[2] == 2:
        pixels = pixels.take([0, 0, 0, 1], axis=2)
    return Backdrop().split(pixels)


def _as_bytes(pixels: np.ndarray) -> np.ndarray:
    kind = pixels.dtype
    if kind == np.uint8:
        return pixels
    if kind.kind == "b":
        return pixels * np.uint8(255)
    if kind.kind == "u" and kind.itemsize == 2:
        return (pixels >> 8).astype(np.uint8)
    if kind.kind != "f":
        raise UserError(f"the range of {kind.name} pixels is unknown; convert them with astype(np.uint8)")
    low, high = float(pixels.min()), float(pixels.max())
    if not np.isfinite([low, high]).all():
        raise UserError("the picture holds NaN or infinity; replace them with np.nan_to_num")
    if low < -_OVERSHOOT or high > 1 + _OVERSHOOT:
        raise UserError(f"float pixels go from 0 to 1, and these go from {low:g} to {high:g}; scale them")
    return np.rint(pixels.clip(0, 1) * np.float32(255)).astype(np.uint8)
