"""Turn pictures into the limited-range YUV that every player expects."""

import av
import cv2
import numpy as np

from enhstream.media.picture import size_of


def _matrix(red: float, blue: float) -> np.ndarray:
    """The affine map from RGB to limited-range YUV, for these weights of red and blue in luma."""
    luma = np.array([red, 1 - red - blue, blue])
    rows = [219 * luma, 112 * ((0, 0, 1) - luma) / (1 - blue), 112 * ((1, 0, 0) - luma) / (1 - red)]
    return np.column_stack([np.array(rows) / 255, (16, 128, 128)])


BT601 = _matrix(0.299, 0.114)
BT709 = _matrix(0.2126, 0.0722)


def to_yuv(pixels: np.ndarray, pixel_format: str, matrix: np.ndarray = BT709) -> av.VideoFrame:
    """RGB as yuv420p or yuv444p, or RGBA as yuva420p. OpenCV does this faster than FFmpeg's scaler."""
    frame = av.VideoFrame(*size_of(pixels), pixel_format)
    luma, blue, red, *alpha = planes(frame)
    if alpha:
        alpha[0][:] = cv2.extractChannel(pixels, 3)
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
    yuv = cv2.transform(pixels, matrix)
    cv2.extractChannel(yuv, 0, luma)
    if blue.shape != luma.shape:
        if luma.shape[0] % 2 or luma.shape[1] % 2:
            yuv = cv2.copyMakeBorder(yuv, 0, luma.shape[0] % 2, 0, luma.shape[1] % 2, cv2.BORDER_REPLICATE)
        yuv = cv2.resize(yuv, size_of(blue), interpolation=cv2.INTER_AREA)
    cv2.extractChannel(yuv, 1, blue)
    cv2.extractChannel(yuv, 2, red)
    return frame


def planes(frame: av.VideoFrame) -> list[np.ndarray]:
    """Views of an 8-bit planar frame's planes, without the padding of their rows."""
    return [np.asarray(plane).reshape(plane.height, -1)[:, : plane.width] for plane in frame.planes]
