"""Keep the pixels of footage that has more than eight bits, beside the 8-bit sRGB that stages work on."""

from typing import NamedTuple

import av
import cv2
import numpy as np

from enhstream.media.yuv import WEIGHTS, planes, yuv_matrix

_BT709 = 1


class Depth(NamedTuple):
    """What deep pixels mean. They are uint16 RGB in the file's own colours, which may not be sRGB."""

    bits: int
    black: int = 0
    white: int = 65535
    matrix: int = _BT709
    """This and the next two are a video's tags, numbered as in H.273."""
    primaries: int = _BT709
    transfer: int = _BT709
    profile: str = ""
    """A still's ICC profile in base 64, unless it is sRGB."""

    @property
    def fits_a_picture(self) -> bool:
        return self.primaries == self.transfer == _BT709

    @property
    def fits_a_video(self) -> bool:
        return not self.profile

    @property
    def is_srgb(self) -> bool:
        return self.fits_a_picture and self.fits_a_video

    @property
    def step(self) -> float:
        """One of 255 levels."""
        return (self.white - self.black) / 255

    def lifted(self, pixels: np.ndarray) -> np.ndarray:
        """8-bit RGB or RGBA at these levels.

        >>> Depth(16).lifted(np.uint8([[0, 1, 255]])).tolist()
        [[0, 257, 65535]]
        """
        levels = np.rint(self.black + self.step * np.arange(256))
        if pixels.shape[2:] == (4,):
            levels = np.dstack([levels, levels, levels, 257 * np.arange(256)])
        return cv2.LUT(pixels, levels.astype(np.uint16))


class Deep(NamedTuple):
    pixels: np.ndarray
    """H×W×3 uint16 RGB, or H×W×4 with alpha from 0 to 65535."""
    depth: Depth

    def drawn(self, image: np.ndarray, picture: np.ndarray, alpha: np.ndarray) -> np.ndarray | None:
        """The deep pixels of `picture`, which shows the subject of `image` cut out or before something else.

        None if that mixes the file's own colours with sRGB.
        """
        if picture.shape[2] == 4:  # what was done to the rim's colours is done to the deep ones too
            change = cv2.subtract(cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB), image, dtype=cv2.CV_16S)
            colours = cv2.addWeighted(self.pixels, 1, change, self.depth.step, 0, dtype=cv2.CV_16U)
            result = cv2.merge([colours, Depth(16).lifted(alpha)])
            clear = np.full_like(result, (*[self.depth.black] * 3, 0))
            return cv2.copyTo(result, alpha, clear)
        if not self.depth.is_srgb:
            return None
        is_own = cv2.inRange(cv2.absdiff(picture, image), (0, 0, 0), (0, 0, 0)) & (alpha == 255)
        return cv2.copyTo(self.pixels, is_own, self.depth.lifted(picture))

    def converted(self, matrix: np.ndarray, top: int) -> np.ndarray:
        """Through a 3×4 affine map of colours from 0 to 1, and with alpha up to `top`."""
        black, span = self.depth.black, self.depth.white - self.depth.black
        whole = np.zeros((4, 5))
        whole[:3, :3], whole[3, 3] = matrix[:, :3] / span, top / 65535
        whole[:3, 4] = matrix[:, 3] - whole[:3, :3].sum(axis=1) * black
        is_opaque = self.pixels.shape[2] == 3
        # As floats: OpenCV's own way with 16 bits rounds too coarsely for a value to come back as it was.
        result = cv2.transform(
            self.pixels.astype(np.float32), whole[:3, [0, 1, 2, 4]] if is_opaque else whole
        )
        return np.rint(result.clip(0, top, out=result), out=result).astype(np.uint16)

    def as_picture(self) -> np.ndarray:
        """From 0 to 65535."""
        return self.converted(65535 * np.eye(3, 4), 65535) if self.depth.black else self.pixels

    def as_frame(self, pixel_format: str) -> av.VideoFrame:
        """In a planar 4:4:4 format: limited-range YUV, or RGB."""
        frame = av.VideoFrame(self.pixels.shape[1], self.pixels.shape[0], pixel_format)
        bits = frame.format.components[0].bits
        if frame.format.is_rgb:
            values = self.as_picture()[..., [1, 2, 0, 3][: self.pixels.shape[2]]]
        else:
            values = self.converted(yuv_matrix(*WEIGHTS[self.depth.matrix], bits), 2**bits - 1)
        for channel, plane in enumerate(planes(frame)):
            plane[:] = values[..., channel] if channel < values.shape[2] else 2**bits - 1
        return frame
