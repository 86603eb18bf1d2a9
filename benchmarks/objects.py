"""Accuracy with several objects: python -m benchmarks.objects [METHOD ...] [--limit FRAMES]"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import cv2
import numpy as np

from benchmarks.pages import Cells, formatted, publish
from benchmarks.table import DATA
from enhstream import Frame, Pipeline, Prompt
from enhstream.api.configs import for_method
from enhstream.media.indexed import read_objects
from enhstream.offline.metrics import iou

Box = tuple[int, int, int, int]
CLEAR_FRAMES, MARKED = 20, 0.4
HEADING = "", "`objects`: alone", "together", "`walkers`: by box", "`--find person`: marked", "same id"


def frames(method: str, video: Path, limit: int | None, *prompts: Prompt, **options: Any) -> Iterator[Frame]:
    pipeline = Pipeline.from_config(for_method(method), input=video, **options)
    for prompt in prompts:
        pipeline.select(box=prompt.box, mask=prompt.mask, object=prompt.object)
    yield from pipeline.frames(limit)


def objects(method: str, together: bool, limit: int | None = None) -> float:
    """The mean over all objects of the IoU after the first frame, each chosen by its first mask."""
    ious = defaultdict(list)
    for video in sorted((DATA / "objects/videos").iterdir()):
        masks = sorted((DATA / "objects/masks" / video.stem).glob("*.png"))
        first = read_objects(masks[0])
        prompts = [Prompt(object=str(id), mask=first == id) for id in np.unique(first[first > 0])]
        for run in [prompts] if together else [[prompt] for prompt in prompts]:
            for frame in (frame for frame in frames(method, video, limit, *run) if frame.index):
                truth = read_objects(masks[frame.index])
                for id in (int(prompt.object) for prompt in run):
                    ious[video, id].append(iou(frame["ids"] == id, truth == id))
    return fmean(map(fmean, ious.values()))


def walkers() -> Iterator[tuple[Path, dict[int, dict[int, Box]]]]:
    """Each video, with each person's box in the frames in which they are clear. Frames count from 0."""
    for video in sorted((DATA / "walkers/videos").iterdir()):
        people: dict[int, dict[int, Box]] = defaultdict(dict)
        rows = np.loadtxt(DATA / "walkers/boxes" / f"{video.stem}.txt", delimiter=",").round().astype(int)
        for frame, person, *box, _ in rows[rows[:, 6] == 1].tolist():
            people[person][frame - 1] = tuple(box)
        yield video, people


def walkers_by_box(method: str, limit: int | None = None) -> float:
    """The mean over people, each chosen alone by their first box, of the IoU of their mask's box."""
    means = []
    for video, people in walkers():
        for boxes in (boxes for boxes in people.values() if 0 in boxes and len(boxes) > CLEAR_FRAMES):
            results = frames(method, video, min(limit or 10**9, max(boxes) + 1), Prompt(box=boxes[0]))
            found = ((frame.index, cv2.boundingRect(frame.mask.view(np.uint8))) for frame in results)
            means.append(
                fmean(box_iou(box, boxes[index]) for index, box in found if index and index in boxes)
            )
    return fmean(means)


def walkers_found(method: str, limit: int | None = None, find: Any = "person") -> tuple[float, float]:
    """Of the clear people in all frames, the shares that are marked, and that carry their commonest id."""
    carried = defaultdict(list)
    for video, people in walkers():
        for frame in frames(method, video, limit, find=find):
            for person in (person for person in people if frame.index in people[person]):
                middle = middle_half(frame["ids"], people[person][frame.index])
                is_marked = middle.size and (middle > 0).mean() >= MARKED
                carried[video, person].append(
                    int(np.bincount(middle[middle > 0]).argmax()) if is_marked else 0
                )
    counts, total = [Counter(filter(None, ids)) for ids in carried.values()], sum(map(len, carried.values()))
    return sum(one.total() for one in counts) / total, sum(
        max(one.values(), default=0) for one in counts
    ) / total


def middle_half(plane: np.ndarray, box: Box) -> np.ndarray:
    """Of the box's width and of its height."""
    x, y, width, height = box
    return plane[
        max(y + height // 4, 0) : y + height - height // 4, max(x + width // 4, 0) : x + width - width // 4
    ]


def box_iou(one: Box, other: Box) -> float:
    across, down = (
        max(0, min(one[k] + one[k + 2], other[k] + other[k + 2]) - max(one[k], other[k])) for k in (0, 1)
    )
    return across * down / (one[2] * one[3] + other[2] * other[3] - across * down)


def row(method: str, limit: int | None = None) -> Cells:
    chosen = objects(method, False, limit), objects(method, True, limit), walkers_by_box(method, limit)
    return f"`{method}`", *chosen, *(f"{share:.0%}" for share in walkers_found(method, limit))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=["guided"])
    parser.add_argument("--limit", type=int, help="Only so many frames of each video. Nothing is published.")
    given = parser.parse_args()
    rows = [row(method, given.limit) for method in given.methods]
    print(formatted(HEADING, rows)) if given.limit else publish("objects", HEADING, rows)
