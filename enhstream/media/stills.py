"""Tell pictures from videos, and decode the few that FFmpeg alone gets wrong."""

from pathlib import Path

import cv2
import numpy as np
from av.container import InputContainer

from enhstream.errors import UserError
from enhstream.media import heif
from enhstream.media.picture import MAX_STILL_PIXELS

_HEADER = 30


def undecodable(name: object, sized: bool = True) -> UserError:
    """FFmpeg gives no size for a picture over the limit, just as for one with a broken header."""
    too_large = f"over the limit of {MAX_STILL_PIXELS // 10**6} megapixels"
    return UserError(f"{name}: damaged or cut off" if sized else f"{name}: damaged, or {too_large}")


def is_picture_format(demuxer: str) -> bool:
    """Whether this format holds a still, unless more pictures follow the first."""
    return demuxer in ("image2", "gif", "apng", "webp_anim", "ico") or demuxer.endswith("_pipe")


def is_photo(container: InputContainer, path: Path | None) -> bool:
    """Whether the input is one still, even if previews, depth maps or tiles come with it."""
    if path and _is_jpeg(path):
        return path.suffix.lower() not in (".mjpeg", ".mjpg")
    return is_heif(container)


def decode_photo(container: InputContainer, path: Path) -> np.ndarray | None:
    """A JPEG or HEIF photo, upright, or None for any other kind."""
    if is_heif(container):
        return heif.decode(container, path)
    if not _is_jpeg(path):
        return None
    if not container.streams.video[0].codec_context.width:
        raise undecodable(path, sized=False)
    # FFmpeg fills in the missing part of a cut-off JPEG without a word. OpenCV refuses it, and is faster.
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB)
    if pixels is None:
        raise undecodable(path)
    return pixels


def is_cut_off_gif(path: Path) -> bool:
    """FFmpeg draws what there is of a GIF without a word."""
    return _header(path).startswith(b"GIF8") and not path.read_bytes().rstrip(b"\0\r\n").endswith(b";")


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEADER)


def _is_jpeg(path: Path) -> bool:
    return _header(path).startswith(b"\xff\xd8\xff")


def is_heif(container: InputContainer) -> bool:
    brands = container.metadata.get("major_brand", "") + container.metadata.get("compatible_brands", "")
    return "mif1" in brands and all(track.frames == 1 for track in container.streams.video)
