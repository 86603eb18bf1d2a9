"""The table of docs/learning.md: python -m benchmarks.learning"""

import os
import sys
import tempfile
from pathlib import Path

import cv2

from benchmarks.pages import publish
from benchmarks.table import DATA, command_time
from enhstream.api.configs import configure
from enhstream.offline.datasets import find_items
from enhstream.offline.evaluation import evaluate


def data_set(folder: Path, items: list, inverted: bool) -> Path:
    for part in ("images", "masks"):
        (folder / part).mkdir(parents=True)
    for item in items:
        (folder / "images" / item.source.name).symlink_to(item.source)
        mask = cv2.imread(item.masks[0], cv2.IMREAD_GRAYSCALE)
        cv2.imwrite(folder / "masks" / item.masks[0].name, ~mask if inverted else mask)
    return folder


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    hands = find_items(DATA / "hands")
    people = sorted({item.name.split("_id")[1][:2] for item in hands})
    taught = [item for item in hands if item.name.split("_id")[1][:2] in people[::2]]
    tasks = {
        "Bare skin, on other people's `hands`": (taught, [i for i in hands if i not in taught], False),
        "The backdrop of `portraits`": (
            find_items(DATA / "portraits-train"),
            find_items(DATA / "portraits"),
            True,
        ),
    }
    rows = []
    for title, (seen, unseen, inverted) in tasks.items():
        with tempfile.TemporaryDirectory() as scratch:
            data = data_set(Path(scratch, "seen"), seen[:: len(seen) // 20][:20], inverted)
            seconds = command_time(
                sys.executable, "-m", "enhstream", "learn", "--data", data, "--out", scratch
            )
            items = find_items(data_set(Path(scratch, "unseen"), unseen, inverted))
            ious = (
                evaluate(configure(c), items).summary()["iou"] for c in ("guided", f"{scratch}/best.yaml")
            )
            rows.append((title, *ious, round(seconds)))
    publish("learning", ("Mean IoU", "The default method", "Learnt", "Seconds to learn"), rows)
