"""The tables of docs/guided.md: python -m benchmarks.accuracy [stills] [grabcut] [video]"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from benchmarks.table import DATA, grabcut
from enhstream.media.masks import read_mask
from enhstream.media.reader import read_picture
from enhstream.offline.metrics import iou

STILLS, VIDEOS = (
    ("msra10k-val", "ecssd", "hands", "portraits"),
    ("gloves", "davis", "fixed-camera", "talkers"),
)
NO_EDGES = "--set upscale.trust=0"
NO_MIN_CUT = f"--set segment.color_weight=0 --set segment.smoothness=0 {NO_EDGES}"
NO_SMOOTHING = "--set smooth.memory=0"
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
    "Frame by frame": f"guided --set segment.subject=prior --set saliency.every=1 {NO_SMOOTHING}",
    "+ motion and memory": f"guided {NO_SMOOTHING}",
    "+ smoothing: the default": "guided",
}
FIRST_MASK_ROWS = {
    "From the first mask, by memory alone": "benchmarks/no-motion.yaml --first-mask",
    "+ motion: the default": "guided --first-mask",
}


def table(rows: dict[str, str], sets: tuple[str, ...], second: str) -> None:
    print(f"\n| IoU / {second} | {' | '.join(sets)} |\n|---|{'--:|' * len(sets)}")
    for title, arguments in rows.items():
        config, *options = arguments.split()
        commands = (
            [sys.executable, "-m", "enhstream", "eval", config, DATA / s, "--json", *options] for s in sets
        )
        results = [json.loads(subprocess.check_output(command)) for command in commands]
        cells = (
            " / ".join(f"{r[key]:.3f}" for key in ("iou", second) if r[key] is not None) for r in results
        )
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def grabcut_with_box(path: Path) -> float:
    truth = read_mask(path.parents[1] / "masks" / f"{path.stem}.png")
    inner = np.zeros(truth.shape, np.uint8)
    inner[1:-1, 1:-1] = truth[1:-1, 1:-1]  # GrabCut needs some background outside the box
    return iou(grabcut(read_picture(path), cv2.boundingRect(inner)), truth)


if __name__ == "__main__":
    parts = sys.argv[1:] or ("stills", "grabcut", "video")
    if "stills" in parts:
        table(STILL_ROWS, STILLS, "boundary_f")
    if "grabcut" in parts:
        with ThreadPoolExecutor(2) as pool:
            means = [
                np.mean(list(pool.map(grabcut_with_box, (DATA / s / "images").iterdir()))) for s in STILLS
            ]
        print(f"| GrabCut, given the true box | {' | '.join(f'{mean:.3f}' for mean in means)} |", flush=True)
    if "video" in parts:
        table(VIDEO_ROWS, VIDEOS, "flicker")
        table(FIRST_MASK_ROWS, ("davis",), "flicker")
