"""Turn pictures into the limited-range YUV that every player expects."""

import av
import cv2
import numpy as np

WEIGHTS = {1: (0.2126, 0.0722), 6: (0.299, 0.114), 9: (0.2627, 0.0593)}
"""Of red and blue in luma, by a matrix's number in H.273."""


def yuv_matrix(red: float, blue: float, bits: int = 8, is_full: bool = False) -> np.ndarray:
    """The affine map from RGB, from 0 to 1, to YUV."""
    luma, scale = np.array([red, 1 - red - blue, blue]), 2 ** (bits - 8)
    rows = np.array([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])
    if is_full:
        return np.column_stack([rows * (2**bits - 1), (0, 128 * scale, 128 * scale)])
    return scale * np.column_stack([rows * [[219], [224], [224]], (16, 128, 128)])


BT601, BT709 = (yuv_matrix(*WEIGHTS[number]) / (255, 255, 255, 1) for number in (6, 1))


def to_yuv(pixels: np.ndarray, pixel_format: str, matrix: np.ndarray = BT709) -> av.VideoFrame:
    """RGB as yuv420p or yuv444p, or RGBA as yuva420p. OpenCV does this faster than FFmpeg's scaler."""
    frame = av.VideoFrame(pixels.shape[1], pixels.shape[0], pixel_format)
    luma, blue, red, *alpha = planes(frame)
    if alpha:
        alpha[0][:] = cv2.extractChannel(pixels, 3)
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
    yuv = cv2.transform(pixels, matrix)
    cv2.extractChannel(yuv, 0, luma)
    if blue.shape != luma.shape:
        if luma.shape[0] % 2 or luma.shape[1] % 2:
            yuv = cv2.copyMakeBorder(yuv, 0, luma.shape[0] % 2, 0, luma.shape[1] % 2, cv2.BORDER_REPLICATE)
        yuv = cv2.resize(yuv, blue.shape[::-1], interpolation=cv2.INTER_AREA)
    cv2.extractChannel(yuv, 1, blue)
    cv2.extractChannel(yuv, 2, red)
    return frame


def planes(frame: av.VideoFrame) -> list[np.ndarray]:
    """Views of a planar frame's planes, without the padding of their rows."""
    kind = np.uint8 if frame.format.components[0].bits == 8 else np.uint16
    return [
        np.asarray(plane).view(kind).reshape(plane.height, -1)[:, : plane.width] for plane in frame.planes
    ]
