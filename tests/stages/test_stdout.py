import subprocess
from fractions import Fraction

import numpy as np
import pytest

from enhstream import Pipeline
from enhstream.errors import UserError
from enhstream.media import y4m
from enhstream.stages.stdout import Stdout
from enhstream.stream.frame import End, Frame, Stream
from tests.media.kit import ENHSTREAM, PATIENCE, assert_alike, cutout, drive, ffmpeg, mask, scene, video


@pytest.mark.parametrize("size", [{}, {"width": 97, "height": 65}])
def test_ffmpeg_reads_every_style(capfdbinary, size):
    drive(Stdout(), video([scene(**size), mask(**size), cutout(**size)]))
    piped = capfdbinary.readouterr().out
    assert b" F10:1 " in piped[:40]
    raw = ffmpeg("-i", "-", "-f", "rawvideo", "-pix_fmt", "rgb24", "-", input=piped)
    colour, grey, cut = np.frombuffer(raw, np.uint8).reshape(3, *scene(**size).shape)
    assert_alike(colour, scene(**size), 3)
    assert_alike(grey[..., 0], mask(**size), 2)
    assert_alike(cut, scene(**size) * (mask(**size)[..., None] // 255), 3)


@pytest.mark.parametrize(
    ("options", "remedy"), [({"render": "cutout"}, "webm"), ({"input": "."}, "--sequence")]
)
def test_what_y4m_cannot_hold_is_refused(options, remedy):
    with pytest.raises(UserError, match=remedy):
        Pipeline.from_config("ncut", outputs="-", **options)


def test_a_reader_that_leaves_ends_the_run_with_one_line(tmp_path):
    (config := tmp_path / "copy.yaml").write_text(
        "stages: [capture: {source: demo, width: 320, height: 180}]"
    )
    command = [*ENHSTREAM, "run", config, "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.stdout.read(9) == b"YUV4MPEG2"
        run.stdout.close()
        assert run.wait(PATIENCE) == 1
        assert run.stderr.read().decode().splitlines() == [
            "error: standard output: cannot write: broken pipe"
        ]


def piped_steps(capfdbinary, times, **stream):
    """Which of the frames at these tenths of a second each frame of the output is."""
    frames = [Frame(scene(step), step, Fraction(time) / 10) for step, time in enumerate(times)]
    drive(Stdout(), [Stream(rate=Fraction(10), **stream), *frames, End()])
    pieces = capfdbinary.readouterr().out.split(b"FRAME\n")[1:]
    known = [y4m.frame(frame.image, (96, 64))[6:] for frame in frames]
    return [known.index(piece) for piece in pieces]


def test_a_frame_that_is_dropped_live_is_repeated(capfdbinary):
    assert piped_steps(capfdbinary, [0, 3, 4.4, 4.6, 7], live=True) == [0, 0, 0, 1, 2, 3, 3, 4]
    assert piped_steps(capfdbinary, [0, 3, 4.4, 4.6, 7]) == [0, 1, 2, 3, 4]


def test_only_an_endless_stream_passes_over_a_long_gap(capfdbinary):
    assert piped_steps(capfdbinary, [0, 80, 82], live=True) == [0, 1, 1, 2]
    assert len(piped_steps(capfdbinary, [0, 80, 82], live=True, frames=83)) == 83
