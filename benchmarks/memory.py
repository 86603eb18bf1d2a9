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


def measure(label: str, source: Path, suffix: str) -> None:
    output = source.with_name(f"{source.stem}-result{suffix}")
    kibibytes = subprocess.check_output([sys.executable, "-c", REPORTING, "segment", source, "-o", output])
    print(f"| {label} | {int(kibibytes) / 1024:.0f} |", flush=True)


if __name__ == "__main__":
    print("| Job | Peak memory, MiB |\n|---|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for pixels, size in ((12, (4000, 3000)), (200, (16320, 12240))):
            measure(
                f"{pixels}-megapixel JPEG to a PNG cutout", make_photo(folder / f"{pixels}.jpg", size), ".png"
            )
        measure("8K, 10 frames, to MP4", make_video(folder / "8k.mp4", (7680, 4320), 10), ".mp4")
        for seconds in (30, 600):
            video = make_video(folder / f"{seconds}.mp4", (1920, 1080), 30 * seconds)
            measure(f"1080p, {seconds} s, to MP4", video, ".mp4")
