"""Read masks as people save them."""

import os
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from enhstream.errors import UserError
from enhstream.media.profiles import DAMAGE, turned
from enhstream.media.reader import Reader

_BLACK = 48
"""A colour whose channels are all below this."""
_MOST_LABELS = 64


def read_mask(source: np.ndarray | str | os.PathLike[str]) -> np.ndarray:
    """H×W bool from an array or a picture: 0/255, 0/1, numbered objects, a palette, or a cutout."""
    if isinstance(source, np.ndarray):
        return _subject(source, "the mask")
    return _subject(_pixels(Path(source).expanduser()), str(source))


def read_alpha(path: Path) -> np.ndarray:
    """H×W uint8 from a grey picture of 1, 8 or 16 bits, or from a cutout."""
    levels = _levels(pixels, str(path)) if (pixels := _pixels(path)).ndim == 3 else pixels
    top = {"b": 1, "f": 1}.get(levels.dtype.kind, 255 if levels.dtype == np.uint8 else 65535)
    return cv2.convertScaleAbs(levels.astype(np.float32), alpha=255 / top)


def _pixels(path: Path) -> np.ndarray:
    """The numbers as they are stored: decoding for display would round 1 of 65,535 to black."""
    try:
        with Image.open(path) as stored:
            picture = turned(stored)
    except DAMAGE:
        with Reader(path) as reader:  # which knows more formats, and says what is wrong
            shown = next(iter(reader))
        return shown.image if shown.opacity is None else np.dstack([shown.image, shown.opacity])
    if picture.mode == "P":
        return _from_palette(picture, path)
    is_plain = picture.mode in ("1", "L", "I", "F", "RGB") or picture.mode.startswith("I;16")
    return np.asarray(picture if is_plain and not picture.has_transparency_data else picture.convert("RGBA"))


def _from_palette(picture: Image.Image, path: Path) -> np.ndarray:
    """Labelling tools number the objects, from 0 for the background. Other programs number as they please."""
    numbers, colours = np.asarray(picture), np.asarray(picture.convert("RGBA"))
    if colours[..., 3].min() < 128 or len(np.unique(numbers)) > _MOST_LABELS or numbers.min() > 0:
        return colours
    is_black, is_first = colours[..., :3].max(axis=2) < _BLACK, numbers == 0
    if is_black[is_first].all() or not is_black.any():
        return numbers if _are_labels(numbers) else colours
    if np.concatenate([is_first[0], is_first[-1], is_first[:, 0], is_first[:, -1]]).mean() > 0.5:
        raise UserError(
            f"{path}: its palette has black, but not for index 0, so either could be the background. "
            "Save it in grey, with white for the subject"
        )
    return colours


def _subject(pixels: np.ndarray, name: str) -> np.ndarray:
    if pixels.ndim not in (2, 3) or not pixels.size:
        raise UserError(f"a mask is an H×W array, not one of shape {pixels.shape}")
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise UserError(f"{name} holds NaN or infinity, where a mask has numbers from 0")
    levels = _levels(pixels, name) if pixels.ndim == 3 else pixels
    if levels.dtype == bool:
        return levels
    top = levels.max()
    between = (levels > 0) & (levels < top)
    if not between.any():
        return levels > (0.5 if top < 1 else 0)
    if levels.dtype.kind == "f" and top <= 1:
        return levels > 0.5
    if top >= _MOST_LABELS and not _are_labels(levels):
        return levels > top / 2  # a soft or JPEG-coded edge, cut half way
    # PASCAL VOC outlines its numbered objects with 255, which is to be ignored.
    is_outline = top in (255, 65535) and levels[between].max() < _MOST_LABELS
    return (
        between
        if is_outline and (cv2.dilate(between.view(np.uint8), np.ones((3, 3))) & (levels == top)).any()
        else levels > 0
    )


def _levels(pixels: np.ndarray, name: str) -> np.ndarray:
    """Of a cutout, its transparency; of objects in colour, whatever is not black."""
    if pixels.shape[2] == 4 and (pixels[..., 3] < pixels[..., 3].max() / 2).mean() > 0.002:
        return pixels[..., 3]
    if pixels.shape[2] == 4 and not pixels[..., 3].any():
        return pixels[..., 3]
    channels = [pixels[..., channel] for channel in range(min(3, pixels.shape[2]))]
    brightest = np.maximum.reduce(channels)
    if all(np.array_equal(channel, brightest) for channel in channels) or pixels.dtype != np.uint8:
        return brightest
    if brightest.min() >= _BLACK and np.ptp(pixels[..., :3], axis=(0, 1)).max() > _BLACK:
        raise UserError(
            f"{name}: nothing in it is black or transparent, so it has no background. Is it a mask?"
        )
    return brightest >= _BLACK


def _are_labels(levels: np.ndarray) -> bool:
    """Whether the levels between the lowest and the highest fill areas, as those of a soft edge do not."""
    between = (levels > 0) & (levels < levels.max())
    if len(np.unique(levels[between])) > _MOST_LABELS:
        return False
    is_flat = (levels[1:, 1:] == levels[:-1, 1:]) & (levels[1:, 1:] == levels[1:, :-1])
    return bool(np.count_nonzero(between[1:, 1:] & is_flat) >= 0.6 * np.count_nonzero(between))
