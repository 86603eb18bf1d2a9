"""The wire format: a JSON header, then one raw or image-coded buffer for each array.

The header is checked against the buffers and the limits before anything is allocated.
"""

import json
import math
import struct
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from enhstream.stream.frame import End, Frame, Stream

VERSION = 1
MAX_HEADER_BYTES = 1 << 20
MAX_BYTES = 4 << 30
"""Of one frame's arrays, decoded, unless the caller sets less."""

Codec = Literal["raw", "jpeg", "png"]


@dataclass(frozen=True)
class Signal:
    """The runtime's own messages, which travel in order with the frames."""

    what: Literal["ready", "stop", "refused", "failed"]
    text: str = ""


Message = Stream | Frame | End | Signal


class WireError(ValueError):
    """A message is malformed or too large."""


class _Header(BaseModel):
    model_config = ConfigDict(defer_build=True)


_Count = Annotated[int, Field(ge=0, lt=2**63)]
_Ratio = tuple[Annotated[int, Field(gt=-(2**63), lt=2**63)], Annotated[int, Field(gt=0, lt=2**63)]]


class _Array(_Header):
    name: str
    dtype: (
        Literal["bool", "uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]
        | Literal["float16", "float32", "float64"]
    )
    shape: Annotated[tuple[Annotated[int, Field(ge=0, lt=2**31)], ...], Field(max_length=4)]
    codec: Codec

    @property
    def size(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize


class _Frame(_Header):
    type: Literal["frame"]
    index: _Count
    time: _Ratio
    info: dict[str, Any]
    arrays: Annotated[list[_Array], Field(min_length=1, max_length=64)]


class _Begin(_Header):
    type: Literal["begin"]
    name: str
    path: str | None
    rate: _Ratio | None
    start: _Ratio
    live: bool
    still: bool
    frames: _Count | None


class _End(_Header):
    type: Literal["end"]
    complete: bool
    error: str | None


class _Signal(_Header):
    type: Literal["signal"]
    what: Literal["ready", "stop", "refused", "failed"]
    text: str


_ANY_HEADER: TypeAdapter[_Frame | _Begin | _End | _Signal] = TypeAdapter(
    Annotated[_Frame | _Begin | _End | _Signal, Field(discriminator="type")],
    config=ConfigDict(defer_build=True),
)


def encode(message: Message, codecs: Mapping[str, Codec] | None = None, quality: int = 85) -> list[Any]:
    """The parts of one ZeroMQ message. Arrays are raw unless `codecs` names them; the first is "image"."""
    buffers: list[Any] = []
    if isinstance(message, Frame):
        arrays = []
        for name, array in (("image", message.image), *message.layers.items()):
            codec = (codecs or {}).get(name, "raw")
            arrays.append({"name": name, "dtype": array.dtype.name, "shape": array.shape, "codec": codec})
            buffers.append(
                array.reshape(-1).view(np.uint8) if codec == "raw" else _compress(array, codec, quality)
            )
        header = {"index": message.index, "time": message.time, "info": dict(message.info), "arrays": arrays}
    else:
        header = asdict(message)
    kind = {Frame: "frame", Stream: "begin", End: "end", Signal: "signal"}[type(message)]
    return [json.dumps({"version": VERSION, "type": kind, **header}, default=_jsonable).encode(), *buffers]


def decode(parts: Sequence[Any], max_bytes: int = MAX_BYTES) -> Message:
    """The inverse of `encode`. Raises WireError, and nothing else, for any bad message."""
    header = _parse_header(parts)
    if isinstance(header, _Frame):
        return _decode_frame(header, parts[1:], max_bytes)
    if isinstance(header, _Begin):
        path = Path(header.path) if header.path else None
        rate = Fraction(*header.rate) if header.rate else None
        return Stream(
            header.name, path, rate, Fraction(*header.start), header.live, header.still, header.frames
        )
    return (
        End(header.complete, header.error) if isinstance(header, _End) else Signal(header.what, header.text)
    )


def _jsonable(value: Any) -> Any:
    if isinstance(value, Fraction):
        return value.as_integer_ratio()
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"a frame's info must be JSON-able, and {type(value).__name__} is not")


def _parse_header(parts: Sequence[Any]) -> _Frame | _Begin | _End | _Signal:
    if not parts or len(parts[0]) > MAX_HEADER_BYTES:
        raise WireError("the header is missing or too large")
    try:
        fields = json.loads(bytes(parts[0]))
    except (ValueError, RecursionError):
        raise WireError("the header is not JSON") from None
    if not isinstance(fields, dict) or fields.get("version") != VERSION:
        raise WireError(f"the message is not in wire format {VERSION}")
    try:
        return _ANY_HEADER.validate_python(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise WireError(f"bad header field {problem['loc']}: {problem['msg']:.200}") from None


def _decode_frame(header: _Frame, buffers: Sequence[Any], max_bytes: int) -> Frame:
    image = header.arrays[0]
    if len(buffers) != len(header.arrays):
        raise WireError(f"{len(buffers)} buffers for {len(header.arrays)} arrays")
    if (image.name, image.dtype, image.shape[2:]) != ("image", "uint8", (3,)) or not image.size:
        raise WireError("the first array is not an RGB image")
    if sum(array.size for array in header.arrays) > max_bytes:
        raise WireError(f"the frame is larger than the limit of {max_bytes} bytes")
    arrays = [_decode_array(array, buffer) for array, buffer in zip(header.arrays, buffers, strict=True)]
    layers = {array.name: layer for array, layer in zip(header.arrays[1:], arrays[1:], strict=True)}
    return Frame(arrays[0], header.index, Fraction(*header.time), header.info, layers)


def _decode_array(array: _Array, buffer: Any) -> np.ndarray:
    data = np.frombuffer(buffer, np.uint8)
    if array.codec != "raw":
        return _decompress(array, data)
    if data.size != array.size or math.prod(max(side, 1) for side in array.shape) > MAX_BYTES:
        raise WireError(f"'{array.name}' has {data.size} bytes, not {array.size}")
    return (data != 0 if array.dtype == "bool" else data.view(array.dtype)).reshape(array.shape)


def _swap_red_and_blue(picture: np.ndarray) -> np.ndarray:
    import cv2

    if picture.ndim == 2:
        return picture
    return cv2.cvtColor(picture, cv2.COLOR_RGB2BGR if picture.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)


def _compress(array: np.ndarray, codec: Codec, quality: int) -> np.ndarray:
    import cv2

    picture = array.view(np.uint8) * np.uint8(255) if array.dtype == bool else _swap_red_and_blue(array)
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if codec == "jpeg" else []
    return cv2.imencode(f".{codec}", picture, options)[1]


def _decompress(array: _Array, data: np.ndarray) -> np.ndarray:
    import cv2

    # A picture's own header decides what the decoder allocates, so it must agree with ours first.
    if array.dtype not in ("uint8", "bool") or not array.size or _stated_size(data.data) != array.shape[:2]:
        raise WireError(f"'{array.name}' is not a {array.codec} picture of shape {array.shape}")
    try:
        picture = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    except cv2.error:
        picture = None
    if picture is None or picture.shape != array.shape or picture.dtype != np.uint8:
        raise WireError(f"'{array.name}' is a damaged {array.codec} picture")
    return picture > 127 if array.dtype == "bool" else _swap_red_and_blue(picture)


def _stated_size(data: memoryview) -> tuple[int, ...] | None:
    """The height and width in a PNG's or a JPEG's header."""
    if data[:16] == b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" and len(data) >= 24:
        return struct.unpack_from(">II", data, 16)[::-1]
    at = 2 if data[:2] == b"\xff\xd8" else len(data)
    while at + 9 <= len(data) and data[at] == 0xFF:
        marker = data[at + 1]
        if marker in (0xC0, 0xC1, 0xC2):
            return struct.unpack_from(">HH", data, at + 5)
        if marker not in (0xC4, 0xDB, 0xDD, 0xFE) and not 0xE0 <= marker <= 0xEF:
            break  # only tables and comments may come before the size
        at += 2 + struct.unpack_from(">H", data, at + 2)[0]
    return None
