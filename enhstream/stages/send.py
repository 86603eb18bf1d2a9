"""The sink that offers frames to other hosts."""

import logging
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from time import time
from typing import Any, Literal

import numpy as np
from pydantic import Field, PrivateAttr

from enhstream.errors import UserError
from enhstream.stream import wire
from enhstream.stream.codecs import Codec, is_picture
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.remote.border import without_runtime_info
from enhstream.stream.remote.endpoint import DEFAULT_ADDRESS, Endpoint
from enhstream.stream.remote.publisher import Publisher
from enhstream.stream.stage import Sink

log = logging.getLogger("enhstream")

_USUAL_LAYERS = ("picture", "mask", "ids", "opacity")


class Send(Sink):
    """Offer frames over ZeroMQ to `receive` stages and `enhstream view`. Each asks for the newest."""

    address: str = Field(DEFAULT_ADDRESS, description="Where to listen: tcp://HOST:PORT or ipc://PATH.")
    keys: Path | None = Field(None, description="The folder from `enhstream keygen`.")
    insecure: bool = Field(False, description="Listen beyond this machine without keys: anyone may watch.")
    layers: tuple[str, ...] | None = Field(
        None,
        description="What to send; the default is the picture, the mask and the ids, where there are any. "
        "The camera's image goes too if `image` is listed or `picture` is not sent.",
    )
    lossless: bool = Field(
        False, description="Send exact pixels, and every frame of a file: wait for one receiver, at its pace."
    )
    codec: Literal["auto", "jpeg", "png", "raw"] = Field(
        "auto",
        description="For colour pictures; auto is raw when lossless, else JPEG. Masks are always exact.",
    )
    quality: int = Field(85, ge=1, le=100, description="JPEG quality.")

    _publisher: Publisher = PrivateAttr()
    _stream: Stream = Stream()
    _cuts: int = 0
    _stop_at_close: bool = False

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(layer for layer in self.layers or () if layer != "image")

    @property
    def wants(self) -> tuple[str, ...]:
        return _USUAL_LAYERS if self.layers is None else ()

    @property
    def listening_at(self) -> str:
        """The address with any `*` port filled in, once open."""
        return self._publisher.address

    @property
    def rejected(self) -> int:
        """How many malformed requests were dropped."""
        return self._publisher.rejections.count

    def check(self, layers: set[str]) -> None:
        self._endpoint()
        if self.lossless and self.codec == "jpeg":
            raise UserError("JPEG is not lossless; set codec to png or raw")

    def open(self) -> None:
        self._publisher = Publisher(self._endpoint(), self._encode, self.stopping)
        log.info("Sending at %s%s", self.listening_at, ", at its receiver's pace" if self.lossless else "")

    def begin(self, stream: Stream) -> None:
        self._stream, self._stop_at_close = stream, False
        live = stream.live or not self.lossless
        frames = stream.frames if stream.still or not live else None
        self._publisher.publish(
            replace(stream, path=None, sound=None, start=Fraction(0), live=live, frames=frames)
        )

    def process(self, frame: Frame) -> Frame:
        # A count, unlike a flag, also reaches the viewers that skip this frame.
        self._cuts += bool(frame.info.get("cut"))
        self._publisher.publish(
            without_runtime_info(frame.only(self.needs + self.wants)).with_info(cuts=self._cuts)
        )
        return frame

    def end(self, end: End) -> None:
        stream = self._stream
        lossless = self.lossless and not stream.live
        camera = stream.live and not stream.path
        if not lossless and (camera or self.stopping.is_set() or not (end.complete or end.error)):
            return  # the viewers wait for the next run
        # An error's own words may hold a path.
        self._publisher.publish(End(end.complete, end.error and f"{stream.name} could not be read"))
        self._stop_at_close = lossless or stream.still  # more streams may follow
        if not self._stop_at_close:
            self._publisher.publish(wire.Signal("stop"))

    def close(self) -> None:
        with closing(self._publisher):
            if self._stop_at_close:
                self._publisher.publish(wire.Signal("stop"))

    def _endpoint(self) -> Endpoint:
        return Endpoint.checked(self.address, self.keys, self.insecure, "send")

    def _encode(self, message: wire.Message) -> list[Any]:
        if not isinstance(message, Frame):
            return wire.encode(message)
        arrays = dict(message.layers)
        if "ids" in arrays:  # a byte at a time, since only bytes go as PNG
            high, arrays["ids"] = (arrays["ids"] >> 8).astype(np.uint8), arrays["ids"].astype(np.uint8)
            arrays |= {"ids_high": high} if high.any() else {}
        message = message.with_layers(**arrays)
        if "picture" not in arrays or "image" in (self.layers or ()):
            arrays = {"image": message.image, **arrays}
        # Two hosts' clocks may differ, so the viewer is told how long the frame has taken here.
        message = message.with_info(sent_after=max(0.0, time() - message.info.get("captured", time())))
        return wire.encode(
            message, {name: self._codec(array) for name, array in arrays.items()}, self.quality
        )

    def _codec(self, array: np.ndarray) -> Codec:
        codec = self.codec if self.codec != "auto" else "raw" if self.lossless else "jpeg"
        if codec == "raw" or not is_picture(array.view(np.uint8) if array.dtype == bool else array):
            return "raw"
        return codec if array.dtype == np.uint8 and array.shape[2:] == (3,) else "png"
