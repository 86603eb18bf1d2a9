"""The floor for video: PyAV alone, on all cores, with our encoder settings and no conversion to RGB."""

import sys
from pathlib import Path

import av


def transcode(source: Path, output: Path) -> None:
    with av.open(source) as container, av.open(output, "w") as result:
        track = container.streams.video[0].codec_context
        stream = result.add_stream("libx264", 30, {"preset": "veryfast", "bf": "0", "crf": "23"})
        stream.codec_context.width, stream.codec_context.height = track.width, track.height
        stream.codec_context.thread_type = track.thread_type = "AUTO"
        for frame in container.decode(video=0):
            frame.pict_type = 0
            result.mux(stream.encode(frame))
        result.mux(stream.encode())


if __name__ == "__main__":
    transcode(*map(Path, sys.argv[1:]))
