"""Read a local camera through OpenCV."""

import logging
from collections.abc import Iterator
from fractions import Fraction
from time import monotonic

import cv2

from enhstream.errors import UserError
from enhstream.media.feed import Feed
from enhstream.media.picture import Picture, Size, size_of

log = logging.getLogger("enhstream")


def open_device(number: int) -> cv2.VideoCapture:
    """The one call that needs hardware."""
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # each back end would complain
    try:
        return cv2.VideoCapture(number)
    finally:
        cv2.utils.logging.setLogLevel(level)


class Camera(Feed):
    live = True

    def __init__(self, number: int, size: Size, rate: float, mirror: bool) -> None:
        self._name = f"camera:{number}"
        self._mirror = mirror
        self._device = open_device(number)
        # Uncompressed 720p is too much for USB 2, so many webcams would fall to 10 frames a second.
        self._device.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        self._device.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
        self._device.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        self._device.set(cv2.CAP_PROP_FPS, rate)
        working, first = self._device.read()
        if not working:
            self.close()
            raise UserError(
                f"{self._name}: no such camera, or it is busy or not permitted. Try --input demo, or a file"
            )
        self._size = size_of(first)
        reported = self._device.get(cv2.CAP_PROP_FPS)
        granted = reported if reported > 0 else rate
        self.rate = Fraction(granted).limit_denominator(1001)
        level = logging.INFO if self._size == size and abs(granted - rate) < 1 else logging.WARNING
        asked = f"{size[0]}×{size[1]} at {rate:g}"
        log.log(level, "%s gives %d×%d at %g fps (asked: %s)", self._name, *self._size, granted, asked)

    def __iter__(self) -> Iterator[Picture]:
        began = None
        while (result := self._device.read())[0]:
            now = monotonic()
            began = now if began is None else began
            image = cv2.cvtColor(result[1], cv2.COLOR_BGR2RGB)
            time = Fraction(round((now - began) * 10**6), 10**6)
            yield Picture(cv2.flip(image, 1) if self._mirror else image, time).resized(self._size)
        raise UserError(f"{self._name} stopped giving pictures; is it unplugged?")

    def close(self) -> None:
        self._device.release()
