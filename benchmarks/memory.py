"""Peak memory of `enhstream segment` on long and large inputs: python -m benchmarks.memory (Linux)"""

import subprocess
import sys
import tempfile
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.pages import publish
from enhstream.media.demo import demo_frame
from enhstream.media.writer import VideoWriter, write_picture

REPORTING = """
import atexit, pathlib, enhstream.cli
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: print(status.read_text().partition("VmHWM:")[2].split()[0]))
enhstream.cli.main()
"""


def make_video(path: Path, size: tuple[int, int], frames: int) -> Path:
    """One second of the demo at most, repeated without encoding it again."""
    pictures = (cv2.resize(demo_frame(n / 30)[0], size) for n in range(min(frames, 30)))
    writer = VideoWriter(path.with_stem("second"), np.zeros((*size[::-1], 3), np.uint8), Fraction(30))
    for index, picture in enumerate(pictures):
        writer.write(picture, Fraction(index, 30))
    with av.open(writer.finish(overwrite=True)) as second, av.open(path, "w") as output:
        stream = output.add_stream_from_template(second.streams.video[0])
        packets = [(bytes(packet), packet.is_keyframe) for packet in second.demux() if packet.size]
        for index, (data, is_keyframe) in enumerate(islice(cycle(packets), frames)):
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, 30), is_keyframe
            packet.pts, packet.dts, packet.duration = index, index, 1
            output.mux(packet)
    return path


def make_photo(path: Path, size: tuple[int, int]) -> Path:
    write_picture(path, cv2.resize(demo_frame(0)[0], size))
    return path


def mebibytes(source: Path, suffix: str) -> int:
    output = source.with_name(f"{source.stem}-result{suffix}")
    kibibytes = subprocess.check_output([sys.executable, "-c", REPORTING, "segment", source, "-o", output])
    return round(int(kibibytes) / 1024)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        jobs = {
            "12 megapixels, to a PNG cutout": (make_photo(Path(name, "12.jpg"), (4000, 3000)), ".png"),
            "200 megapixels": (make_photo(Path(name, "200.jpg"), (16320, 12240)), ".png"),
            "Two minutes of 1080p, to MP4": (make_video(Path(name, "hd.mp4"), (1920, 1080), 3600), ".mp4"),
            "Ten frames of 8K": (make_video(Path(name, "8k.mp4"), (7680, 4320), 10), ".mp4"),
        }
        publish(
            "memory", ("Job", "Peak memory, MiB"), ((title, mebibytes(*job)) for title, job in jobs.items())
        )
