"""The wire format: a JSON header, then one raw or image-coded buffer for each array.

The header is checked against the buffers and the limits before anything is allocated.
"""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from enhstream.stream.codecs import Codec, compress, decompress, is_picture
from enhstream.stream.frame import End, Frame, Stream, jsonable

VERSION = 1
MAX_HEADER_BYTES = 1 << 20
MAX_BYTES = 4 << 30
"""Of one frame's arrays, decoded, unless the caller sets less."""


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
_Dots = Annotated[float, Field(gt=1, lt=2**16)]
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
    in_folder: bool = False
    sound: str | None = None
    dpi: tuple[_Dots, _Dots] | None = None
    loops: Annotated[int, Field(ge=0, lt=2**16)] = 0
    faces_user: bool = False


class _End(_Header):
    type: Literal["end"]
    complete: bool
    error: str | None


class _Signal(_Header):
    type: Literal["signal"]
    what: Literal["ready", "stop", "refused", "failed"]
    text: str = ""


_ANY_HEADER: TypeAdapter[_Frame | _Begin | _End | _Signal] = TypeAdapter(
    Annotated[_Frame | _Begin | _End | _Signal, Field(discriminator="type")],
    config=ConfigDict(defer_build=True),
)


def encode(message: Message, codecs: Mapping[str, Codec] | None = None, quality: int = 85) -> list[Any]:
    """The parts of one ZeroMQ message. `codecs` names the arrays to send; the default is all of them, raw.

    Without "image" among them, the layer "picture" stands in for it.
    """
    buffers: list[Any] = []
    if isinstance(message, Frame):
        named = {"image": message.image, **message.layers}
        arrays = []
        for name, codec in (codecs or dict.fromkeys(named, "raw")).items():
            array = named[name]
            arrays.append({"name": name, "dtype": array.dtype.name, "shape": array.shape, "codec": codec})
            buffers.append(
                array.reshape(-1).view(np.uint8) if codec == "raw" else compress(array, codec, quality)
            )
        header = {"index": message.index, "time": message.time, "info": dict(message.info), "arrays": arrays}
    else:
        header = asdict(message)
    kind = {Frame: "frame", Stream: "begin", End: "end", Signal: "signal"}[type(message)]
    return [json.dumps({"version": VERSION, "type": kind, **header}, default=jsonable).encode(), *buffers]


def decode(parts: Sequence[Any], max_bytes: int = MAX_BYTES) -> Message:
    """The inverse of `encode`. Raises WireError, and nothing else, for any bad message."""
    header = _parse_header(parts)
    if isinstance(header, _Frame):
        return _decode_frame(header, parts[1:], max_bytes)
    if isinstance(header, _Begin):
        path = Path(header.path) if header.path else None
        rate = Fraction(*header.rate) if header.rate else None
        facts = header.live, header.still, header.frames, header.in_folder
        more = Path(header.sound) if header.sound else None, header.dpi, header.loops, header.faces_user
        return Stream(header.name, path, rate, Fraction(*header.start), *facts, *more)
    return (
        End(header.complete, header.error) if isinstance(header, _End) else Signal(header.what, header.text)
    )


def _parse_header(parts: Sequence[Any]) -> _Frame | _Begin | _End | _Signal:
    if not parts or len(parts[0]) > MAX_HEADER_BYTES:
        raise WireError("the header is missing or too large")
    try:
        fields = json.loads(bytes(parts[0]))
    except ValueError, RecursionError:
        raise WireError("the header is not JSON") from None
    if not isinstance(fields, dict) or fields.get("version") != VERSION:
        raise WireError(f"the message is not in wire format {VERSION}")
    try:
        return _ANY_HEADER.validate_python(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise WireError(f"bad header field {problem['loc']!r:.200}: {problem['msg']!r:.200}") from None


def _decode_frame(header: _Frame, buffers: Sequence[Any], max_bytes: int) -> Frame:
    if len(buffers) != len(header.arrays):
        raise WireError(f"{len(buffers)} buffers for {len(header.arrays)} arrays")
    if sum(array.size for array in header.arrays) > max_bytes:
        raise WireError(f"the frame is larger than the limit of {max_bytes} bytes")
    layers = {
        array.name: _decode_array(array, buffer) for array, buffer in zip(header.arrays, buffers, strict=True)
    }
    if len(layers) != len(buffers):
        raise WireError("two arrays have the same name")
    if "picture" in layers and not is_picture(layers["picture"]):
        raise WireError("the picture is not grey, RGB or RGBA")
    image = layers.pop("image", None)
    if image is None and "picture" in layers:
        picture = layers["picture"]
        image = picture[..., :3] if picture.ndim == 3 else np.dstack([picture] * 3)
    if image is None or not is_picture(image) or image.shape[2:] != (3,):
        raise WireError("the frame has neither an RGB image nor a picture")
    return Frame(image, header.index, Fraction(*header.time), header.info, layers)


def _decode_array(array: _Array, buffer: Any) -> np.ndarray:
    data = np.frombuffer(buffer, np.uint8)
    if array.codec != "raw":
        picture = decompress(data, array.shape) if array.dtype in ("uint8", "bool") else None
        if picture is None:
            raise WireError(f"{array.name!r:.80} is not a {array.codec} picture of shape {array.shape}")
        return picture > 127 if array.dtype == "bool" else picture
    if data.size != array.size or math.prod(max(side, 1) for side in array.shape) > MAX_BYTES:
        raise WireError(f"{array.name!r:.80} has {data.size} bytes, not {array.size}")
    return (data != 0 if array.dtype == "bool" else data.view(array.dtype)).reshape(array.shape)
