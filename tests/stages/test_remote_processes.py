"""Split pipelines and viewers as users start them: each in a process of its own."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from enhstream.api.configs import load
from enhstream.media.demo import demo_frame
from tests.stages.driven import FED, SEEN, free_address, numbered, running

EXAMPLE = Path(__file__).parents[2] / "examples/viewer.py"
FRAMES = 6


@pytest.fixture
def start(tmp_path):
    """Starts Python in the test's folder, with arguments split at spaces."""
    processes = []

    def start(arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        processes.append(
            subprocess.Popen([sys.executable, *arguments.split()], cwd=tmp_path, text=True, **pipes)
        )
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


def finish(process):
    out, errors = process.communicate()
    assert process.returncode == 0, errors[-2000:]
    return out + errors


def pictures(folder):
    return np.array([cv2.imread(file, cv2.IMREAD_UNCHANGED) for file in sorted(folder.iterdir())])


@pytest.mark.parametrize("name", ["send", "camera-host", "segment-host", "workers"])
def test_the_example_configs_are_valid(name):
    assert load(name).build()


def test_masks_are_identical_in_one_process_in_workers_and_across_a_lossless_link(start, tmp_path):
    (tmp_path / "clip").mkdir()
    for index in range(FRAMES):
        cv2.imwrite(tmp_path / f"clip/{index}.png", demo_frame(index / 10, 320, 180)[0][..., ::-1])
    address, clip = free_address(), "--input clip --sequence"
    finish(start(f"-m enhstream run webcam {clip} --render mask -o here/"))
    finish(start(f"-m enhstream run workers {clip} --render mask -o workers/"))
    finish(start("-m enhstream keygen keys"))
    receiver = start(
        f"-m enhstream run segment-host --render mask -o there/ --set receive.address={address} "
        "--set receive.keys=keys/viewer"
    )
    sender = start(
        f"-X importtime -m enhstream run camera-host {clip} -o {address} --set send.lossless=true "
        "--set send.keys=keys"
    )
    finish(receiver)
    imported = set(re.findall(r"\| +(\w+)", finish(sender)))
    assert "zmq" in imported and not imported & {"numba", "maxflow", "scipy", "aiohttp"}
    masks = pictures(tmp_path / "here")
    assert len(masks) == FRAMES and 0 < masks.mean() < 255
    np.testing.assert_array_equal(pictures(tmp_path / "workers"), masks)
    np.testing.assert_array_equal(pictures(tmp_path / "there"), masks)


def test_view_records_pictures_and_measurements(start, tmp_path):
    address = free_address()
    with running(FED, {"send": {"address": address, "lossless": True}}) as source:
        source.put(*(numbered(index, parts=[{"area": index}]) for index in range(3)), None)
        finish(start(f"-m enhstream view {address} -o out/ -o parts.jsonl"))
    np.testing.assert_array_equal(pictures(tmp_path / "out")[..., ::-1], [numbered(0).picture] * 3)
    lines = (tmp_path / "parts.jsonl").read_text().splitlines()
    assert [json.loads(line)["parts"] for line in lines] == [[{"area": index}] for index in range(3)]


def test_a_viewer_outlives_a_killed_sender(start):
    address = free_address()
    camera = f"-m enhstream run camera-host --input demo --live --set capture.width=64 -o {address}"
    with running({"receive": {"address": address}}, SEEN) as viewer:
        first = start(camera)
        viewer.take()
        before = viewer.take()
        first.kill()
        first.wait()
        second = start(camera)
        while not (after := viewer.take()).info["cut"]:
            before = after
        assert after.time > before.time
        second.send_signal(signal.SIGINT)
        finish(second)


def test_the_example_viewer(start, tmp_path):
    address, frame = free_address(), numbered(0, parts=[{"area": 4}])
    with running(FED, {"send": {"address": address}}) as source:
        source.put(frame)
        example = start(f"{EXAMPLE} {address} saved")
        assert example.stdout.readline() == '0 [{"area": 4}]\n'
        source.put(None)
        finish(example)
    mask, picture = (cv2.imread(tmp_path / f"saved/00000-{name}.png") for name in ("mask", "picture"))
    np.testing.assert_array_equal(mask[..., 0] > 0, frame.mask)
    np.testing.assert_allclose(picture[..., ::-1], frame.picture, atol=3)
