"""Score a pipeline by how few clicks it needs, with a user who clicks deepest inside the error."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import cv2
import numpy as np

from enhstream.errors import UserError
from enhstream.offline import metrics
from enhstream.offline.datasets import Item
from enhstream.offline.labelled import read_labelled
from enhstream.offline.pool import Advance, open_pool
from enhstream.offline.scoring import batches, scored_stages
from enhstream.stream.config import Config
from enhstream.stream.entry import Entry
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.walker import Walker
from enhstream.track.prompt import Prompt

TARGETS, LEAST_SHARE, MOST_SHARE = 2, 0.02, 0.5
"""Where a picture's things are numbered, the first two of a fair size are clicked on."""


@dataclass(frozen=True)
class Clicker:
    config: Config
    stages: tuple[Entry, ...]
    clicks: int

    def __call__(self, items: Sequence[Item]) -> list[list[list[float]]]:
        """For each item and each of its targets, the IoU after each click."""
        with Walker(self.config, self.stages) as walker:
            return [
                [[*self._ious(walker, frame, truth)] for frame, truth in _targets(item)] for item in items
            ]

    def _ious(self, walker: Walker, frame: Frame, truth: np.ndarray) -> Iterator[float]:
        choice, mask = Prompt(), np.zeros_like(truth)
        for _ in range(self.clicks):
            if (mask != truth).any():
                x, y = deepest(mask, truth)
                click = Prompt(points=((x, y),)) if truth[y, x] else Prompt(not_points=((x, y),))
                choice = choice.then(click)
                walker.walk(Stream(still=True))
                mask = walker.process(frame, choice.requests()).frame.mask
                walker.walk(End())
            yield metrics.iou(mask, truth)


def deepest(mask: np.ndarray, truth: np.ndarray) -> tuple[int, int]:
    """The x and y furthest inside what was missed, or inside what was wrongly taken.

    >>> deepest(np.zeros((3, 9), bool), np.arange(27).reshape(3, 9) % 9 > 5)
    (7, 1)
    """
    errors = (np.pad(error, 1).view(np.uint8) for error in (truth & ~mask, mask & ~truth))
    depth = np.add(*(cv2.distanceTransform(error, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) for error in errors))
    y, x = divmod(int(depth.argmax()), depth.shape[1])
    return x - 1, y - 1


def _targets(item: Item) -> Iterator[tuple[Frame, np.ndarray]]:
    _, packet, truth = next(read_labelled(item))
    assert truth is not None and item.masks[0]
    numbered = item.masks[0].parent.with_name("instances") / f"{item.source.stem}.png"
    if not numbered.is_file():
        yield from [(packet.frame, truth)] * bool(truth.any())
        return
    numbers = cv2.imdecode(np.fromfile(numbered, np.uint8), cv2.IMREAD_UNCHANGED)
    if numbers is None or numbers.shape != truth.shape:
        raise UserError(f"{numbered} should be a grey picture of the size of {item.source.name}")
    shares = np.bincount(numbers.ravel().astype(np.intp))[1:] / numbers.size
    for number in 1 + np.flatnonzero((shares >= LEAST_SHARE) & (shares <= MOST_SHARE))[:TARGETS]:
        yield packet.frame, numbers == number


def evaluate_clicks(
    config: Config,
    items: Sequence[Item],
    clicks: int,
    jobs: int | None = None,
    scheduler: str | None = None,
    advance: Advance = lambda done, total, words: None,
) -> dict[str, Any]:
    """The number of targets, and their mean IoU after each click. Of a video, the first frame is used."""
    clicker = Clicker(*scored_stages(config, "standard", "box", items), clicks)
    done: list[list[list[float]]] = []
    with open_pool(jobs, scheduler, most=len(items)) as pool:
        for batch in pool.map(clicker, batches(items, pool.size)):
            done += batch
            advance(len(done), len(items), "")
    if not (targets := [ious for item in done for ious in item]):
        raise UserError("there is nothing to click on: every true mask is empty")
    return {"targets": len(targets), "iou_after_clicks": [fmean(ious) for ious in zip(*targets, strict=True)]}
