"""The newest frame: left by the pipeline's thread, and encoded when a browser first asks for it."""

import json
import struct
import threading
import zlib
from concurrent.futures import Future
from functools import cached_property

import numpy as np

from enhstream.stream.codecs import compress
from enhstream.stream.frame import Frame


class Shot:
    """One frame, as every browser gets it."""

    def __init__(self, frame: Frame, quality: int, size: int) -> None:
        self.frame, self._quality, self._size = frame, quality, size

    @cached_property
    def packet(self) -> bytes:
        """A JSON header's length, the header, a JPEG, and a PNG of the transparency if there is any."""
        import cv2

        picture = self.frame.picture
        if (scale := self._size / max(picture.shape[:2])) < 1:
            size = [max(1, round(side * scale)) for side in picture.shape[1::-1]]
            picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        colours = compress(picture, "jpeg", self._quality).tobytes()
        stencil = _stencil(cv2.extractChannel(picture, 3)) if picture.shape[2:] == (4,) else b""
        # Clicks are in the input's pixels, also where a second picture has been put beside it.
        height, (rows, columns) = len(self.frame.image), self.frame.picture.shape[:2]
        width = round(height * columns / rows)
        header = json.dumps(
            {"index": self.frame.index, "width": width, "height": height, "jpeg": len(colours)}
        )
        return b"".join((struct.pack(">I", len(header)), header.encode(), colours, stencil))


class Screen:
    def __init__(self, quality: int, size: int) -> None:
        self.shot: Shot | None = None
        self.ended = False
        self._quality, self._size = quality, size
        self._waiting: list[Future[Shot]] = []
        self._lock = threading.Lock()

    def show(self, frame: Frame) -> None:
        with self._lock:
            self.shot = Shot(frame.only(["picture"]), self._quality, self._size)
            for future in self._waiting:
                if future.set_running_or_notify_cancel():
                    future.set_result(self.shot)
            self._waiting.clear()

    def after(self, seen: Shot | None) -> Future[Shot]:
        """The newest shot, as soon as that is not `seen`."""
        future: Future[Shot] = Future()
        with self._lock:
            if self.shot and self.shot is not seen:
                future.set_result(self.shot)
            else:
                self._waiting = [other for other in self._waiting if not other.cancelled()] + [future]
        return future


def _stencil(alpha: np.ndarray) -> bytes:
    """A PNG with this transparency. A grey one, relabelled with a palette, is far cheaper than RGBA."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    grey = compress(alpha, "png").tobytes()
    signature, header, pixels = grey[:8], grey[16:29], grey[33:]
    with_palette = header[:9] + b"\x03" + header[10:]
    palette = chunk(b"PLTE", bytes(3 * 256)) + chunk(b"tRNS", bytes(range(256)))
    return signature + chunk(b"IHDR", with_palette) + palette + pixels
