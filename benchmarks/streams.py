"""The delay from capture to a decoded frame at a consumer: `webcam` on real 720p footage at 30 fps, blurred.

mediamtx is the server, on loopback, and the consumer decodes RTSP with PyAV in another process. Each frame
carries its time of capture as a row of black and white squares, stamped on the picture after `render`.
"""

import json
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from benchmarks.calls import TALKERS
from benchmarks.live import RATE
from benchmarks.table import Row
from enhstream import Frame, Stage
from enhstream.api.configs import configure
from tests.media.server import MediaServer, running

WARM_UP_SECONDS, SECONDS = 6, 10
SQUARE, BITS = 16, 20
USUAL = "ffmpeg -v quiet -i - -c:v libx264 -preset veryfast {} -g 30 -f rtsp -rtsp_transport tcp {}"


class Stamp(Stage):
    """The millisecond of capture."""

    needs = changes = ("picture",)

    def process(self, frame: Frame) -> Frame:
        picture, stamp = frame.picture.copy(), round(1000 * frame.info["captured"])
        bits = 255 * (stamp >> np.arange(BITS) & 1)
        picture[:SQUARE, : SQUARE * BITS] = bits.repeat(SQUARE)[:, None]
        return frame.with_layers(picture=picture)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, MediaServer(Path(folder)) as server:
        stages = configure("webcam", outputs="-", render="blur").to_document()["stages"][1:-1]
        stages = [{"benchmarks.live:Camera": {"clip": TALKERS[0]}}, *stages, f"{__name__}:Stamp"]

        def delay(sink: object, then: str = "") -> float:
            (config := Path(folder, "run.yaml")).write_text(json.dumps({"stages": [*stages, sink]}))
            return _delay(server, [sys.executable, "-m", "enhstream", "run", str(config)], shlex.split(then))

        ours = {scheme: delay({"publish": {"url": server.url(scheme)}}) for scheme in ("rtsp", "rtmp", "srt")}
        usual, tuned = (
            delay("stdout", USUAL.format(tune, server.url())) for tune in ("", "-tune zerolatency")
        )
    against = "`-o - \\| ffmpeg`, x264 `veryfast`"
    yield Row("Published over RTSP", ours["rtsp"], against, usual)
    yield Row("Published over RTSP", ours["rtsp"], "The same with `-tune zerolatency`", tuned)
    yield Row("Published over RTMP", ours["rtmp"], against, usual)
    yield Row("Published over SRT", ours["srt"], against, usual)


def _delay(server: MediaServer, command: list[str], then: list[str]) -> float:
    """The median, in seconds."""
    with (
        running(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run,
        subprocess.Popen(then or ["true"], stdin=run.stdout),
    ):
        server.hear("is publishing")
        options = {"rtsp_transport": "tcp", "probesize": "32", "analyzeduration": "1"}
        delays, began = [], time.time()
        with av.open(server.url(), container_options=options, timeout=30) as container:
            container.streams.video[0].thread_count = 1
            for frame in container.decode(video=0):
                now, row = time.time(), frame.to_ndarray()[SQUARE // 2, SQUARE // 2 :: SQUARE][:BITS]
                if now > began + WARM_UP_SECONDS:
                    delays.append((1000 * now - ((row > 128) << np.arange(BITS)).sum()) % 2**BITS / 1000)
                if len(delays) == SECONDS * RATE:
                    break
        run.kill()
    return float(np.median(delays))
