import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from fractions import Fraction
from itertools import islice

import numpy as np
import pytest
from PIL import Image

from enhstream.errors import UserError
from enhstream.stages.capture import Capture
from enhstream.stream.frame import End, Frame, Stream
from tests.media.kit import (
    ENHSTREAM,
    PATIENCE,
    assert_alike,
    captured,
    cutout,
    encode,
    frames_of,
    make_video,
    mask,
    scene,
)


@pytest.fixture
def album(tmp_path):
    for step, name in enumerate(["1.png", "2.jpg", "2.png", "10.png"]):
        Image.fromarray(scene(4 * step)).save(tmp_path / name)
    return tmp_path


def names(messages):
    return [message.name for message in messages if isinstance(message, Stream)]


def test_a_video_is_one_stream(tmp_path):
    path = make_video(tmp_path / "clip.mp4")
    stream, *frames, end = captured(path, mirror=True)
    assert stream == Stream("clip", path, Fraction(10), frames=12) and end == End()
    assert [(frame.index, frame.time) for frame in frames] == [(n, Fraction(n, 10)) for n in range(12)]
    assert_alike(frames[0].image, scene())


def test_every_nth_frame_keeps_its_time(tmp_path):
    stream, *frames, _ = captured(make_video(tmp_path / "clip.mp4"), every=5)
    assert (stream.rate, stream.frames) == (2, 3)
    assert [(frame.index, frame.time) for frame in frames] == [(0, 0), (5, 0.5), (10, 1)]


def test_transparency_is_a_layer(tmp_path):
    Image.fromarray(cutout()).save(tmp_path / "a.png")
    stream, frame, _ = captured(tmp_path / "a.png", live=True)
    assert stream.still and not stream.live and np.array_equal(frame["opacity"], mask())


def test_a_folder_is_a_stream_for_each_still(album):
    assert names(captured(album)) == ["1", "2.jpg", "2.png", "10"]
    assert names(captured(album, only=["10.png", "2.png"])) == ["2.png", "10"]
    with pytest.raises(UserError, match=r"no picture '3\.png'"):
        captured(album, only=["3.png"])


def test_a_bad_still_fails_alone(album):
    (album / "3.jpg").write_text("nothing")
    messages = captured(album)
    (failed,) = [message for message in messages if isinstance(message, End) and message != End()]
    assert not failed.complete and "3.jpg: damaged" in failed.error
    assert sum(isinstance(message, Frame) for message in messages) == 4


def test_a_sequence_is_one_video_of_the_first_size(album):
    Image.fromarray(scene(0, 48, 32)).save(album / "11.png")
    (album / "3.jpg").write_text("nothing")
    stream, *frames, end = captured(album, sequence=True, fps=10)
    assert (stream.still, stream.rate, stream.path) == (False, 10, album)
    assert [10 * frame.time for frame in frames] == [0, 1, 2, 4, 5]
    assert frames[-1].image.shape == scene().shape
    assert end.complete and "3.jpg" in end.error


@pytest.mark.parametrize(
    ("source", "cause"),
    [("missing.mp4", "no such file"), (".", "no pictures"), ("ftp://me:secret@127.0.0.1/a", "only rtsp://")],
)
def test_bad_input_is_refused_on_opening(tmp_path, monkeypatch, source, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=cause):
        Capture(source=source).open()


def test_the_demo_ends_unless_it_is_live():
    assert len(frames_of("demo", width=32, height=18)) == 150
    with closing(Capture(source="demo", width=32, height=18, live=True, fps=1000)) as capture:
        capture.open()
        stream, *frames = islice(capture.messages(), 20)
    assert stream.live and stream.frames is None and frames[-1].time == Fraction(18, 1000)


@pytest.mark.parametrize("live", [False, True])
def test_stopping_completes_only_a_live_stream(tmp_path, live):
    with closing(Capture(source=str(make_video(tmp_path / "a.mkv", [0, 9000])), live=live)) as capture:
        capture.open()
        messages = capture.messages()
        assert next(messages).live == live and next(messages).index == 0
        capture.stopping.set()
        assert list(messages) == [End(complete=live)]


def test_a_live_file_waits_for_each_frames_time(tmp_path, monkeypatch):
    waits = []
    monkeypatch.setattr("enhstream.stages.capture.monotonic", lambda: 50.0)
    with closing(Capture(source=str(make_video(tmp_path / "a.mkv", [0, 1, 5])), live=True)) as capture:
        monkeypatch.setattr(capture.stopping, "wait", waits.append)
        capture.open()
        list(capture.messages())
    assert waits == [0, 1, 5]


@pytest.mark.parametrize(
    ("name", "count", "options"),
    [("a.ts", 12, []), ("a.mjpeg", 12, []), ("a.png", 1, []), ("a.h264", 12, ["--live"])],
)
def test_standard_input(tmp_path, name, count, options):
    data = encode(tmp_path / name, "-q:v 2", frames=count).read_bytes()
    (config := tmp_path / "copy.yaml").write_text("stages: [capture]")
    command = [*ENHSTREAM, "run", config, "-i", "-", "-o", f"{tmp_path}/out/", *options]
    done = subprocess.run(command, input=data, capture_output=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    results = frames_of(tmp_path / "out")
    assert len(results) == count or "--live" in options
    assert_alike(results[0].image, scene(), 8)


def test_a_silent_pipe_does_not_hold_up_a_stop(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    data = encode(tmp_path / "a.y4m", "-pix_fmt yuv420p", size=(320, 240)).read_bytes()
    with closing(Capture(source=str(pipe))) as capture, ThreadPoolExecutor() as pool:
        opening = pool.submit(capture.open)
        with pipe.open("wb") as writer:
            writing = pool.submit(writer.write, data)
            opening.result(PATIENCE)
            messages = capture.messages()
            assert list(islice(messages, 13))[-1].index == 11
            writing.result(PATIENCE)
            rest = pool.submit(list, messages)
            capture.stopping.set()
            assert rest.result(PATIENCE) == [End(complete=False)]


def test_capturing_imports_nothing_heavy():
    heavy = "{'numba', 'maxflow', 'scipy', 'sklearn'} & set(sys.modules)"
    code = f"import sys, enhstream.stages.capture, enhstream.stages.file; print({heavy})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
