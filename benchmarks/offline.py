"""`tune` and folder jobs through the command line, by the wall clock and with start-up counted.

The peers would take minutes, so each is timed on a sample of its work and credited with both cores in full.
"""

import json
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.methods import SOLVERS, _embed
from benchmarks.table import DATA, Row, best_time, command_time, grabcut
from enhstream.media.reader import read_picture
from tests.graph import references

CORES = 2
TRIALS, PICTURES = 50, 100
SAMPLE = 16
PATIENCE = 0.5
"""Some graphs take a peer's solver minutes. It is stopped after these seconds, and credited with the cut."""
TRAIN, VAL = DATA / "msra10k-train", DATA / "msra10k-val"


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder, threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        cv2.setNumThreads(1)
        yield from _search_rows(Path(folder))
        yield from _still_rows(Path(folder))


def _search_rows(folder: Path) -> Iterator[Row]:
    search = ("tune", "tune-ncut", "--data", TRAIN, "--limit", PICTURES, "--trials", TRIALS)
    _seconds("eval", "ncut", TRAIN, "--limit", 2, "--jobs", 1)  # compiles, if the cache is cold
    ours = _seconds(*search, "--out", folder, "--jobs", CORES)
    trials = [json.loads(line)["values"] for line in (folder / "trials.jsonl").read_text().splitlines()]
    times = {solver: _plain_ncut(solver, trials) for solver in SOLVERS}
    fastest = min(times, key=times.__getitem__)
    work, theirs = (
        f"`tune` of `ncut`: {TRIALS} trials on {PICTURES} stills",
        times[fastest] * TRIALS * PICTURES / CORES,
    )
    yield Row(work, ours, f"NumPy and scikit-learn ({fastest})", theirs)


def _plain_ncut(solver: str, trials: list[dict[str, float]]) -> float:
    """Seconds a cut, over trials from all through the search, each on another picture."""
    images = references.photographs(TRAIN, 50, SAMPLE)
    sampled = [trials[int(index)] for index in np.linspace(0, len(trials) - 1, SAMPLE)]
    before = signal.signal(signal.SIGPROF, _give_up)
    started = process_time()
    for image, values in zip(images, sampled, strict=True):
        with suppress(TimeoutError, ValueError, RuntimeError):
            signal.setitimer(signal.ITIMER_PROF, PATIENCE)
            _embed(references.affinity(image, *values.values()), solver)
        signal.setitimer(signal.ITIMER_PROF, 0)
    signal.signal(signal.SIGPROF, before)
    return (process_time() - started) / SAMPLE


def _give_up(number: int, frame: object) -> None:
    raise TimeoutError


def _still_rows(folder: Path) -> Iterator[Row]:
    pictures = sorted((VAL / "images").iterdir())
    sample = [read_picture(path) for path in pictures[:: len(pictures) // SAMPLE]]
    theirs = np.mean([best_time(partial(grabcut, image), 1) for image in sample]) * len(pictures) / CORES
    _seconds("eval", "guided", VAL, "--limit", 2, "--jobs", 1)
    job = ("segment", VAL / "images", "--render", "mask", "--jobs", CORES, "-o")
    ours = min(_seconds(*job, f"{folder}/masks{attempt}/") for attempt in range(2))
    yield Row(f"A folder of {len(pictures)} stills, to masks", ours, "GrabCut", float(theirs))


def _seconds(*arguments: object) -> float:
    return command_time(sys.executable, "-m", "enhstream", *arguments)
