"""Accuracy on subjects of any kind: python -m benchmarks.accuracy [TABLE ...]"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.pages import Cells, publish
from benchmarks.table import DATA, grabcut
from enhstream.media.masks import read_mask
from enhstream.media.reader import read_picture
from enhstream.offline.metrics import iou

STILLS = ("msra10k-val", "ecssd", "portraits")
UNSEEN = {
    "davis": "bmx-bumps boat breakdance-flare dog-agility flamingo mallard-water scooter-gray tennis",
    "fixed-camera": "HallAndMonitor IBMtest2",
}
"""The videos of those sets that took no part in training."""
NO_EDGES = "--set upscale.trust=0"
NO_MIN_CUT = f"--set segment.color_weight=0 --set segment.smoothness=0 {NO_EDGES}"
STILL_ROWS = {
    "The prior alone": f"guided --set segment.cut_weight=0 {NO_MIN_CUT}",
    "+ the biased cut": f"guided {NO_MIN_CUT}",
    "+ colour densities and min-cut": f"guided {NO_EDGES}",
    "+ edges: the default": "guided",
    "`quality`": "quality",
    "The default, given the true box": "guided --box",
}
VIDEO_ROWS = {
    "Frame by frame": "guided --set segment.subject=prior --set saliency.every=1 --set smooth.memory=0",
    "The default": "guided",
    "`quality`": "quality",
}


def evaluated(arguments: str, name: str) -> dict:
    config, *options = arguments.split()
    with tempfile.TemporaryDirectory() as scratch:
        for video in UNSEEN.get(name, "").split():
            for part in (Path("videos", f"{video}.mp4"), Path("masks", video)):
                (scratch / part).parent.mkdir(exist_ok=True)
                (scratch / part).symlink_to(DATA / name / part)
        data = scratch if name in UNSEEN else DATA / name
        command = [sys.executable, "-m", "enhstream", "eval", config, data, "--json", *options]
        return json.loads(subprocess.check_output(command))


def table(rows: dict[str, str], sets: tuple[str, ...], second: str) -> Iterator[Cells]:
    yield f"IoU / {second.replace('_f', ' F')}", *sets
    for title, arguments in rows.items():
        results = (evaluated(arguments, name) for name in sets)
        yield (
            title,
            *(" / ".join(f"{r[k]:.3f}" for k in ("iou", second) if r[k] is not None) for r in results),
        )


def by_grabcut(knows_box: bool, path: Path) -> float:
    truth = read_mask(path.parents[1] / "masks" / f"{path.stem}.png")
    inner = np.zeros(truth.shape, np.uint8)
    inner[1:-1, 1:-1] = truth[1:-1, 1:-1]  # GrabCut needs some background outside the box
    return iou(grabcut(read_picture(path), cv2.boundingRect(inner) if knows_box else None), truth)


def grabcuts() -> Iterator[Cells]:
    yield "GrabCut's IoU", *STILLS[:2]
    with ThreadPoolExecutor(2) as pool:
        for title, knows_box in (("From a box inset by 5%", False), ("Given the true box", True)):
            folders = ((DATA / name / "images").iterdir() for name in STILLS[:2])
            yield title, *(np.mean([*pool.map(partial(by_grabcut, knows_box), paths)]) for paths in folders)


def choices(*methods: str) -> Iterator[Cells]:
    yield "Mean IoU", "`things`: 1 / 3 / 5 clicks", "`ecssd`: the same", "`davis`: a first mask"
    for method in methods:
        clicked = (evaluated(f"{method} --clicks 5 --limit 100", name) for name in ("things", "ecssd"))
        cells = (" / ".join(f"{iou:.3f}" for iou in each["iou_after_clicks"][::2]) for each in clicked)
        yield f"`{method}`", *cells, evaluated(f"{method} --first-mask", "davis")["iou"]


TABLES = {
    "stills": table(STILL_ROWS, STILLS, "boundary_f"),
    "grabcut": grabcuts(),
    "video": table(VIDEO_ROWS, ("davis", "fixed-camera", "gloves", "talkers"), "flicker"),
    "choices": choices("guided", "quality"),
    "adaptive": table({"`adaptive`": "adaptive"}, (*STILLS[:2], "gloves"), "boundary_f"),
    "sam-choices": choices("sam"),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or [*TABLES][:-1]:
        heading, *rows = TABLES[name]
        publish(name, heading, rows)
