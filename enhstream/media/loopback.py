"""Feed a v4l2loopback device, which Linux programs see as a camera. The numbers are from videodev2.h."""

import errno
import logging
import mmap
import os
import struct
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from enhstream.errors import UserError
from enhstream.media.devices import SYSTEM
from enhstream.media.errors import cause, writing
from enhstream.media.picture import Size, card
from enhstream.media.yuv import BT601, planes, to_yuv

log = logging.getLogger("enhstream")

SET_UP = """\
    sudo apt install v4l2loopback-dkms     # Fedora, Arch: v4l2loopback
    sudo modprobe v4l2loopback video_nr=10 card_label=enhstream exclusive_caps=1"""

_SET_FORMAT, _SET_CONTROL, _ASK_BUFFERS, _FIND_BUFFER = 0xC0D05605, 0xC008561C, 0xC0145608, 0xC0585609
_KEEP_FORMAT, _SUSTAIN, _TIMEOUT, _TIMEOUT_IMAGE = range(0x0098F900, 0x0098F904)
_CAPTURE, _OUTPUT, _PROGRESSIVE, _MAPPED = 1, 2, 1, 1
_FORMAT = struct.Struct("I4xII4sIII176x")
_YUV420 = b"YU12"
_TIMEOUT_MS = 3000


def loopback_device() -> Path:
    """The one that is labelled for us, or one with no label. Any other is OBS's, or a laptop's own camera."""
    places = sorted(marker.parent for marker in SYSTEM.glob("video*/max_openers"))
    labels = {Path("/dev", at.name): (at / "name").read_text(errors="replace").strip() for at in places}
    if not labels:
        raise UserError(f"a virtual camera needs the driver v4l2loopback. Set it up with:\n{SET_UP}")
    for wanted in ("enhstream", "dummy video device"):
        for device, label in labels.items():
            if wanted in label.casefold():
                return device
    others = ", ".join(f"{device} ({label})" for device, label in labels.items())
    raise UserError(
        f"every virtual camera belongs to another program: {others}. Add one with "
        "'sudo v4l2loopback-ctl add -n enhstream -x 1', or name one with --set camera.device=PATH"
    )


class Loopback:
    """It shows the card at first. A call that is still going on when this ends keeps the card too."""

    def __init__(self, device: Path, size: Size) -> None:
        self._device = device
        try:
            self._file = self._opened()
            try:
                self.size = self._granted(size)
                self._file.write(_encoded(card(self.size)))
            except BaseException:
                self._file.close()
                raise
        except OSError as error:
            raise UserError(
                f"{device}: {cause(error)}. It should be a v4l2loopback device that no other program feeds, "
                "and that you may write to, as a member of the group 'video'"
            ) from None
        # Chrome restarts its stream after a silent second. With no writer, the driver would refuse that.
        self._set({_KEEP_FORMAT: 1, _SUSTAIN: 1})
        with suppress(OSError):  # if this process is killed, the card then takes the last picture's place
            self._store_card()
            self._set({_TIMEOUT: _TIMEOUT_MS})

    def write(self, picture: np.ndarray) -> None:
        with writing(self._device):
            self._file.write(_encoded(picture))

    def close(self) -> None:
        with writing(self._device), self._file:
            self._file.write(_encoded(card(self.size)))
            # The card goes on being repeated in any case: before 0.14, the driver does not say who watches.
            self._set({_TIMEOUT: 0, _KEEP_FORMAT: int(self._is_watched())})

    def _opened(self) -> BinaryIO:
        return open(os.open(self._device, os.O_RDWR), "r+b", buffering=0)

    def _granted(self, size: Size) -> Size:
        """While a reader holds a format, the driver grants no other, and does not call that an error."""
        if _format(self._file, _OUTPUT, size) != (size, _YUV420):
            self._set({_KEEP_FORMAT: 0})  # which an earlier run may have left
        granted, layout = _format(self._file, _OUTPUT, size)
        if layout != _YUV420 or granted[0] % 2 or granted[1] % 2:
            raise UserError(f"{self._device} is held in another format; close the program that shows it")
        if granted != size:
            log.warning("%s stays at %d×%d while a program shows it", self._device, *granted)
        return granted

    def _store_card(self) -> None:
        """The driver's own picture for a timeout is all zeros, which is bright green."""
        _ask(self._file, _SET_CONTROL, struct.pack("Ii", _TIMEOUT_IMAGE, 1))
        with self._opened() as file:  # the next to open the device gets that picture as its buffer
            _ask(file, _ASK_BUFFERS, struct.pack("III8x", 1, _OUTPUT, _MAPPED))
            buffer = _ask(file, _FIND_BUFFER, struct.pack("II52xI24x", 0, _OUTPUT, _MAPPED))
            offset, length = struct.unpack_from("I4xI", buffer, 64)
            with mmap.mmap(file.fileno(), length, offset=offset) as stored:
                stored.write(_encoded(card(self.size)))

    def _is_watched(self) -> bool:
        try:
            with self._opened() as file:
                _format(file, _CAPTURE, self.size)
        except OSError as error:
            return error.errno == errno.EBUSY
        return False

    def _set(self, controls: dict[int, int]) -> None:
        for control, value in controls.items():
            with suppress(OSError):
                _ask(self._file, _SET_CONTROL, struct.pack("Ii", control, value))


def _format(file: BinaryIO, direction: int, size: Size) -> tuple[Size, bytes]:
    wanted = _FORMAT.pack(direction, *size, _YUV420, _PROGRESSIVE, size[0], size[0] * size[1] * 3 // 2)
    _, width, height, layout, *_ = _FORMAT.unpack(_ask(file, _SET_FORMAT, wanted))
    return (width, height), layout


def _ask(file: BinaryIO, request: int, data: bytes) -> bytes:
    import fcntl  # which Windows lacks

    return fcntl.ioctl(file, request, data)


def _encoded(picture: np.ndarray) -> bytes:
    return b"".join(plane.tobytes() for plane in planes(to_yuv(picture, "yuv420p", BT601)))
