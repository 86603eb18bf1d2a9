"""Cameras, through fakes that keep the rules of OpenCV's back ends. `tests/drivers` has the real ones."""

import os
import sys
import threading
from contextlib import closing
from itertools import islice
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from enhstream import Pipeline
from enhstream.api.configs import configure
from enhstream.cli.cameras import cameras
from enhstream.errors import StageError, UserError
from enhstream.media import camera, container, devices
from enhstream.stages.capture import Capture
from tests.media.kit import scene

MJPG = cv2.VideoWriter.fourcc(*"MJPG")


class Machine:
    """Its cameras by number, and a clock that runs only while they are read."""

    def __init__(self):
        self.names, self.faults, self.refusals = {0: "Webcam C920"}, [], 0
        self.time, self.threads = 0.0, []

    def listed(self, back_end):
        return [SimpleNamespace(cam_idx=number, cam_name=name) for number, name in self.names.items()]

    def now(self):
        self.time += 0.001
        return self.time


class Device:
    def __init__(self, machine, number):
        self.machine, self.number, self.codec, self.size = machine, number, None, [640, 480]
        machine.threads.append(threading.current_thread())
        machine.refusals -= 1
        self.is_open = number in machine.names and machine.refusals < 0
        self.is_sized = False

    def set(self, name, value):
        if name == cv2.CAP_PROP_FOURCC:
            self.codec = None if sys.platform == "linux" and self.is_sized else value
        elif sys.platform == "win32":
            self.codec = None
        if name in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT):
            self.size[name == cv2.CAP_PROP_FRAME_HEIGHT], self.is_sized = value, True

    def get(self, name):
        return 30  # whatever is true

    def isOpened(self):
        return self.is_open

    def grab(self):
        self.machine.time += 1 / 30 if self.codec == MJPG else 1 / 10
        return self.number in self.machine.names

    def retrieve(self):
        fault = self.machine.faults.pop() if self.machine.faults else None
        if fault == "empty buffer":
            raise cv2.error
        picture = scene(0, *self.size)[..., ::-1]
        return (False, np.full_like(picture, 77)) if fault else (True, picture)

    def release(self):
        self.is_open = False


@pytest.fixture
def machine(monkeypatch):
    machine = Machine()
    monkeypatch.setattr(cv2, "VideoCapture", lambda number, back_end: Device(machine, number))
    monkeypatch.setattr(cv2.videoio_registry, "enumerateDevices", machine.listed)
    monkeypatch.setattr(camera, "monotonic", machine.now)
    monkeypatch.setattr(camera, "RETRY_SECONDS", 0.001)
    monkeypatch.setattr(camera, "GAP_SECONDS", 0.5)
    return machine


def opened(**values):
    capture = Capture(width=96, height=64, **values)
    capture.open()
    return closing(capture)


@pytest.mark.parametrize("system", ["linux", "win32", "darwin"])
def test_each_system_gets_mjpg_at_the_full_rate(machine, monkeypatch, system):
    monkeypatch.setattr(sys, "platform", system)
    with opened() as capture:
        stream, frame = islice(capture.messages(), 2)
    assert stream.rate == 30 and stream.live and stream.faces_user and np.array_equal(frame.image, scene())


def test_the_rate_is_measured(machine, monkeypatch, caplog):
    monkeypatch.setattr(Device, "set", lambda *_: None)
    with opened() as capture:
        assert next(capture.messages()).rate == 10
    assert "gives 640×480 at 9." in caplog.text


def test_mirror_still_mirrors_every_output_but_no_shipped_config_does(machine):
    with opened(mirror=True) as capture:
        stream, frame = islice(capture.messages(), 2)
    assert np.array_equal(frame.image, np.fliplr(scene())) and not stream.faces_user
    assert not any(configure(name).source.build().mirror for name in ("webcam", "hand", "send", "workers"))


@pytest.mark.parametrize("fault", ["stall", "empty buffer"])
@pytest.mark.parametrize("length", [3, 25])
def test_a_gap_gives_no_garbage_and_is_survived(machine, fault, length):
    with opened() as capture:
        machine.faults = [fault] * length
        _, *frames = islice(capture.messages(), 4)
    assert all(np.array_equal(frame.image, scene()) for frame in frames) and not machine.faults


def test_an_unplugged_camera_is_found_again_by_name(machine, monkeypatch):
    with opened() as capture:
        messages, troubles = capture.messages(), []
        list(islice(messages, 2))

        def plug_in(back_end):
            troubles.append(capture.trouble)
            machine.names = {0: "Another"} | ({2: "Webcam C920"} if len(troubles) > 2 else {})
            return machine.listed(back_end)

        machine.names = {}
        monkeypatch.setattr(cv2.videoio_registry, "enumerateDevices", plug_in)
        assert next(messages).info["cut"] and capture.trouble is None
    assert len(troubles) == 3 and all("gives no picture" in trouble for trouble in troubles)


def test_macos_is_asked_from_the_main_thread_and_waited_for(machine, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    machine.refusals = 4
    with Pipeline.from_config({"stages": ["capture"]}).frames(limit=1) as frames:
        assert len(list(frames)) == 1
    assert machine.threads[:5] == [threading.main_thread()] * 5
    machine.refusals = 10**9
    monkeypatch.setattr(camera, "PERMISSION_SECONDS", 0.01)
    with pytest.raises(UserError, match="Privacy & Security > Camera"):
        opened()


@pytest.mark.parametrize(
    ("source", "number"), [("camera", 2), ("4", 4), ("camera:brio", 4), ("camera:920", 2), ("/dev/video4", 4)]
)
def test_ways_to_name_a_camera(machine, caplog, source, number):
    machine.names = {
        0: "OBS Virtual Camera",
        1: "My iPhone",
        2: "Webcam C920",
        3: "Webcam C920",
        4: "Webcam BRIO",
    }
    with caplog.at_level("INFO", "enhstream"), opened(source=source):
        assert f"camera:{number} (" in caplog.text


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("camera:7", "no such camera.*--input demo"),
        ("camera:x", "not among.*C920"),
        ("camera:web", "could be.*C920.*BRIO"),
    ],
)
def test_a_wrong_name_lists_the_cameras(machine, source, words):
    machine.names[1] = "Webcam BRIO"
    with pytest.raises(UserError, match=words):
        opened(source=source)


def test_cameras_are_listed(machine, capsys):
    machine.names = {0: "enhstream", 2: "Webcam C920"}
    cameras()
    assert capsys.readouterr().out == "camera:0   enhstream\ncamera:2   Webcam C920  (the default)\n"


def test_macos_does_not_wait_for_a_camera_that_is_not_there(machine, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(camera, "PERMISSION_SECONDS", 0.01)
    machine.names = {}
    with pytest.raises(UserError, match="no such camera"):
        opened()


def test_macos_says_that_an_unplugged_camera_needs_a_restart(machine, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(camera, "MACOS_RETRY_SECONDS", 0.01)
    with opened() as capture, pytest.raises(StageError, match="start enhstream again"):
        machine.names = {}
        list(capture.messages())


def test_a_camera_that_may_not_be_opened_is_not_called_missing(machine, monkeypatch, tmp_path, capsys):
    (tmp_path / "video0").touch()
    machine.names = {}
    for place in ("SYSTEM", "NODES"):
        monkeypatch.setattr(devices, place, tmp_path)
    monkeypatch.setattr(os, "access", lambda *_: False)
    cameras()
    assert "usermod" in capsys.readouterr().err
    for source in ("camera", "camera:brio"):
        with pytest.raises(UserError, match=r"no permission to open .*video0"):
            opened(source=source)


@pytest.mark.parametrize("system", ["linux", "win32"])
def test_a_call_is_blurred_unless_told_otherwise(monkeypatch, system):
    monkeypatch.setattr(sys, "platform", system)
    config = configure("webcam", outputs="camera")
    assert config["render"].values["style"] == "blur"
    assert "camera" in config if system == "linux" else config["web"].values["for_call"]


def test_macos_is_given_certificates_only_where_it_can_open_them(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    assert (
        "ca_file" not in (options := container._network_options())
        and "file" not in options["protocol_whitelist"]
    )
    (tmp_path / "own.pem").touch()
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "own.pem"))
    assert "ca_file" in (options := container._network_options()) and "file" in options["protocol_whitelist"]
