"""The editor's answers in a ten-minute 1080p clip, by CPU time, with no spreading in the background."""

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

_SPOTS = [(1000, 700), (300, 300), (1600, 300), (300, 900), (1700, 900)]


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        clip, short = Path(scratch, "long.mp4"), DATA / "clips/glove_1080p.mp4"
        copy = ["ffmpeg", "-v", "error", "-stream_loop", "-1", "-i", short, "-t", "600", "-c", "copy", clip]
        subprocess.run(copy, check=True)
        yield from _answers(clip, Path(scratch, "first"), warms_up=True)
        yield from _answers(clip, Path(scratch, "second"))


def _answers(clip: Path, folder: Path, warms_up: bool = False) -> Iterator[Row]:
    began = time.process_time()
    job = open_job(for_method("guided"), clip, folder)
    job.closing.set()  # it still finds the clip's end
    with Editor(job, port=0) as editor:

        def ask(path: str, body: dict | None = None) -> bytes:
            return urlopen(editor.address + path, body and json.dumps(body).encode()).read()

        def seconds(index: int, command: dict | None = None) -> float:
            """Until the picture is there."""
            started = time.process_time()
            if command:
                ask("command", command | {"index": index})
            ask(f"frame?index={index}&style=overlay")
            return time.process_time() - started

        def click(number: int, by: int = 0, **how: bool) -> dict:
            x, y = _SPOTS[number]
            name = f"object-{number + 1}" if number else "subject"
            return {"type": "click", "object": name, "x": x + by, "y": y, "subject": True, **how}

        count = json.loads(ask("state"))["count"]
        seconds(late := count - 100)
        seconds(late, click(0, afresh=True))
        opening = "From opening it to a click near its end"
        yield Row(
            f"{opening}, with networks still to load" if warms_up else opening, time.process_time() - began
        )
        if warms_up:
            return
        for number in range(1, len(_SPOTS)):
            seconds(late, {"type": "add"})
            seconds(late, click(number))
        for words, how in (("Choose", {"afresh": True}), ("Add", {}), ("Remove", {"subject": False})):
            by = {"Choose": 9, "Add": 30, "Remove": 20}[words]
            times = [seconds(late, click(number, by, **how)) for number in range(len(_SPOTS))]
            yield Row(f"{words} among five objects, the median", float(np.median(times)))
        stroke = {"type": "stroke", "stroke": {"path": [[900, 600], [1100, 650]], "size": 30}}
        yield Row("A stroke among five objects", seconds(late, stroke))
        places = np.random.default_rng(0).integers(count, size=10).tolist()
        yield Row("Going to a frame, the slowest of 10", max(map(seconds, places)))
