"""What a picture file says of its colours and its printed size."""

import io
import logging
import struct
import warnings
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

log = logging.getLogger("enhstream")

Dpi = tuple[float, float]

# Our own limit on pixels is checked first.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class Tags(NamedTuple):
    profile: bytes | None = None
    dpi: Dpi | None = None
    loops: int = 0
    """How often an animation plays. 0 is for ever."""


def tags_of(path: Path) -> Tags:
    with suppress(OSError, ValueError, TypeError, Image.DecompressionBombError), Image.open(path) as picture:
        info = picture.info
        across, down = map(float, info.get("dpi", (0, 0)))
        if (
            picture.format in ("JPEG", "MPO", "TIFF")
            and picture.getexif().get(ExifTags.Base.Orientation, 1) > 4
        ):
            across, down = down, across
        dpi = (across, down) if 1 < across < 65536 and 1 < down < 65536 else None
        repeats = info.get("loop")  # a GIF counts the plays after the first
        loops = (
            (1 if repeats is None else repeats and repeats + 1) if picture.format == "GIF" else repeats or 0
        )
        return Tags(info.get("icc_profile"), dpi, loops)
    return Tags()


def in_srgb(pixels: np.ndarray, profile: bytes | None, path: Path | None) -> np.ndarray:
    """RGB or RGBA pixels whose colours are in an ICC profile, as sRGB."""
    convert = _converter(profile) if profile else None
    if convert is None or not profile:
        return pixels
    if profile[16:20] == b"CMYK":  # the inks are needed, which decoding has already mixed
        if not path:
            return pixels
        with Image.open(path) as inks:
            return np.asarray(convert(ImageOps.exif_transpose(inks))) if inks.mode == "CMYK" else pixels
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


def encoded(suffix: str, pixels: np.ndarray, dpi: Dpi | None) -> bytes | None:
    """OpenCV's picture file, which is much quicker than Pillow's, with the resolution that it leaves out."""
    across, down = (round(side) for side in dpi or (0, 0))
    options = (cv2.IMWRITE_TIFF_RESUNIT, 2, cv2.IMWRITE_TIFF_XDPI, across, cv2.IMWRITE_TIFF_YDPI, down)
    if dpi and suffix == ".webp":
        exif = Image.Exif()
        exif.update({282: across, 283: down, 296: 2})  # across, down, to the inch
        tags = [np.frombuffer(exif.tobytes().removeprefix(b"Exif\0\0"), np.uint8)]
        done, array = cv2.imencodeWithMetadata(suffix, pixels, [cv2.IMAGE_METADATA_EXIF], tags)
    else:
        done, array = cv2.imencode(suffix, pixels, options if dpi and suffix.startswith(".tif") else ())
    if not done:
        return None
    data, per_metre = array.tobytes(), [round(side / 0.0254) for side in dpi or ()]
    if dpi and suffix == ".png":
        chunk = b"pHYs" + struct.pack(">IIB", *per_metre, 1)
        return b"".join(
            (data[:33], struct.pack(">I", 9), chunk, struct.pack(">I", zlib.crc32(chunk)), data[33:])
        )
    if dpi and suffix in (".jpg", ".jpeg"):
        return data[:13] + struct.pack(">BHH", 1, across, down) + data[18:]
    if dpi and suffix == ".bmp":
        return data[:38] + struct.pack("<ii", *per_metre) + data[46:]
    return data
