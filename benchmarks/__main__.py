"""The tables of docs/benchmarks.md: `make bench`, or `make bench ONLY="calls live"`."""

import os
import sys
from importlib import import_module

from benchmarks.pages import publish

for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
    os.environ[pool] = "1"  # for the peers too


def written(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


for name in sys.argv[1:] or (
    "calls",
    "live",
    "streams",
    "pictures",
    "mattes",
    "files",
    "editor",
    "methods",
    "offline",
):
    rows = list(import_module(f"benchmarks.{name}").rows())
    if all(row.against for row in rows):
        cells = (
            (r.work, r.against, written(r.ours_s), written(r.peer_s), f"{r.peer_s / r.ours_s:.3g}×")
            for r in rows
        )
        publish(name, ("Work", "Against", "Ours", "Theirs", "Ratio"), cells, words=2)
    else:
        publish(name, ("", "Time"), ((row.work, written(row.ours_s)) for row in rows))
