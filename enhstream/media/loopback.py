"""Feed a v4l2loopback device, which Linux programs see as a camera."""

import os
import struct
from contextlib import suppress
from pathlib import Path

import av
import numpy as np

from enhstream.errors import UserError
from enhstream.media.errors import cause, writing
from enhstream.media.picture import Size
from enhstream.media.yuv import BT601, to_yuv

SYSTEM = Path("/sys/class/video4linux")
SET_UP = """\
    sudo apt install v4l2loopback-dkms     # Fedora, Arch: v4l2loopback
    sudo modprobe v4l2loopback video_nr=10 card_label=enhstream exclusive_caps=1"""

_SET_CONTROL, _TIMEOUT_CONTROL, _TIMEOUT_MS = 0xC008561C, 0x0098F902, 3000


def loopback_device() -> Path:
    """The one that is labelled for us, or else the first."""
    found = sorted(marker.parent for marker in SYSTEM.glob("video*/max_openers"))
    if not found:
        raise UserError(f"a virtual camera needs the driver v4l2loopback. Set it up with:\n{SET_UP}")
    return Path("/dev", min(found, key=lambda place: b"enhstream" not in (place / "name").read_bytes()).name)


class Loopback:
    def __init__(self, device: Path, size: Size) -> None:
        self._device = device
        try:
            self._output = av.open(str(device), "w", "v4l2")
            self._stream = self._output.add_stream(
                "rawvideo", 30, width=size[0], height=size[1], pix_fmt="yuv420p"
            )
            self._output.start_encoding()
        except (av.FFmpegError, OSError) as error:
            raise UserError(
                f"{device}: {cause(error)}. It should be a v4l2loopback device that no other program feeds, "
                "and that you may write to, as a member of the group 'video'"
            ) from None
        self._count = 0
        self._blank_when_silent()

    def write(self, picture: np.ndarray) -> None:
        frame = to_yuv(picture, "yuv420p", BT601)
        frame.pts = self._count = self._count + 1
        with writing(self._device, av.FFmpegError):
            self._output.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._output.close()

    def _blank_when_silent(self) -> None:
        """Even if this process is killed, the driver is then not to repeat the last picture."""
        import fcntl

        with suppress(OSError), open(os.open(self._device, os.O_RDWR), "rb", buffering=0) as control:
            fcntl.ioctl(control, _SET_CONTROL, struct.pack("Ii", _TIMEOUT_CONTROL, _TIMEOUT_MS))
