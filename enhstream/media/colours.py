"""Turn decoded frames into RGB."""

import base64
from typing import Any

import av
import av.filter
import cv2
import numpy as np
from av.video.reformatter import (
    ColorPrimaries,
    ColorRange,
    Colorspace,
    ColorTrc,
    Interpolation,
    VideoReformatter,
)

from enhstream.media.depth import Deep, Depth
from enhstream.media.yuv import WEIGHTS, planes, yuv_matrix

_UNTAGGED = (2, 3)
_HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_WIDE = (ColorPrimaries.BT2020, ColorPrimaries.SMPTE431, ColorPrimaries.SMPTE432)
_QUICK = ("yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuva420p")
"""FFmpeg has a quick way for these, at an even height. Its quick way for others is darker, and no quicker."""
CAREFUL = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_VIDEO_LEVELS = 16384, 49152
"""Video goes beyond black and white, and beyond the colours of RGB. This leaves room for it."""
_LONGEST_PROFILE = 500_000  # it travels in `info`


class Colours:
    """Converts frames to sRGB. Keep one for a whole video: the tables for HDR take seconds to build."""

    def __init__(self, still: bool = False, threads: int = 1) -> None:
        self._still = still
        self._threads = threads
        self._reformatter = VideoReformatter()

    def convert(self, frame: av.VideoFrame) -> np.ndarray:
        """Contiguous uint8 RGB, or RGBA if the frame can be transparent."""
        layout = frame.format
        transparent = layout.has_palette or any(part.is_alpha for part in layout.components)
        is_quick = not self._still and layout.name in _QUICK and frame.height % 2 == 0
        # The careful way garbles colours that are tone-mapped too.
        options: dict[str, Any] = {} if is_quick or is_wide(frame) else {"interpolation": CAREFUL}
        if frame.colorspace in _UNTAGGED and not layout.is_rgb:
            options["src_colorspace"] = (
                Colorspace.ITU709 if matrix_of(frame, self._still) == 1 else Colorspace.ITU601
            )
        if is_wide(frame):
            options |= {"dst_color_trc": ColorTrc.IEC61966_2_1, "dst_color_primaries": ColorPrimaries.BT709}
        target = "rgba" if transparent else "rgb24"
        is_deep_rgb = layout.components[0].bits > 8 and (layout.is_rgb or len(layout.components) < 3)
        if is_deep_rgb and not is_wide(frame):  # FFmpeg would shorten it by way of YUV
            target = "rgba64le" if transparent else "rgb48le"
        converted = self._reformatter.reformat(frame, format=target, threads=self._threads, **options)
        pixels: np.ndarray = np.ascontiguousarray(converted.to_ndarray())
        return cv2.convertScaleAbs(pixels, alpha=1 / 257) if pixels.dtype == np.uint16 else pixels


class DeepColours:
    """Converts the frames of one file to deep pixels."""

    def __init__(self, still: bool, profile: bytes | None) -> None:
        """`profile` is None for sRGB."""
        self._still, self._profile = still, profile or b""
        self._reformatter = VideoReformatter()

    def convert(self, frame: av.VideoFrame) -> Deep | None:
        """None for a frame of eight bits, or with colours that an output could not state."""
        layout, bits = frame.format, frame.format.components[0].bits
        if not 8 < bits <= 16 or "f16" in layout.name or layout.is_bayer:
            return None
        if self._profile and (self._profile[16:20] != b"RGB " or len(self._profile) > _LONGEST_PROFILE):
            return None
        depth = Depth(bits, profile=base64.b64encode(self._profile).decode())
        if is_wide(frame) and not self._profile:
            depth = depth._replace(primaries=frame.color_primaries, transfer=frame.color_trc)
        if layout.is_rgb or len(layout.components) < 3:
            return Deep(self._reformatted(frame, "rgb48le").to_ndarray(), depth)
        if (matrix := matrix_of(frame, self._still)) not in WEIGHTS:
            return None
        # FFmpeg's scaler only spreads the chroma. Its own RGB is a little dark, and is clipped.
        whole = self._reformatted(frame, f"yuv444p{bits}le")
        to_yuv = yuv_matrix(*WEIGHTS[matrix], bits, is_full=frame.color_range == ColorRange.JPEG)
        black, white = _VIDEO_LEVELS
        back = (white - black) * np.linalg.inv(np.vstack([to_yuv, (0, 0, 0, 1)]))[:3]
        back[:, 3] += black
        pixels = cv2.transform(cv2.merge(planes(whole)), back)
        return Deep(pixels, depth._replace(black=black, white=white, matrix=matrix))

    def _reformatted(self, frame: av.VideoFrame, pixel_format: str) -> av.VideoFrame:
        return self._reformatter.reformat(frame, format=pixel_format, interpolation=CAREFUL, threads=1)


def is_wide(frame: av.VideoFrame) -> bool:
    """Whether its colours go beyond sRGB."""
    return frame.color_trc in _HDR or frame.color_primaries in _WIDE


def matrix_of(frame: av.VideoFrame, still: bool) -> int:
    """The number in H.273 of the matrix that a player would take: 1 is BT.709, and 6 BT.601."""
    if frame.colorspace in _UNTAGGED:
        return 1 if not still and (frame.height > 576 or frame.width >= 1280) else 6
    return 6 if frame.colorspace == Colorspace.ITU601 else frame.colorspace
