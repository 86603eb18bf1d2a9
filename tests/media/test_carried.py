"""Sound and subtitles that a container in between, or at the end, does not take as they are."""

import numpy as np
import pytest

from enhstream import Pipeline
from tests.media.kit import encode, ffmpeg, piped

COPY = {"stages": ["capture"]}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mkv", "-c:a alac"),
        ("a.mkv", "-c:a truehd -strict -2 -ar 48000 -ac 2"),
        ("a.m2ts", "-c:a pcm_bluray -ar 48000 -ac 2"),
        ("a.vob", "-c:a pcm_dvd -ar 48000 -ac 2 -r 25"),
        ("a.mkv", "-c:a g726 -ar 8000"),
        ("a.avi", "-c:a pcm_mulaw -ar 8000"),
    ],
)
def test_any_sound_comes_through_a_pipe(tmp_path, caplog, name, options):
    beep = "aevalsrc='0.8*sin(6000*t)*between(t,0.6,0.7)':d=1.2"
    source = encode(tmp_path / name, options, inputs=["-f", "lavfi", "-i", beep])
    with piped(tmp_path / "pipe", source) as pipe:
        Pipeline.from_config(COPY, input=pipe, outputs=tmp_path / "out.mp4").run()
    samples = ffmpeg(
        "-i", tmp_path / "out.mp4", "-af", "aresample=8000:first_pts=0", "-ac", 1, "-f", "f32le", "-"
    )
    loud = np.flatnonzero(np.frombuffer(samples, np.float32) > 0.3) / 8000
    assert loud[[0, -1]] == pytest.approx([0.6, 0.7], abs=0.03) and "sound" not in caplog.text


@pytest.mark.parametrize("suffix", ["mp4", "mov"])
def test_subtitles_that_overlap_keep_their_times(tmp_path, suffix):
    cues = [
        ("0,100", "0,900", "Anna"),
        ("0,300", "0,500", "Ben"),
        ("0,300", "0,400", "Cy"),
        ("1,000", "1,100", "Di"),
    ]
    text = "".join(f"{n}\n00:00:0{a} --> 00:00:0{b}\n{line}\n\n" for n, (a, b, line) in enumerate(cues, 1))
    (tmp_path / "a.srt").write_text(text)
    source = encode(tmp_path / "a.mkv", "-c:s srt", inputs=["-i", tmp_path / "a.srt"])
    Pipeline.from_config(COPY, input=source, outputs=(output := tmp_path / f"out.{suffix}")).run()
    blocks = ffmpeg("-i", output, "-f", "webvtt", "-").decode().replace("00:0", "").split("\n\n")[1:]
    assert [block.split() for block in blocks] == [
        ["0.100", "-->", "0.300", "Anna"],
        ["0.300", "-->", "0.400", "Anna", "Ben", "Cy"],
        ["0.400", "-->", "0.500", "Anna", "Ben"],
        ["0.500", "-->", "0.900", "Anna"],
        ["1.000", "-->", "1.100", "Di"],
    ]
