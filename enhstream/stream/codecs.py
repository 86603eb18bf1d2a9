"""Grey, RGB and RGBA arrays as JPEG and PNG. OpenCV is imported on first use: raw links do without it."""

import struct
from typing import Literal

import numpy as np

Codec = Literal["raw", "jpeg", "png"]


def is_picture(array: np.ndarray) -> bool:
    """Whether `array` is grey, RGB or RGBA bytes."""
    return (
        array.dtype == np.uint8 and array.size > 0 and array.ndim >= 2 and array.shape[2:] in ((), (3,), (4,))
    )


def compress(array: np.ndarray, codec: Codec, quality: int = 85) -> np.ndarray:
    """The bytes of a picture file. True is written as 255, and JPEG leaves out transparency."""
    import cv2

    picture = array.view(np.uint8) * np.uint8(255) if array.dtype == bool else _swap_red_and_blue(array)
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if codec == "jpeg" else []
    return cv2.imencode(f".{codec}", picture, options)[1]


def decompress(data: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
    """The uint8 picture in `data`, or None unless it is whole and has this shape."""
    import cv2

    # A picture's own header decides what the decoder allocates, so it must agree with `shape` first.
    if 0 in shape or _stated_size(data.data) != shape[:2]:
        return None
    try:
        picture = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    except cv2.error:
        return None
    if picture is None or picture.shape != shape or not is_picture(picture):
        return None
    return _swap_red_and_blue(picture)


def _swap_red_and_blue(picture: np.ndarray) -> np.ndarray:
    import cv2

    if picture.ndim == 2:
        return picture
    return cv2.cvtColor(picture, cv2.COLOR_RGB2BGR if picture.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)


def _stated_size(data: memoryview) -> tuple[int, ...] | None:
    """The height and width in a PNG's or a JPEG's header."""
    if data[:16] == b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" and len(data) >= 24:
        return struct.unpack_from(">II", data, 16)[::-1]
    at = 2 if data[:2] == b"\xff\xd8" else len(data)
    while at + 9 <= len(data) and data[at] == 0xFF:
        marker = data[at + 1]
        if marker in (0xC0, 0xC1, 0xC2):
            return struct.unpack_from(">HH", data, at + 5)
        if marker not in (0xC4, 0xDB, 0xDD, 0xFE) and not 0xE0 <= marker <= 0xEF:
            break  # only tables and comments may come before the size
        at += 2 + struct.unpack_from(">H", data, at + 2)[0]
    return None
