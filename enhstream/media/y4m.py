"""Encode pictures as Y4M, the raw video that programs pipe to each other."""

from fractions import Fraction

import numpy as np

from enhstream.media.decoder import stated_rate
from enhstream.media.encodings import RGB
from enhstream.media.picture import Size, resize
from enhstream.media.writer import with_channels
from enhstream.media.yuv import BT601, planes, to_yuv


def header(size: Size, rate: Fraction | None) -> bytes:
    rate = stated_rate(rate)
    text = f"YUV4MPEG2 W{size[0]} H{size[1]} F{rate.numerator}:{rate.denominator} Ip A1:1 C420jpeg"
    return f"{text} XCOLORRANGE=LIMITED\n".encode()


def frame(pixels: np.ndarray, size: Size) -> bytes:
    # Y4M cannot name its colour matrix, and FFmpeg reads it as BT.601 at every size.
    yuv = to_yuv(with_channels(resize(pixels, size), RGB), "yuv420p", BT601)
    return b"".join([b"FRAME\n", *(plane.tobytes() for plane in planes(yuv))])
