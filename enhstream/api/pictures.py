"""The pictures that Python callers have in memory, singly or as a source."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageOps
from pydantic import Field, PrivateAttr

from enhstream.errors import UserError
from enhstream.media.arrays import as_picture
from enhstream.media.profiles import in_srgb
from enhstream.media.reader import Reader
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.stage import Source

PictureLike = np.ndarray | Image.Image | bytes | bytearray | memoryview | BinaryIO


def is_picture(value: object) -> bool:
    """Whether it is one picture. An array with more dimensions, or a long last one, is several."""
    if isinstance(value, np.ndarray):
        return value.ndim < 3 or (value.ndim == 3 and value.shape[2] <= 4)
    return isinstance(value, Frame | Image.Image | bytes | bytearray | memoryview) or hasattr(value, "seek")


def as_frame(picture: PictureLike, index: int = 0, time: Fraction = Fraction(0)) -> Frame:
    """Encoded bytes and Pillow's images come out as their file would: upright, and in sRGB."""
    if isinstance(picture, Image.Image):
        image, opacity = _of_pillow(picture)
    elif isinstance(picture, bytes | bytearray | memoryview):
        image, opacity = _decoded(picture)
    else:
        image, opacity = _decoded(picture.read()) if hasattr(picture, "read") else as_picture(picture)
    return Frame(image, index, time, layers={} if opacity is None else {"opacity": opacity})


def _of_pillow(picture: Image.Image) -> tuple[np.ndarray, np.ndarray | None]:
    upright, profile = ImageOps.exif_transpose(picture), picture.info.get("icc_profile")
    if not upright.mode.startswith(("I", "F")):  # which hold more than a byte
        upright = upright.convert("RGBA" if upright.has_transparency_data else "RGB")
    image, opacity = as_picture(np.asarray(upright))
    return in_srgb(image, profile, None), opacity


def _decoded(data: bytes | bytearray | memoryview) -> tuple[np.ndarray, np.ndarray | None]:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "picture")).write_bytes(data)
        try:
            with Reader(path) as reader:
                first, is_still = next(iter(reader)), reader.still
        except UserError as error:
            raise UserError(str(error).replace(str(path), "the bytes")) from None
    if not is_still:
        raise UserError("the bytes hold more than one picture; save them, and run a pipeline on the file")
    return first.image, first.opacity


class Pictures(Source):
    """Any iterable of pictures, as one video. The frames of `enhstream.read` keep their times."""

    fps: float = Field(30, ge=0.01, le=1000, description="Frames a second.")
    live: bool = Field(False, description="Treat it as a camera: keep taking pictures, and drop frames.")

    _pictures: Callable[[], Iterable[Any]] = PrivateAttr()

    @classmethod
    def of(cls, pictures: Iterable[Any]) -> Pictures:
        source = cls.model_validate({})
        source._pictures = lambda: pictures  # which copies of the stage then share
        return source

    def messages(self) -> Iterator[Stream | Frame]:
        rate, shape = Fraction(self.fps).limit_denominator(1001), None
        count = len(pictures) if hasattr(pictures := self._pictures(), "__len__") else None  # type: ignore[arg-type]
        yield Stream(rate=rate, live=self.live, frames=count)
        for index, picture in enumerate(pictures):
            if isinstance(picture, Frame):
                frame = picture.only(["opacity"])
            else:  # a camera's library may fill the same memory again while this frame is in flight
                frame = as_frame(
                    picture.copy() if isinstance(picture, np.ndarray) else picture, index, index / rate
                )
            yield frame if shape in (None, frame.image.shape) else frame.with_info(cut=True)
            shape = frame.image.shape
