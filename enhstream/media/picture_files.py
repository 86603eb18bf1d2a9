"""Encode a still, with its print resolution and colour profile."""

import io
import struct
import zlib

import cv2
import numpy as np
from PIL import Image

from enhstream.media.profiles import Dpi


def encoded(suffix: str, pixels: np.ndarray, dpi: Dpi | None, profile: bytes = b"") -> bytes | None:
    """Grey, RGB or RGBA. Only PNG and TIFF take uint16, and a profile."""
    if suffix.startswith(".tif"):
        return _tiff(pixels, dpi, profile)
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)
    # OpenCV is much quicker than Pillow, but leaves the resolution out.
    across, down = (round(side) for side in dpi or (0, 0))
    tags = {cv2.IMAGE_METADATA_ICCP: profile} if profile else {}
    if dpi and suffix == ".webp":
        exif = Image.Exif()
        exif.update({282: across, 283: down, 296: 2})  # across, down, to the inch
        tags[cv2.IMAGE_METADATA_EXIF] = exif.tobytes().removeprefix(b"Exif\0\0")
    arrays = [np.frombuffer(tag, np.uint8) for tag in tags.values()]
    done, array = cv2.imencodeWithMetadata(suffix, pixels, list(tags), arrays)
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


def _tiff(pixels: np.ndarray, dpi: Dpi | None, profile: bytes) -> bytes:
    """OpenCV's has no profile, and does not say that a fourth channel is alpha."""
    import tifffile

    file = io.BytesIO()
    tifffile.imwrite(
        file,
        pixels,
        photometric="rgb" if pixels.ndim == 3 else "minisblack",
        extrasamples=["unassalpha"] if pixels.shape[2:] == (4,) else None,
        compression="zlib",
        compressionargs={"level": 1},
        predictor=True,
        resolution=dpi,
        iccprofile=profile or None,
        metadata=None,
        software="enhstream",
    )
    return file.getvalue()
