"""Find and open local cameras. Each system's back end in OpenCV has rules of its own."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2

from enhstream.errors import UserError
from enhstream.media.picture import Size

SYSTEM = Path("/sys/class/video4linux")
NODES = Path("/dev")

_BACK_ENDS = {"linux": cv2.CAP_V4L2, "win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}
_VIRTUAL = re.compile(r"virtual|loopback|dummy|enhstream|\bobs\b", re.I)
_ELSEWHERE = re.compile(r"iphone|ipad|desk view|\bir\b|infrared", re.I)


class Device(NamedTuple):
    number: int
    name: str = ""

    def __str__(self) -> str:
        return f"camera:{self.number}" + (f" ({self.name})" if self.name else "")


def camera_asked(source: str) -> str | None:
    """The number or name that an input gives for a camera, "" for any, and None if it is no camera.

    >>> [camera_asked(source) for source in ("camera", "camera:C920", "2", "/dev/video4", "clip.mp4")]
    ['', 'C920', '2', '4', None]
    """
    if found := re.fullmatch(r"camera(?::(.+))?", source):
        return (found[1] or "").strip()
    if source.startswith("/dev/") and (
        found := re.fullmatch(r"/dev/video([0-9]+)", os.path.realpath(source))
    ):
        return found[1]
    return source if re.fullmatch("[0-9]{1,3}", source) and not os.path.exists(source) else None


def cameras() -> list[Device]:
    if not hasattr(cv2.videoio_registry, "enumerateDevices"):
        raise UserError(
            f"naming cameras needs OpenCV 5.1, but another package has put {cv2.__version__} in its place. "
            "Install enhstream in an environment of its own, or give the camera's number"
        )
    with quietly():
        found = cv2.videoio_registry.enumerateDevices(_back_end())
    return sorted(Device(device.cam_idx, device.cam_name) for device in found)


def forbidden() -> str:
    """Advice, if there is a camera that may not be opened. Linux leaves those out of the list."""
    nodes = (NODES / place.name for place in sorted(SYSTEM.glob("video*")))
    closed = next((node for node in nodes if node.exists() and not os.access(node, os.R_OK | os.W_OK)), None)
    remedy = "Join its group, as with 'sudo usermod -aG video $USER', and log in again"
    return f"You have no permission to open {closed}. {remedy}" if closed else ""


def usual(devices: list[Device]) -> Device:
    """The one that faces the user: by number, but a phone's or a virtual one only if there is no other."""
    ranked = sorted(devices, key=lambda d: (bool(_VIRTUAL.search(d.name)), bool(_ELSEWHERE.search(d.name))))
    return ranked[0] if ranked else Device(0)


def find_camera(asked: str) -> Device:
    """The camera with this number, or with this in its name."""
    try:
        devices = cameras()
    except UserError:
        if asked and not asked.isdecimal():
            raise
        devices = []
    if not asked:
        return usual(devices)
    if asked.isdecimal() and len(asked) < 3 + (not any(asked in device.name for device in devices)):
        return next((device for device in devices if device.number == int(asked)), Device(int(asked)))
    fitting = [device for device in devices if asked.casefold() in device.name.casefold()]
    fitting = [device for device in fitting if device.name.casefold() == asked.casefold()] or fitting
    if len({device.name for device in fitting}) == 1:  # on Linux, one camera may have several numbers
        return fitting[0]
    listed = ", ".join(map(str, fitting or devices)) or f"none. {forbidden()}".rstrip(". ")
    raise UserError(f"camera:{asked} {'could be' if fitting else 'is not among the cameras'}: {listed}")


def open_device(number: int, size: Size, rate: float) -> cv2.VideoCapture:
    """Ask for MJPG: uncompressed 720p is too much for USB 2, and falls to 10 frames a second."""
    mode = [(cv2.CAP_PROP_FRAME_WIDTH, size[0]), (cv2.CAP_PROP_FRAME_HEIGHT, size[1])]
    pace, codec = (cv2.CAP_PROP_FPS, rate), (cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    with quietly():
        device = cv2.VideoCapture(number, _back_end())
        # DirectShow forgets the codec at any later call. V4L2 offers sizes and rates for the present codec.
        for name, value in [pace, *mode, codec] if sys.platform == "win32" else [codec, *mode, pace]:
            device.set(name, value)
    return device


def _back_end() -> int:
    return _BACK_ENDS.get(sys.platform, cv2.CAP_ANY)


@contextmanager
def quietly() -> Iterator[None]:
    """Without OpenCV's own complaints, which say less than ours."""
    logging = getattr(cv2.utils, "logging", cv2)  # where a user's OpenCV 4 has these
    level = logging.setLogLevel(0)
    try:
        yield
    finally:
        logging.setLogLevel(level)
