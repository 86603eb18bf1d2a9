"""Read masks as people save them."""

import os
from pathlib import Path

import numpy as np

from enhstream.errors import UserError
from enhstream.media.reader import Reader


def read_mask(source: np.ndarray | str | os.PathLike[str]) -> np.ndarray:
    """H×W bool from an array or a picture: 0/255, 0/1, a palette of objects on black, or a cutout."""
    levels = source if isinstance(source, np.ndarray) else _levels(Path(source).expanduser())
    if levels.ndim == 3:
        levels = np.maximum.reduce([levels[..., channel] for channel in range(min(3, levels.shape[2]))])
    if levels.ndim != 2 or not levels.size:
        raise UserError(f"a mask is an H×W array, not one of shape {levels.shape}")
    if levels.dtype.kind == "f":
        return levels > max(1.0, float(levels.max())) / 2
    # Small numbers count objects. Otherwise the edge may be soft or JPEG-coded, and is cut half way.
    top = int(levels.max())
    return levels > (0 if top < 64 else top // 2)


def _levels(path: Path) -> np.ndarray:
    with Reader(path) as reader:
        picture = next(iter(reader))
    if picture.opacity is not None and picture.opacity.min() < 255:
        return picture.opacity
    red, green, blue = np.moveaxis(picture.image, 2, 0)
    if np.array_equal(red, green) and np.array_equal(red, blue):
        return red
    return np.maximum(np.maximum(red, green), blue) >= 48  # coloured objects, however dark
