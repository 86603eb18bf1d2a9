"""Through the command line, by the clock, start-up included: videos, formats, stills and the first run."""

import os
import sys
import tempfile
from collections.abc import Iterator
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import cv2

import enhstream
from benchmarks.table import DATA, Row, command_time
from enhstream.media.reader import read_picture
from enhstream.media.writer import VideoWriter, write_picture

ENHSTREAM = (sys.executable, "-m", "enhstream")
TRANSCODE = (sys.executable, Path(__file__).with_name("transcode.py"))
VIDEOS = (
    ("360p", 640, 900, None),
    ("720p", 1280, 900, 0.35),
    ("1080p", 1920, 600, 0.45),
    ("4K", 3840, 120, None),
)
FORMATS = (("mkv", "mask"), ("mp4", "blur"), ("mov", "cutout"), ("webm", "cutout"), ("jsonl", None))


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        yield from _start_rows(Path(name))
        yield from _video_rows(Path(name))


def _segment(source: Path, output: Path | str, *options: str, **environment: str) -> float:
    return command_time(*ENHSTREAM, "segment", source, "-o", output, "--overwrite", *options, **environment)


def _start_rows(folder: Path) -> Iterator[Row]:
    photo, cutout = min((DATA / "ecssd/images").iterdir()), folder / "cutout.png"
    yield Row("`--help`", "0.3 s", min(command_time(*ENHSTREAM, "--help") for _ in range(3)), 0.3, 1)
    cache = {"NUMBA_CACHE_DIR": str(folder / "cache")}
    yield Row("A first still, cold cache", "25 s", _segment(photo, cutout, **cache), 25, 1)
    yield Row(
        "A first still, warm cache", "1.5 s", min(_segment(photo, cutout, **cache) for _ in range(3)), 1.5, 1
    )
    write_picture(large := folder / "large.jpg", cv2.resize(read_picture(photo), (4000, 3000)))
    convert = f"import cv2; cv2.imwrite({str(cutout)!r}, cv2.imread({str(large)!r}))"
    floor = command_time(sys.executable, "-c", convert)
    yield Row("12 megapixels to a PNG cutout", "OpenCV converting it to PNG", _segment(large, cutout), floor)


def _video_rows(folder: Path) -> Iterator[Row]:
    against = "PyAV transcoding it"
    for name, width, frames, target in VIDEOS:
        video = _footage(folder / f"{name}.mp4", width, frames)
        floor = command_time(*TRANSCODE, video, folder / "floor.mp4")
        yield Row(
            f"{name}, {frames} frames, to an overlay MP4",
            against,
            _segment(video, folder / "o.mp4"),
            floor,
            target,
        )
    video = _footage(folder / "short.mp4", 1280, 300)
    floor = command_time(*TRANSCODE, video, folder / "floor.mp4")
    for suffix, style in FORMATS:
        seconds = _segment(video, folder / f"o.{suffix}", *(("--render", style) if style else ()))
        yield Row(f"720p, 300 frames, to {style or 'measurements'} in .{suffix}", against, seconds, floor)
    yield Row(
        "720p, 300 frames, to PNG masks",
        against,
        _segment(video, f"{folder}/o{os.sep}", "--render", "mask"),
        floor,
    )
    yield Row("720p, 300 frames, to Y4M", against, _segment(video, "-"), floor)


def _footage(path: Path, width: int, frames: int) -> Path:
    """Real footage of a hand, enlarged, and played forwards and backwards."""
    clip = [frame.image for frame in islice(enhstream.read(DATA / "clips/hand_blue_wall.mp4"), 150)]
    size = width, width * 9 // 16
    writer = VideoWriter(path, cv2.resize(clip[0], size), Fraction(30))
    for index, picture in enumerate(islice(cycle(clip + clip[-2:0:-1]), frames)):
        writer.write(cv2.resize(picture, size), Fraction(index, 30))
    return writer.finish()
