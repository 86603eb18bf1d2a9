"""CPU time and peak memory of reading and writing alone: capture straight to a file, with no other stage.

python benchmarks/media.py [--frames N]
"""

import argparse
import subprocess
import sys
import tempfile
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path
from time import process_time

import av
import cv2
import numpy as np

import enhstream
from enhstream.media.demo import demo_frame
from enhstream.media.writer import VideoWriter, write_picture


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


def copy(source: Path, output: Path) -> None:
    enhstream.Pipeline.from_config({"stages": ["capture"]}, input=source, outputs=output).run()


def transcode(source: Path, output: Path) -> None:
    """The floor: PyAV alone, with the same encoder settings and no conversion to RGB."""
    with av.open(source) as container, av.open(output, "w") as result:
        track = container.streams.video[0].codec_context
        stream = result.add_stream("libx264", 30, {"preset": "veryfast", "bf": "0", "crf": "23"})
        stream.codec_context.width, stream.codec_context.height = track.width, track.height
        for frame in container.decode(video=0):
            frame.pict_type = 0
            result.mux(stream.encode(frame))
        result.mux(stream.encode())


def measure(label: str, job: str, source: Path, suffix: str) -> None:
    """In a process of its own, so that the peak is this job's."""
    output = source.with_name(f"{source.stem}-{job}{suffix}")
    figures = subprocess.check_output([sys.executable, __file__, "--job", job, source, output], text=True)
    print(f"{label:44}{figures}", end="", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=1200, help="the length of the long video")
    parser.add_argument("--job", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)  # as the command line does
    if arguments.job:
        job, source, output = arguments.job
        began = process_time()
        {"copy": copy, "transcode": transcode}[job](Path(source), Path(output))
        peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
        print(f"{process_time() - began:7.2f} s of CPU {peak:7.0f} MiB")
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        short = make_video(folder / "short.mp4", (1920, 1080), 150)
        measure("1080p, 150 frames, PyAV alone", "transcode", short, ".mp4")
        measure("1080p, 150 frames", "copy", short, ".mp4")
        long = make_video(folder / "long.mp4", (1920, 1080), arguments.frames)
        measure(f"1080p, {arguments.frames} frames", "copy", long, ".mp4")
        measure("8K, 3 frames", "copy", make_video(folder / "8k.mp4", (7680, 4320), 3), ".mp4")
        for pixels, size in ((12, (4000, 3000)), (200, (16320, 12240))):
            measure(
                f"{pixels}-megapixel JPEG to JPEG", "copy", make_photo(folder / f"{pixels}.jpg", size), ".jpg"
            )


if __name__ == "__main__":
    main()
