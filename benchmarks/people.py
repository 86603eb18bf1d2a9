"""The tables of docs/people.md and docs/model.md.

python -m benchmarks.people [people] [cut] [tones] [shimmer]
"""

import os
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from itertools import pairwise

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import cv2
import numpy as np

import enhstream
from benchmarks.pages import Cells, publish
from benchmarks.selfie import Selfie
from benchmarks.table import DATA
from enhstream.api.configs import configure
from enhstream.offline.datasets import find_items
from enhstream.offline.evaluation import Evaluation, evaluate

VIDEOS, STILLS = ("talkers", "calls", "gloves"), ("portraits", "people")
PLAIN_EDGES = ("upscale.trust=0", "upscale.hair=0", "smooth.memory=0")
NO_CUT = ("segment.cut_weight=0", "segment.color_weight=0", "segment.smoothness=0")
TONES = {"Lighter: over 41°": (41, 180), "Middle: 10° to 41°": (10, 41), "Darker: under 10°": (-180, 10)}


@cache
def scored(method: str, name: str, *settings: str) -> Evaluation:
    peer = {"stages": ["capture", {"benchmarks.selfie:Selfie": {"task": method}}]}
    config = configure(peer if method in ("general", "landscape") else method, settings=settings)
    return evaluate(config, find_items(DATA / name))


def reach() -> Iterator[Cells]:
    yield (
        "Mean IoU",
        "`talkers` (worst frame)",
        "`calls` (worst scene)",
        "`gloves` (worst scene)",
        "`portraits`",
        "`people`",
        "Clean `rooms`",
    )
    titles = {"webcam": "`people`", "general": "MediaPipe, general", "landscape": "MediaPipe, landscape"}
    for method, title in titles.items():
        results = {name: scored(method, name) for name in (*VIDEOS, *STILLS, "rooms")}
        worst = {name: min(score.iou for score in results[name].scores) for name in VIDEOS}
        worst["talkers"] = results["talkers"].summary()["worst_frame_iou"]
        videos = (f"{results[name].summary()['iou']:.3f} ({worst[name]:.3f})" for name in VIDEOS)
        stills = (results[name].summary()["iou"] for name in STILLS)
        yield (title, *videos, *stills, f"{results['rooms'].summary()['clean_empty_frames']:.0%}")


def cut() -> Iterator[Cells]:
    yield ("Mean IoU (share of the network's error removed)", *(f"`{name}`" for name in VIDEOS + STILLS))
    alone = [scored("webcam", name, *NO_CUT, *PLAIN_EDGES).summary()["iou"] for name in VIDEOS + STILLS]
    yield ("The network alone", *alone)
    for title, settings in (("+ the cut", PLAIN_EDGES), ("+ `smooth` and `upscale`: the default", ())):
        ious = [scored("webcam", name, *settings).summary()["iou"] for name in VIDEOS + STILLS]
        yield (
            title,
            *(f"{iou:.3f} ({(iou - base) / (1 - base):.0%})" for iou, base in zip(ious, alone, strict=True)),
        )


def tones() -> Iterator[Cells]:
    """By the individual typology angle of the cheeks, which MediaPipe's face detector finds."""
    faces, found = Selfie(task="face"), []
    faces.open()
    with closing(faces):
        for name in ("portraits", "people", "talkers"):
            results = (scored(method, name).scores for method in ("webcam", "general"))
            for item, ours, theirs in zip(find_items(DATA / name), *results, strict=True):
                frame = faces.process(next(enhstream.read(item.source)))
                if frame.mask.any():
                    lab = cv2.cvtColor(frame.image * np.float32(1 / 255), cv2.COLOR_RGB2Lab)
                    light, _, yellow = np.median(lab[frame.mask], axis=0)
                    if yellow > 2:  # a grey picture has no angle
                        found.append((np.degrees(np.arctan2(light - 50, yellow)), ours.iou, theirs.iou))
    yield ("Angle", "Pictures and videos", "`people`", "Its standard error", "MediaPipe, general")
    for title, (low, high) in TONES.items():
        _, ours, theirs = np.array([each for each in found if low < each[0] <= high]).T
        yield (title, len(ours), ours.mean(), ours.std(ddof=1) / len(ours) ** 0.5, theirs.mean())


def shimmer() -> Iterator[Cells]:
    """On `calls/still`: how much of the mask changes from frame to frame, as a share of its area."""
    yield ("Change between frames", "Mean", "Worst")
    pictures = [frame.image for frame in enhstream.read(DATA / "calls/videos/still.mp4")]
    peer = {"stages": ["capture", "benchmarks.selfie:Selfie"]}
    for title, config in (("`people`", "webcam"), ("MediaPipe, general", peer)):
        with enhstream.Pipeline.from_config(config) as pipeline:
            masks = [pipeline.step(picture).mask for picture in pictures]
        changes = [(before != after).sum() / before.sum() for before, after in pairwise(masks[10:])]
        yield (title, f"{np.mean(changes):.2%}", f"{max(changes):.2%}")


if __name__ == "__main__":
    tables = {"people": reach, "cut": cut, "tones": tones, "shimmer": shimmer}
    for name in sys.argv[1:] or tables:
        heading, *rows = tables[name]()
        publish(name, heading, rows)
