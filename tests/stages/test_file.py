import base64
import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from fractions import Fraction
from itertools import product

import av
import cv2
import numpy as np
import pytest

from enhstream.api.configs import configure
from enhstream.errors import StageError, UserError
from enhstream.media.reader import Reader
from enhstream.stages.file import File
from enhstream.stream.frame import End, Frame, Stream
from tests.media.kit import (
    BLOCK,
    PATIENCE,
    assert_alike,
    captured,
    cutout,
    drive,
    encode,
    ffmpeg,
    frames_of,
    make_video,
    mask,
    names_in,
    probe,
    scene,
    tool,
    video,
)

VIDEOS = ["mp4", "mkv", "mov", "webm"]
SCENES = [scene(step) for step in range(6)]
BEEP = "aevalsrc='0.8*sin(6000*t)*between(t,{0},{0}+0.1)':d={1}:s={2}"


def written(path, messages, **values):
    drive(File(path=path, **values), messages)
    return path


def decoded(path, layout):
    """By the system's FFmpeg, which shares nothing with the reader."""
    return np.frombuffer(
        ffmpeg("-i", path, "-vsync", "0", "-enc_time_base", "-1", "-f", "rawvideo", "-pix_fmt", layout, "-"),
        np.uint8,
    )


def sound_of(path):
    """When the first track first gets loud, and when it ends, in seconds from the first picture."""
    with Reader(path) as reader, av.open(str(path)) as container:
        loud, end = [], 0
        for frame in container.decode(audio=0):
            array = frame.to_ndarray()
            samples = (array.T if frame.format.is_planar else array.reshape(frame.samples, -1)).max(axis=1)
            level = 0.3 if samples.dtype.kind == "f" else 0.3 * np.iinfo(samples.dtype).max
            loud += list(frame.time + np.flatnonzero(samples > level)[:1] / frame.sample_rate)
            end = frame.time + frame.samples / frame.sample_rate
        return loud[0] - reader.start, end - reader.start


@pytest.mark.parametrize("suffix", VIDEOS)
@pytest.mark.parametrize("size", [(96, 64), (97, 65), (1, 1)])
def test_video_keeps_its_size_colours_and_times(tmp_path, suffix, size):
    times = [Fraction(n, 100) for n in (0, 4, 8, 50, 54, 190)]
    frames = [Frame(scene(n, *size), n, time) for n, time in enumerate(times)]
    path = written(tmp_path / "new" / f"a.{suffix}", [Stream(rate=Fraction(10)), *frames, End()])
    assert [frame.time for frame in frames_of(path)] == times
    assert_alike(decoded(path, "rgb24").reshape(6, size[1], size[0], 3), np.array([f.image for f in frames]))
    assert float(probe(path)["format"]["duration"]) == pytest.approx(2)
    assert names_in(path.parent) == [path.name]


def test_an_ntsc_rate_stays_exact(tmp_path):
    rate = Fraction(24000, 1001)
    frames = [Frame(scene(), n, n / rate) for n in range(30)]
    path = written(tmp_path / "a.mp4", [Stream(rate=rate), *frames, End()])
    assert probe(path)["streams"][0]["avg_frame_rate"] == "24000/1001"


@pytest.mark.parametrize("suffix", VIDEOS)
@pytest.mark.parametrize("shape", [(64, 96), (33, 47)])
def test_masks_are_exact(tmp_path, suffix, shape):
    masks = np.random.default_rng(0).choice(np.uint8([0, 255]), (4, *shape))
    path = written(tmp_path / f"a.{suffix}", video(masks))
    assert np.array_equal(decoded(path, "gray"), masks.ravel())
    assert np.array_equal([frame.image[..., 1] for frame in frames_of(path)], masks)


@pytest.mark.parametrize("suffix", ["webm", "mov", "mkv", "png", "webp"])
def test_cutouts_keep_their_transparency(tmp_path, suffix):
    (frame,) = frames_of(written(tmp_path / f"a.{suffix}", video([cutout()], still=True)))
    assert_alike(frame["opacity"], mask(), 2)
    assert np.abs(frame.image[20, 30].astype(int) - BLOCK).max() <= 4


@pytest.mark.parametrize("suffix", ["png", "JPG", "webp", "tiff", "bmp"])
def test_pictures(tmp_path, suffix):
    path = written(tmp_path / f"100%d é.{suffix}", video([scene()], still=True))
    assert_alike(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB), scene())


@pytest.mark.parametrize(
    ("suffix", "first"), [*product(VIDEOS, [mask, scene]), *product(VIDEOS[1:], [cutout])]
)
def test_the_style_may_change_midway(tmp_path, suffix, first):
    frames = frames_of(
        written(tmp_path / f"a.{suffix}", video([first(), mask(), scene(), cutout(), scene(0, 48, 32)]))
    )
    assert_alike(frames[1].image[..., 0], mask())
    assert len(frames) == 5 and ("opacity" in frames[3] or frames[3].image[50, 80].max() < 10)


@pytest.mark.parametrize(
    ("source", "output", "remedy"),
    [
        ("demo", "a.mp4", r"\.webm"),
        ("demo", "a.jpg", r"\.png"),
        ("demo", "a.xyz", r"\.mp4"),
        (".", "a.webm", "--sequence"),
    ],
)
def test_an_impossible_pairing_is_refused_with_the_config(source, output, remedy):
    with pytest.raises(UserError, match=remedy):
        configure("ncut", input=source, outputs=[output], render="cutout").build()


def test_a_codec_must_suit_the_file(tmp_path):
    with pytest.raises(UserError, match="takes vp9"):
        File(path=tmp_path / "a.webm", codec="h264").open()
    path = written(tmp_path / "a.mkv", video(SCENES), codec="ffv1")
    assert np.array_equal(decoded(path, "rgb24"), np.ravel(SCENES))


@pytest.mark.parametrize("frames", [None, 1])
def test_a_video_is_not_one_picture(tmp_path, frames):
    with pytest.raises(UserError, match="--frames 1"):
        written(tmp_path / "a.jpg", video(SCENES, frames=frames))
    assert not names_in(tmp_path)


def test_two_streams_are_not_one_file(tmp_path):
    with pytest.raises(UserError, match="--sequence"):
        written(tmp_path / "a.png", 2 * video([scene()], still=True))


@pytest.mark.parametrize("link", [os.link, os.symlink, None])
def test_the_input_is_never_overwritten(tmp_path, link):
    source = make_video(tmp_path / "a.mp4")
    before, output = source.read_bytes(), tmp_path / "b.mp4" if link else source
    if link:
        link(source, output)
    with pytest.raises(UserError, match="is the input"):
        written(output, captured(source), overwrite=True)
    assert source.read_bytes() == before


@pytest.mark.parametrize("suffix", VIDEOS)
def test_an_output_is_replaced_only_when_asked_and_whole(tmp_path, caplog, suffix):
    (path := tmp_path / f"a.{suffix}").write_text("old")
    with pytest.raises(UserError, match="--overwrite"):
        File(path=path).open()
    written(path, video(SCENES[:3], End(complete=False)), overwrite=True)
    assert path.read_text() == "old" and f"a.partial.{suffix}" in caplog.text
    written(path, video(SCENES), overwrite=True)
    assert probe(path)["streams"][0]["nb_read_frames"] == "6"
    assert probe(tmp_path / f"a.partial.{suffix}")["streams"][0]["nb_read_frames"] == "3"


def test_no_frames_leave_no_file(tmp_path):
    written(tmp_path / "a.mp4", video([], End(complete=False)))
    assert not names_in(tmp_path)


@contextmanager
def disk_full_after(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("suffix", [*VIDEOS, "png"])
@pytest.mark.parametrize("room", [0, 9000])
def test_a_full_disk_harms_nothing(tmp_path, suffix, room):
    (path := tmp_path / f"a.{suffix}").write_text("old")
    noise = np.random.default_rng(0).integers(0, 256, (1 if suffix == "png" else 30, 64, 96, 3), np.uint8)
    sink = File(path=path, overwrite=True)
    with (
        pytest.raises(StageError, match=rf"a\.{suffix}: cannot write: file too large"),
        disk_full_after(room),
    ):
        drive(sink, video(noise, still=suffix == "png"))
    sink.end(End(complete=False))
    assert path.read_text() == "old" and names_in(tmp_path) == [path.name]


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_an_unwritable_folder_is_refused_on_opening(tmp_path):
    (tmp_path / "locked").mkdir(0o500)
    with pytest.raises(UserError, match="no permission"):
        File(path=tmp_path / "locked" / "a.mp4").open()


@pytest.mark.parametrize("suffix", VIDEOS)
def test_a_killed_recording_plays(tmp_path, suffix):
    code = f"""
import os, signal
from enhstream.stages.file import File
from tests.media.kit import drive, scene, video
drive(File(path={str(tmp_path / f"a.{suffix}")!r}), (
    message or os.kill(os.getpid(), signal.SIGKILL)
    for message in [*video([scene()] * 50, live=True)[:-1], None]
))"""
    root = {"PYTHONPATH": os.pathsep.join(sys.path)}
    killed = subprocess.run([sys.executable, "-c", code], env=os.environ | root, timeout=PATIENCE)
    assert killed.returncode == -signal.SIGKILL
    assert len(frames_of(tmp_path / f"a.partial.{suffix}")) >= 40


@pytest.mark.parametrize("suffix", VIDEOS)
@pytest.mark.parametrize(
    ("name", "options", "rate"),
    [
        ("aac.mp4", "", 44100),
        ("pcm.mov", "-c:a pcm_s16le -ac 6", 48000),
        ("opus.webm", "-deadline realtime", 48000),
        ("vorbis.mkv", "-c:a libvorbis", 44100),
        ("mp3.avi", "-c:a libmp3lame", 22050),
        ("late.ts", "-c:a aac -output_ts_offset 100", 48000),
        ("sound-first.mkv", "-c:a flac -vf setpts=PTS+0.3/TB -vsync 0", 48000),
        ("sound-later.mkv", "-c:a aac -af asetpts=PTS+0.3/TB", 48000),
        ("phone.mov", "-c:a pcm_mulaw", 8000),
    ],
)
def test_sound_stays_in_step_and_ends_with_the_picture(tmp_path, suffix, name, options, rate):
    source = encode(tmp_path / name, options, inputs=("-f", "lavfi", "-i", BEEP.format(0.5, 3, rate)))
    messages = captured(source)
    beep, end = sound_of(written(tmp_path / f"a.{suffix}", messages))
    assert beep == pytest.approx(sound_of(source)[0], abs=0.025)
    assert end == pytest.approx(float(messages[-2].time) + 0.1, abs=0.11)


def test_every_sound_track_is_copied_untouched(tmp_path):
    sines = ("-f", "lavfi", "-i", "sine=d=1", "-f", "lavfi", "-i", "sine=900:d=1")
    source = encode(tmp_path / "in.mp4", "-map 0 -map 1 -map 2 -metadata:s:a:1 language=fra", inputs=sines)
    path = written(tmp_path / "a.mp4", captured(source))
    for track in ("0:a:0", "0:a:1"):
        one, other = (
            ffmpeg("-i", file, "-map", track, "-c", "copy", "-f", "data", "-") for file in (source, path)
        )
        assert one == other
    assert probe(path)["streams"][2]["tags"]["language"] == "fra"
    assert len(probe(written(tmp_path / "b.mp4", captured(source), sound=False))["streams"]) == 1


PLAY = """async data => {
    const video = Object.assign(document.createElement("video"), {muted: true, playbackRate: 4});
    video.src = URL.createObjectURL(new Blob([Uint8Array.from(atob(data), c => c.charCodeAt(0))]));
    await new Promise((ended, failed) => {
        video.onended = ended;
        video.onerror = () => failed(new Error(video.error.message));
        video.play();
    });
    const pen = new OffscreenCanvas(video.videoWidth, video.videoHeight).getContext("2d");
    pen.drawImage(video, 0, 0);
    const [block, wall] = [[30, 20], [80, 50]].map(([x, y]) => [...pen.getImageData(x, y, 1, 1).data]);
    const sound = video.webkitAudioDecodedByteCount;
    return {block, wall, sound, width: video.videoWidth, seconds: video.duration};
}"""


def test_outputs_play_in_chromium(tmp_path):
    chromium, playwright = tool("chromium"), pytest.importorskip("playwright.sync_api")
    source = encode(tmp_path / "in.mp4", inputs=("-f", "lavfi", "-i", "sine=d=1"))
    cases = [(f"a.{suffix}", scene(), (*BLOCK, 255)) for suffix in VIDEOS] + [
        ("odd.mp4", scene(0, 97, 65), (*BLOCK, 255)),
        ("mask.mp4", mask(), (255,) * 4),
        ("cutout.webm", cutout(), (*BLOCK, 255)),
    ]
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        for name, picture, colour in cases:
            path = written(tmp_path / name, video([picture] * 5, path=source))
            seen = page.evaluate(PLAY, base64.b64encode(path.read_bytes()).decode())
            assert seen["block"] == pytest.approx(colour, abs=12), name
            assert seen["wall"][3] == (0 if name == "cutout.webm" else 255), name
            assert seen["width"] == picture.shape[1] and seen["sound"] > 0, name
            assert seen["seconds"] == pytest.approx(0.5, abs=0.06), name
