"""The sink that video-call programs see as a camera."""

import logging
import threading
from pathlib import Path
from time import monotonic

import numpy as np
from pydantic import Field, PrivateAttr

from enhstream.errors import StageError, UserError
from enhstream.media.encodings import RGB
from enhstream.media.loopback import Loopback, loopback_device
from enhstream.media.picture import card
from enhstream.media.writer import with_channels
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.stage import Sink
from enhstream.vision.composite import covering

log = logging.getLogger("enhstream")

_REPEAT_SECONDS = 0.2


class Camera(Sink):
    """Be a camera for video calls, through Linux's v4l2loopback. With no frames, it shows a plain card."""

    is_public = True

    device: Path | None = Field(None, description="Such as /dev/video10. The default is found by itself.")
    width: int = Field(1280, ge=16, le=4096, multiple_of=2, description="Pictures are cropped to fill it.")
    height: int = Field(
        720, ge=16, le=4096, multiple_of=2, description="Fixed, so that a call sees no change."
    )

    _output: Loopback = PrivateAttr()
    _lock: threading.Lock = PrivateAttr(default_factory=threading.Lock)
    _closing: threading.Event = PrivateAttr(default_factory=threading.Event)
    _stream: Stream = Stream()
    _picture: np.ndarray | None = None
    _written_at: float = 0

    def check_input(self, many_streams: bool, transparent: bool) -> None:
        if transparent:
            raise UserError("a camera has no transparency for a cutout; use the style blur or replace")

    def open(self) -> None:
        device = self.device or loopback_device()
        self._output = Loopback(device, (self.width, self.height))
        threading.Thread(target=self._cover_gaps, name="card", daemon=True).start()
        log.info("Virtual camera: %s. Choose it in your call's video settings.", device)

    def begin(self, stream: Stream) -> None:
        self._stream = stream

    def process(self, frame: Frame) -> Frame:
        picture = covering(with_channels(frame.picture, RGB), self._output.size[::-1])
        with self._lock:
            self._output.write(picture)
            self._picture, self._written_at = picture, monotonic()
        return frame

    def close(self) -> None:
        with self._lock:
            self._closing.set()
            self._output.close()

    def _cover_gaps(self) -> None:
        """A call takes a silent camera for a broken one."""
        try:
            while not self._closing.wait(_REPEAT_SECONDS):
                with self._lock:
                    age = monotonic() - self._written_at
                    if self._picture is None or age > self._stream.patience:
                        self._picture = card(self._output.size)
                    if age > _REPEAT_SECONDS and not self._closing.is_set():
                        self._output.write(self._picture)
        except StageError as error:
            log.warning("%s", error)
