"""Pictures in which each pixel holds its object's number, as DAVIS has them."""

import io
import os
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from enhstream.errors import UserError
from enhstream.media.files import write_whole

_UNLABELLED = 255

PALETTE = np.array(
    [
        [sum((number >> (3 * bit + channel) & 1) << (7 - bit) for bit in range(3)) for channel in range(3)]
        for number in range(256)
    ],
    np.uint8,
)
"""256×3: each number's colour in PASCAL VOC and DAVIS."""


def as_picture(numbers: np.ndarray) -> np.ndarray:
    """H×W numbers as grey bytes; or if one is above 254, as red + 256 × green, as COCO's panoptic files are.

    >>> as_picture(np.array([[0, 7]])).tolist(), as_picture(np.array([[300]])).tolist()
    ([[0, 7]], [[[44, 1, 0]]])
    """
    if numbers.max() < _UNLABELLED:
        return numbers.astype(np.uint8)
    return np.dstack([numbers & 255, numbers >> 8, 0 * numbers]).astype(np.uint8)


def from_picture(picture: np.ndarray) -> np.ndarray:
    """The inverse of `as_picture`, as uint16."""
    numbers = picture.astype(np.uint16)
    return numbers if picture.ndim == 2 else numbers[..., 0] | numbers[..., 1] << 8


def write_objects(path: Path, picture: np.ndarray, overwrite: bool = False) -> None:
    """Store what `as_picture` gives as a PNG with DAVIS's palette; or beyond that, in 16-bit grey."""
    stored = Image.fromarray(picture if picture.ndim == 2 else from_picture(picture))
    if picture.ndim == 2:
        stored.putpalette(PALETTE.tobytes())
    stored.save(file := io.BytesIO(), "png", compress_level=1)
    write_whole(path, file.getvalue(), overwrite)


def read_objects(path: str | os.PathLike[str]) -> np.ndarray:
    """H×W numbers, 0 for the background: a palette's indices, grey levels or DAVIS's colours."""
    try:
        with Image.open(Path(path).expanduser()) as stored:
            kind, picture = stored.format, ImageOps.exif_transpose(stored)
    except FileNotFoundError:
        raise UserError(f"{path}: no such file") from None
    except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
        raise UserError(f"{path}: it is not a picture that can be read. Save the objects as a PNG") from None
    if kind == "JPEG":
        raise UserError(f"{path}: a JPEG blurs the objects' numbers. Save them as a PNG")
    numbers = np.asarray(picture) if len(picture.getbands()) == 1 else _from_colours(picture, path)
    if numbers.dtype.kind == "f" or numbers.min() < 0:
        raise UserError(f"{path}: its pixels should be whole numbers, with 0 for the background")
    # Both data sets mark what they leave unlabelled so, and have it in their palette.
    is_void = (numbers == _UNLABELLED) & (picture.mode == "P" and np.any(numbers % _UNLABELLED))
    return np.where(is_void, 0, numbers).astype(np.int32)


def _from_colours(picture: Image.Image, path: object) -> np.ndarray:
    """An editor may have saved it in full colour."""
    pixels = np.asarray(picture.convert("RGBA"))
    colours = pixels[..., :3] * (pixels[..., 3:] > 127)
    if (colours == colours[..., :1]).all() and not np.isin(colours, PALETTE[:64]).all():
        return colours[..., 0]
    codes, known = (one.astype(np.int32) @ (1 << 16, 1 << 8, 1) for one in (colours, PALETTE))
    if not np.isin(codes, known).all():
        raise UserError(
            f"{path}: its colours are not DAVIS's, so the objects have no numbers. "
            "Save it with a palette or in grey, with 0 for the background"
        )
    order = known.argsort()
    return order[np.searchsorted(known[order], codes)]
