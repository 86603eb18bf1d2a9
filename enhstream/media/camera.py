"""Read a local camera through OpenCV, through gaps and unpluggings."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import count
from time import monotonic

import cv2
import numpy as np

from enhstream.errors import UserError
from enhstream.media import devices
from enhstream.media.feed import Feed
from enhstream.media.picture import Picture, Size, size_of

log = logging.getLogger("enhstream")

GAP_SECONDS = 2.5
"""A camera that gives nothing for so long is opened again."""
PERMISSION_SECONDS = 60
RETRY_SECONDS = 1.0
MACOS_RETRY_SECONDS = 30
"""There, OpenCV never opens a camera again that was unplugged while the process ran."""
_TIMED_FRAMES = 8
_SETTING = "System Settings > Privacy & Security > Camera"


def ask_permission(asked: str) -> None:
    """macOS shows its dialog only to the main thread, and fails each attempt while that is showing."""
    if sys.platform != "darwin":
        return
    device, began = devices.find_camera(asked), None
    while not (capture := devices.open_device(device.number, (640, 480), 30)).isOpened():
        if device not in devices.cameras():  # listing them needs no permission
            return  # there is no such camera, which opening it will say
        if began is None:
            began = monotonic()
            log.warning("waiting for you to allow the camera. If macOS does not ask, see %s", _SETTING)
        if monotonic() - began > PERMISSION_SECONDS:
            raise UserError(
                f"{device} is not permitted. Switch on your terminal in {_SETTING}, and restart it"
            )
        threading.Event().wait(RETRY_SECONDS)
    capture.release()


class Camera(Feed):
    live = True

    def __init__(self, asked: str, size: Size, rate: float, mirror: bool, stopping: threading.Event) -> None:
        self._asked, self._mirror, self._stopping = (size, rate), mirror, stopping
        self._device, self._lost_at = devices.find_camera(asked), 0.0
        self._capture = devices.open_device(self._device.number, size, rate)
        if not self._capture.isOpened() and sys.platform == "darwin":
            ask_permission(asked)
            self._capture = devices.open_device(self._device.number, size, rate)
        first = self._read()
        if first is None:
            self.close()
            advice = devices.forbidden() or "List them with 'enhstream cameras', or try --input demo"
            raise UserError(f"{self._device}: no such camera, or it is busy or not permitted. {advice}")
        self._size, measured = size_of(first), self._measured_rate() or rate
        as_asked = abs(measured / rate - 1) < 0.1
        self.rate = Fraction(rate if as_asked else max(1, round(measured))).limit_denominator(1001)
        level = logging.INFO if self._size == size and as_asked else logging.WARNING
        wish = f"{size[0]}×{size[1]} at {rate:g}"
        log.log(level, "%s gives %d×%d at %.1f fps (asked: %s)", self._device, *self._size, measured, wish)

    def __iter__(self) -> Iterator[Picture]:
        began, cut, numbers = None, False, count()
        while not self._stopping.is_set():
            if (pixels := self._read()) is None:
                self._reopen()
                cut = True
                continue
            if self.trouble:
                log.warning("%s is back", self._device)
            self.trouble, now = None, monotonic()
            began = now if began is None else began
            image = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB if pixels.ndim == 2 else cv2.COLOR_BGR2RGB)
            time = Fraction(round((now - began) * 10**6), 10**6)
            image = cv2.flip(image, 1) if self._mirror else image
            yield Picture(image, time, cut=cut, index=next(numbers)).resized(self._size)
            cut = False

    def close(self) -> None:
        with devices.quietly():
            self._capture.release()

    def _read(self) -> np.ndarray | None:
        """The next picture, or None after too long a gap."""
        deadline = monotonic() + GAP_SECONDS
        while self._capture.isOpened():
            # On Windows, `read` ignores a failed `retrieve`, and gives whatever was in memory.
            with suppress(cv2.error):  # Linux raises for an empty MJPG buffer
                if self._capture.grab():
                    retrieved, pixels = self._capture.retrieve()
                    if retrieved and pixels is not None and pixels.size:
                        return pixels
            if monotonic() > deadline or self._stopping.wait(0.01):
                break
        return None

    def _measured_rate(self) -> float | None:
        """DirectShow's own figure only echoes the request."""
        times: list[float] = []
        while len(times) < _TIMED_FRAMES and self._read() is not None:
            times.append(monotonic())
            if times[-1] - times[0] > 1:
                break
        return 1 / max(float(np.median(np.diff(times))), 0.001) if len(times) > 1 else None

    def _reopen(self) -> None:
        self.close()
        if not self.trouble and not self._stopping.is_set():
            self.trouble = f"{self._device} gives no picture; opening it again"
            self._lost_at = monotonic()
            log.warning("%s", self.trouble)
        if self.trouble and sys.platform == "darwin" and monotonic() - self._lost_at > MACOS_RETRY_SECONDS:
            raise UserError(f"{self._device} is gone. On macOS, plug it in and then start enhstream again")
        if self._stopping.wait(RETRY_SECONDS):
            return
        if self._device.name:  # its number may have changed, or now be another camera's
            same = [device for device in devices.cameras() if device.name == self._device.name]
            if not same:
                return
            self._device = self._device if self._device in same else same[0]
        self._capture = devices.open_device(self._device.number, *self._asked)
