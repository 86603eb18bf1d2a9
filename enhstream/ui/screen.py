"""The newest frame: left by the pipeline's thread, and encoded when a browser first asks for it."""

import struct
import threading
import zlib
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from time import monotonic
from typing import Any

import cv2
import numpy as np

from enhstream.stream.codecs import compress
from enhstream.stream.document import as_json
from enhstream.stream.frame import Frame, Stream
from enhstream.ui.styles import AS_CONSOLE
from enhstream.vision.captions import colour_for
from enhstream.vision.resample import fitted, resized

Restyle = Callable[[Frame, str | None, Stream], Frame]
"""Draws a frame in a style, or raises UserError."""

WATCHED_SECONDS = 2.0
"""For how long a browser counts as watching, once it has stopped asking for frames."""


def packet_of(frame: Frame, quality: int, size: int, **header: Any) -> bytes:
    """A JSON header's length, the header, a JPEG, and a PNG of the transparency if there is any."""
    picture = resized(frame.picture, fitted(frame.picture.shape, size))
    colours = compress(picture, "jpeg", quality).tobytes()
    stencil = _stencil(cv2.extractChannel(picture, 3)) if picture.shape[2:] == (4,) else b""
    # Clicks are in the input's pixels, also where a second picture has been put beside it.
    height, (rows, columns) = len(frame.image), frame.picture.shape[:2]
    facts = {"index": frame.index, "width": round(height * columns / rows), "height": height}
    text = as_json(facts | header | {"jpeg": len(colours)})
    return b"".join((struct.pack(">I", len(text)), text, colours, stencil))


def listed(objects: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Objects as a page lists them, each with the colour that `overlay` gives it."""
    return [{**one, "colour": "#" + bytes(colour_for(one["id"])).hex()} for one in objects]


class Shot:
    """One frame, as every browser gets it."""

    def __init__(self, frame: Frame, screen: Screen) -> None:
        self.frame, self._screen, self._stream = frame, screen, screen.stream
        self._stale_at = monotonic() + self._stream.patience
        self._packets: dict[str | None, bytes] = {}

    def packet(self, style: str | None) -> bytes | None:
        """None if it is too old to pass for live. Raises UserError if it cannot be shown in that style."""
        is_held = self._screen.ended and self._stream.path and style == AS_CONSOLE
        if monotonic() > self._stale_at and not is_held:
            return None
        if style not in self._packets:
            frame = self._screen.restyle(self.frame, style, self._stream)
            self._packets[style] = packet_of(
                frame,
                self._screen.quality,
                self._screen.size,
                style=frame.info.get("rendered"),
                patience=self._stream.patience,
                mirror=self._screen.mirrors and self._stream.faces_user,
                labels=[] if "window" in frame.info else _labels(frame.info.get("parts")),
            )
        return self._packets[style]


class Screen:
    def __init__(self, quality: int, size: int, mirrors: bool, restyle: Restyle) -> None:
        self.quality, self.size, self.mirrors, self.restyle = quality, size, mirrors, restyle
        self.stream = Stream()
        self.shot: Shot | None = None
        self.ended = self.finished = False
        self._waiting: list[Future[Shot]] = []
        self._asked_at = monotonic()
        self._lock = threading.Lock()

    @property
    def is_watched(self) -> bool:
        return bool(self._waiting) or monotonic() < self._asked_at + WATCHED_SECONDS

    def show(self, frame: Frame) -> None:
        with self._lock:
            self.shot = Shot(frame, self)
            for future in self._waiting:
                if future.set_running_or_notify_cancel():
                    future.set_result(self.shot)
            self._waiting.clear()

    def after(self, seen: Shot | None) -> Future[Shot]:
        """The newest shot, as soon as that is not `seen`."""
        future: Future[Shot] = Future()
        with self._lock:
            self._asked_at = monotonic()
            if self.shot and self.shot is not seen:
                future.set_result(self.shot)
            else:
                self._waiting = [other for other in self._waiting if not other.cancelled()] + [future]
        return future


def _labels(parts: Any) -> list[list[Any]]:
    """The id and the palm of the largest parts. Another host may have sent anything for them."""
    measured = parts[:8] if isinstance(parts, list) else []
    return [[part.get("id"), part["palm"]] for part in measured if isinstance(part, dict) and "palm" in part]


def _stencil(alpha: np.ndarray) -> bytes:
    """A PNG with this transparency. A grey one, relabelled with a palette, is far cheaper than RGBA."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    grey = compress(alpha, "png").tobytes()
    signature, header, pixels = grey[:8], grey[16:29], grey[33:]
    with_palette = header[:9] + b"\x03" + header[10:]
    palette = chunk(b"PLTE", bytes(3 * 256)) + chunk(b"tRNS", bytes(range(256)))
    return signature + chunk(b"IHDR", with_palette) + palette + pixels
