"""What every benchmark shares: a row of the table, and a way to time a call."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

DATA = Path(os.environ.get("ENHSTREAM_SHARED", Path(__file__).parents[2] / "shared")).resolve() / "data"


@dataclass(frozen=True)
class Row:
    """Our time, and a peer's or a floor's if there is one, for the same work in the same run."""

    work: str
    ours_s: float
    against: str = ""
    peer_s: float = 0


def best_time(
    function: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.process_time
) -> float:
    """The shortest of several calls, in seconds: of CPU, unless `clock` is `time.perf_counter`."""
    times = []
    for _ in range(repeats):
        started = clock()
        function()
        times.append(clock() - started)
    return min(times)


def command_time(*command: object) -> float:
    """The seconds that a command takes by the clock."""
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(list(map(str, command)), check=True, **quiet)
    return time.perf_counter() - started


def grabcut(image: np.ndarray, box: Sequence[int] | None = None) -> np.ndarray:
    """The mask by OpenCV's GrabCut: five iterations from a box, by default one inset by 5%."""
    height, width = image.shape[:2]
    box = box or (width // 20, height // 20, width - 2 * (width // 20), height - 2 * (height // 20))
    return cv2.grabCut(image, None, box, None, None, 5, cv2.GC_INIT_WITH_RECT)[0] % 2 == 1
