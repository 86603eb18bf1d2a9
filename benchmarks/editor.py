"""The editor's answers in a ten-minute 1080p clip, while it is still spreading a choice."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.request import urlopen

import numpy as np

from benchmarks.table import DATA, Row
from enhstream.api.configs import for_method
from enhstream.ui.editor.editor import Editor, open_job


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        short, clip = Path(scratch, "short.mp4"), Path(scratch, "long.mp4")
        ffmpeg = ["ffmpeg", "-v", "error"]
        subprocess.run(
            [*ffmpeg, "-i", DATA / "clips/glove_1080p.mp4", "-r", "30", "-preset", "veryfast", short],
            check=True,
        )
        subprocess.run(
            [*ffmpeg, "-stream_loop", "-1", "-i", short, "-t", "600", "-c", "copy", clip], check=True
        )
        began = time.perf_counter()
        with Editor(open_job(for_method("guided"), clip, Path(scratch, "out")), port=0) as editor:

            def ask(path: str, body: dict | None = None) -> bytes:
                return urlopen(editor.address + path, body and json.dumps(body).encode()).read()

            def seconds(index: int, clicks: bool) -> float:
                started = time.perf_counter()
                if clicks:
                    click = {"type": "click", "x": 1000, "y": 700, "subject": True, "afresh": True}
                    ask("command", click | {"index": index})
                ask(f"frame?index={index}&style=overlay")
                return time.perf_counter() - started

            state = json.loads(ask("state"))
            seconds(state["count"] - 1, True)
            yield Row("From opening it to a click in its last frame", time.perf_counter() - began)
            places = np.random.default_rng(0).integers(state["count"], size=40).tolist()
            yield Row("A click, the slowest of 20", max(seconds(n, True) for n in places[:20]))
            yield Row("Scrubbing, the slowest of 40", max(seconds(n, False) for n in places))
