"""The virtual camera, on a fake with the rules of v4l2loopback 0.15. `tests/drivers` has the real one."""

import errno
import os
import queue
import struct
from fractions import Fraction
from types import SimpleNamespace

import pytest

from enhstream import Pipeline
from enhstream.errors import UserError
from enhstream.media import loopback
from enhstream.media.picture import CARD
from enhstream.stages import camera as sink
from enhstream.stream.frame import Stream
from tests.stages.driven import FED, numbered, running

KEEP_FORMAT, SUSTAIN, TIMEOUT, TIMEOUT_IMAGE = range(4)
STORED_AT = 65536


class Driver:
    """The device is a file: frames go to its beginning, and the picture for a timeout lies further on."""

    def __init__(self, path):
        self.path, self.controls, self.format, self.has_reader = path, [0] * 4, (64, 48, b"YU12"), False
        path.write_bytes(bytes(2 * STORED_AT))

    def ioctl(self, file, request, data):
        assert len(data) == request >> 16 & 0x3FFF
        if request & 255 == 28:
            control, value = struct.unpack("Ii", data)
            self.controls[control & 3] = value
        elif request & 255 == 9:
            return data[:64] + struct.pack("I4xI12x", STORED_AT, 8192)
        elif request & 255 == 5:
            if self.has_reader and data[0] == 1:
                raise OSError(errno.EBUSY, os.strerror(errno.EBUSY))
            if not (self.has_reader or self.controls[KEEP_FORMAT]):
                self.format = struct.unpack_from("II4s", data, 8)
            return data[:8] + struct.pack("II4s", *self.format) + data[20:]
        return data


@pytest.fixture
def driver(tmp_path, monkeypatch):
    driver = Driver(tmp_path / "video10")
    monkeypatch.setattr("fcntl.ioctl", driver.ioctl)
    return driver


def test_a_call_outlives_the_run_and_the_format_only_with_one(driver):
    output = loopback.Loopback(driver.path, (32, 32))
    data = driver.path.read_bytes()
    assert driver.controls[:3] == [1, 1, 3000] and data[STORED_AT:][:1536] == data[:1536] and all(data[:1536])
    driver.has_reader = True
    output.close()
    assert driver.controls[:3] == [1, 1, 0]
    driver.has_reader = False
    output = loopback.Loopback(driver.path, (48, 32))
    output.close()
    # An old driver hides its reader, who must go on getting the card.
    assert output.size == (48, 32) and driver.controls[:3] == [0, 1, 0]


def test_a_format_that_a_reader_holds_is_followed_or_refused(driver, caplog):
    driver.has_reader = True
    output = loopback.Loopback(driver.path, (32, 32))
    output.close()
    assert output.size == (64, 48) and "stays at 64×48" in caplog.text
    driver.format = (32, 32, b"YUYV")
    with pytest.raises(UserError, match="another format"):
        loopback.Loopback(driver.path, (32, 32))


def test_another_programs_device_is_not_taken(monkeypatch, tmp_path):
    def add(name, label):
        (tmp_path / name).mkdir()
        (tmp_path / name / "max_openers").touch()
        (tmp_path / name / "name").write_text(label + "\n")

    monkeypatch.setattr(loopback, "SYSTEM", tmp_path)
    with pytest.raises(UserError, match=r"modprobe v4l2loopback .*exclusive_caps=1"):
        Pipeline.from_config("guided", outputs="camera").run()
    add("video0", "Intel MIPI Camera")
    add("video1", "OBS Virtual Camera")
    with pytest.raises(UserError, match=r"Intel MIPI.*OBS.*v4l2loopback-ctl add"):
        loopback.loopback_device()
    add("video2", "Dummy video device (0x0002)")
    assert loopback.loopback_device().name == "video2"
    add("video3", "enhstream")
    assert loopback.loopback_device().name == "video3"


def test_a_gap_shows_the_last_picture_and_then_the_card(monkeypatch):
    written = queue.Queue()
    device = SimpleNamespace(write=written.put, close=lambda: None, size=(48, 32))
    monkeypatch.setattr(sink, "Loopback", lambda path, size: device)

    def shown():
        picture = written.get(timeout=60)
        assert picture.shape == (32, 48, 3)
        return tuple(picture[9, 9])

    with running(FED, {"camera": {"device": "fake", "width": 32, "height": 32}}) as run:
        assert shown() == CARD
        run.put(Stream(live=True, rate=Fraction(1)), numbered(0))
        assert (240, 120, 20) in iter(shown, None) and shown() == (240, 120, 20)
        assert CARD in iter(shown, None)
        run.put(numbered(1))
        assert (240, 120, 20) in iter(shown, None)
