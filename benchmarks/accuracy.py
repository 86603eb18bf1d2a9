"""The tables of docs/guided.md: python -m benchmarks.accuracy [stills] [grabcut] [clicks] [video] [sam]"""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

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
    "The default without the biased cut": "guided --set segment.cut_weight=0",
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


def table(rows: dict[str, str], sets: tuple[str, ...], second: str) -> None:
    print(f"\n| IoU / {second} | {' | '.join(sets)} |\n|---|{'--:|' * len(sets)}")
    for title, arguments in rows.items():
        results = (evaluated(arguments, name) for name in sets)
        cells = (
            " / ".join(f"{r[key]:.3f}" for key in ("iou", second) if r[key] is not None) for r in results
        )
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def clicks(method: str) -> None:
    ious = (
        evaluated(f"{method} --clicks 5 --limit 100", name)["iou_after_clicks"]
        for name in ("things", "ecssd")
    )
    cells = (" / ".join(f"{iou:.3f}" for iou in each[::2]) for each in ious)
    print(f"\n| `{method}`, after 1 / 3 / 5 clicks on things and ecssd | {' | '.join(cells)} |", flush=True)


def grabcut_with_box(path: Path) -> float:
    truth = read_mask(path.parents[1] / "masks" / f"{path.stem}.png")
    inner = np.zeros(truth.shape, np.uint8)
    inner[1:-1, 1:-1] = truth[1:-1, 1:-1]  # GrabCut needs some background outside the box
    return iou(grabcut(read_picture(path), cv2.boundingRect(inner)), truth)


if __name__ == "__main__":
    parts = sys.argv[1:] or ("stills", "grabcut", "clicks", "video")
    if "stills" in parts:
        table(STILL_ROWS, STILLS, "boundary_f")
    if "grabcut" in parts:
        with ThreadPoolExecutor(2) as pool:
            means = [
                np.mean(list(pool.map(grabcut_with_box, (DATA / s / "images").iterdir()))) for s in STILLS
            ]
        print(f"| GrabCut, given the true box | {' | '.join(f'{mean:.3f}' for mean in means)} |", flush=True)
    if "clicks" in parts:
        clicks("guided")
    if "video" in parts:
        table(VIDEO_ROWS, ("davis", "fixed-camera", "gloves", "talkers"), "flicker")
        table(
            {f"`{m}`, from the first mask": f"{m} --first-mask" for m in ("guided", "quality")},
            ("davis",),
            "flicker",
        )
    if "sam" in parts:
        clicks("sam")
        table({"`sam`, from the first mask": "sam --first-mask"}, ("davis",), "flicker")
