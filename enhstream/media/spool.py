"""Keep a clip's small pictures on disk, so that memory does not grow with its length."""

import tempfile
import threading
import weakref

import cv2
import numpy as np

from enhstream.media.errors import writing


class Spool:
    """Numbered picture files in one temporary file, which goes when this does. Threads may share it."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._places: dict[int, tuple[int, int]] = {}
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def __contains__(self, number: int) -> bool:
        return number in self._places

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, number: int) -> np.ndarray:
        start, length = self._places[number]
        with self._lock:
            self._file.seek(start)
            return decoded(self._file.read(length))

    def put(self, number: int, picture: np.ndarray) -> None:
        data = encoded(picture)
        with self._lock, writing(tempfile.gettempdir()):
            start = self._file.seek(0, 2)
            self._file.write(data)
            self._places[number] = start, len(data)


def encoded(picture: np.ndarray) -> bytes:
    """A grey picture exactly, and a coloured one as a JPEG."""
    if picture.ndim == 2:
        return cv2.imencode(".png", picture)[1].tobytes()
    return cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), (cv2.IMWRITE_JPEG_QUALITY, 88))[
        1
    ].tobytes()


def decoded(data: bytes) -> np.ndarray:
    flags = cv2.IMREAD_GRAYSCALE if data.startswith(b"\x89PNG") else cv2.IMREAD_COLOR_RGB
    picture = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    assert picture is not None
    return picture
