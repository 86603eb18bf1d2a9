"""What a picture file says of its colours and its printed size."""

import io
import logging
import struct
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms

from enhstream.media.picture import MAX_STILL_PIXELS

log = logging.getLogger("enhstream")

Dpi = tuple[float, float]

MOST_LOOPS = 65535
DAMAGE = (
    Image.DecompressionBombError,
    OSError,
    ValueError,
    TypeError,
    LookupError,
    ArithmeticError,
    SyntaxError,
    struct.error,
)
"""What Pillow raises for a file or a tag that it cannot read."""
_TURNS = {
    orientation: Image.Transpose(turn) for orientation, turn in enumerate((0, 3, 1, 5, 4, 6, 2), start=2)
}

# Our own limit on pixels is checked first. Pillow refuses twice its figure, which would be less than ours.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_STILL_PIXELS // 2)
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")  # of damaged EXIF


class Tags(NamedTuple):
    profile: bytes | None = None
    dpi: Dpi | None = None
    loops: int = 0
    """How often an animation plays. 0 is for ever."""


def tags_of(path: Path) -> Tags:
    """Each tag that can be read. One that is damaged does not cost the others."""
    with suppress(*DAMAGE), Image.open(path) as picture:
        info, dpi = picture.info, None
        with suppress(*DAMAGE):
            across, down = map(float, info.get("dpi", (0, 0)))
            dpi = (across, down) if 1 < across < 65536 and 1 < down < 65536 else None
            is_turned = picture.format in ("JPEG", "MPO", "TIFF") and _orientation(picture) > 4
            dpi = dpi[::-1] if dpi and is_turned else dpi
        repeats = info.get("loop")  # a GIF counts the plays after the first
        loops = (
            (1 if repeats is None else repeats and repeats + 1) if picture.format == "GIF" else repeats or 0
        )
        profile = info.get("icc_profile")
        return Tags(profile if isinstance(profile, bytes) else None, dpi, min(loops, MOST_LOOPS))
    return Tags()


def turned(picture: Image.Image) -> Image.Image:
    """Upright and loaded. EXIF that cannot be read leaves it as it is stored."""
    picture.load()  # which turns a TIFF
    turn = _TURNS.get(_orientation(picture))
    return picture.copy() if turn is None else picture.transpose(turn)


def _orientation(picture: Image.Image) -> int:
    with suppress(*DAMAGE):
        return int(picture.getexif().get(ExifTags.Base.Orientation, 1))
    return 1


def is_srgb(profile: bytes | None) -> bool:
    return not profile or _converter(profile) is None


def in_srgb(pixels: np.ndarray, profile: bytes | None, path: Path | None) -> np.ndarray:
    """RGB or RGBA pixels whose colours are in an ICC profile, as sRGB."""
    convert = _converter(profile) if profile else None
    if convert is None or not profile:
        return pixels
    if profile[16:20] == b"CMYK":  # the inks are needed, which decoding has already mixed
        if not path:
            return pixels
        with Image.open(path) as inks:
            return np.asarray(convert(turned(inks))) if inks.mode == "CMYK" else pixels
    if profile[16:20] == b"GRAY" and (pixels[..., 1:3] != pixels[..., :1]).any():
        return pixels  # a colour picture with the profile of the grey one that it was made from
    colours = pixels[..., 0] if profile[16:20] == b"GRAY" else pixels[..., :3]
    converted = np.asarray(convert(Image.fromarray(colours)))
    return converted if pixels.shape[2] == 3 else np.dstack([converted, pixels[..., 3]])


@lru_cache(maxsize=8)
def _converter(profile: bytes) -> Callable[[Image.Image], Image.Image] | None:
    """None if it would change nothing."""
    mode = {b"GRAY": "L", b"CMYK": "CMYK"}.get(profile[16:20], "RGB")
    try:
        transform = ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,  # so that threads may share it
        )
    except ImageCms.PyCMSError:
        log.warning("a colour profile cannot be read; the colours are taken as sRGB")
        return None
    probe = Image.fromarray(
        np.indices((6, 6, 6), np.uint8).reshape(3, 1, -1).transpose(1, 2, 0) * np.uint8(51)
    )
    if mode == "RGB" and cv2.absdiff(np.asarray(transform.apply(probe)), np.asarray(probe)).max() <= 1:
        return None
    return transform.apply
