"""Through the command line, by the clock, start-up included: videos and a still."""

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
VIDEOS = (("360p", 640, 900), ("720p", 1280, 900), ("1080p", 1920, 600))
LIBRARIES_ALONE = """
import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import av, cv2, numba, onnxruntime

@numba.njit(cache=True)
def increased(x):
    return x + 1

increased(1)
"""


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        yield from _video_rows(Path(name))
        yield _still_row(Path(name))
        yield _start_up_row(Path(name))


def _segment(source: Path, output: Path, *options: str) -> float:
    return command_time(*ENHSTREAM, "segment", source, "-o", output, "--overwrite", *options)


def _start_up_row(folder: Path) -> Row:
    (script := folder / "floor.py").write_text(LIBRARIES_ALONE)
    photo = min((DATA / "ecssd/images").iterdir())
    times = [(_segment(photo, folder / "small.png"), command_time(sys.executable, script)) for _ in range(5)]
    ours, floor = map(min, zip(*times, strict=True))
    return Row("400 pixels, to a PNG cutout", ours, "Importing our libraries, and one numba call", floor)


def _still_row(folder: Path) -> Row:
    photo, cutout = folder / "large.jpg", folder / "cutout.png"
    write_picture(photo, cv2.resize(read_picture(min((DATA / "ecssd/images").iterdir())), (4000, 3000)))
    floor = command_time(
        sys.executable, "-c", f"import cv2; cv2.imwrite({str(cutout)!r}, cv2.imread({str(photo)!r}))"
    )
    _segment(photo, cutout)  # compiles, if the cache is cold
    return Row("12 megapixels, to a PNG cutout", _segment(photo, cutout), "Only converting it", floor)


def _video_rows(folder: Path) -> Iterator[Row]:
    output, against = folder / "o.mp4", "Only transcoding it"
    for name, width, frames in VIDEOS:
        video = _footage(folder / f"{name}.mp4", width, frames)
        _segment(video, output, "--frames", "3")  # compiles, if the cache is cold
        floor = command_time(*TRANSCODE, video, folder / "floor.mp4")
        yield Row(f"{name}, {frames} frames, to MP4", _segment(video, output), against, floor)
        if name == "720p":
            blurred = _segment(video, output, "--method", "people", "--render", "blur")
            yield Row("The same by `people`, blurred", blurred, against, floor)


def _footage(path: Path, width: int, frames: int) -> Path:
    """Real footage of a hand, enlarged, and played forwards and backwards."""
    clip = [frame.image for frame in islice(enhstream.read(DATA / "clips/hand_blue_wall.mp4"), 150)]
    size = width, width * 9 // 16
    writer = VideoWriter(path, cv2.resize(clip[0], size), Fraction(30))
    for index, picture in enumerate(islice(cycle(clip + clip[-2:0:-1]), frames)):
        writer.write(cv2.resize(picture, size), Fraction(index, 30))
    return writer.finish()
