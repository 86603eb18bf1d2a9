"""Run a pipeline's stages on labelled items, and measure the masks. This is what a worker does."""

import statistics
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from enhstream.errors import UserError
from enhstream.media.picture import resize, size_of
from enhstream.objects import Owners
from enhstream.offline import metrics
from enhstream.offline.cache import cache_for
from enhstream.offline.datasets import Item
from enhstream.offline.identities import ObjectScore, Tally
from enhstream.offline.labelled import Hint, Labelled, read_labelled, reread, true_alpha
from enhstream.offline.pool import chunks
from enhstream.offline.portable import portable
from enhstream.offline.previews import preview
from enhstream.stream.config import Config
from enhstream.stream.entry import Entry
from enhstream.stream.frame import End, Frame
from enhstream.stream.packet import Packet
from enhstream.stream.walker import Walker
from enhstream.track.prompt import takes_prompts

Protocol = Literal["standard", "thesis"]

PROTOCOLS = {
    "standard": "the pipeline's own mask, at the input's size",
    "thesis": "the thesis's protocol: at the working size, and the better of the two sides",
}


@dataclass(frozen=True)
class Score:
    """One item's figures, over its frames."""

    name: str
    frames: int
    iou: float
    boundary_f: float | None
    flicker: float | None
    ms: float
    """The median time that the stages took on a frame."""
    preview: bytes | None = None
    worst: float = 1
    """The lowest IoU of a frame."""
    clean: tuple[bool, ...] = ()
    """For each frame whose true mask is empty, whether next to nothing was marked."""
    objects: tuple[ObjectScore, ...] = ()
    """Where the masks number several. The other figures are of all together."""
    alpha_error: float | None = None
    """Where there is a true soft matte."""


@dataclass(frozen=True)
class Scorer:
    config: Config
    stages: tuple[Entry, ...]
    protocol: Protocol = "standard"
    hint: Hint = None
    outlines: bool = True
    """Whether to measure the boundary F, which costs as much as a fast method does."""
    previews: Literal["worst", "middle"] | None = None
    """Which frame of each item to draw."""
    shared: int = 0
    """How many of the stages are the same in every trial."""
    cache: tuple[str, int] = ("", 0)
    """The name and megabytes of the cache for their frames."""

    def __call__(self, items: Sequence[Item]) -> list[Score]:
        with ExitStack() as opened:
            head = cache(
                lambda: opened.enter_context(Walker(self.config, self.stages[: self.shared], reread))
            )

            def prepared(item: Item) -> Iterator[Labelled]:  # opens and reads nothing until it is iterated
                yield from _through(head(), read_labelled(item, self.hint, self.protocol == "standard"))

            kept, tail = (
                cache_for(*self.cache),
                opened.enter_context(Walker(self.config, self.stages[self.shared :], reread)),
            )
            return [self._score(item, _through(tail, kept.through(item, prepared(item)))) for item in items]

    def _score(self, item: Item, results: Iterable[Labelled]) -> Score:
        ious: list[float] = []
        outlines, flickers, times, clean = [], [], [], []
        before, picture, tally, starts = None, None, Tally(), dict[int, int]()
        for index, (_, (frame, *_), truth) in enumerate(results):
            times.append(sum(frame.info["ms"].values()))
            if truth is not None and truth.dtype != bool:
                tally.add(index, Owners(frame.layers).ids if "ids" in frame else frame.mask, truth)
                new = np.unique(truth[truth > 0]).tolist() if self.hint else []
                starts = dict.fromkeys(new, index + (self.hint == "first_mask")) | starts
                truth = truth > 0
            if truth is None or (index == 0 and self.hint == "first_mask" and not item.alpha):
                before = None  # flicker is between neighbours
                continue
            mask, truth = self._masks(frame, truth)
            iou = metrics.iou(mask, truth)
            worst = self.previews == "worst" and iou < min(ious, default=2)
            if worst or (self.previews == "middle" and not picture and index >= len(item.masks) // 2):
                picture = preview(frame.image, mask, truth)
            if self.outlines:
                outlines.append(metrics.boundary_f(mask, truth))
            if before:
                flickers.append(metrics.flicker((before[0], mask), (before[1], truth)))
            if not truth.any():
                clean.append(metrics.is_clean(mask))
            ious.append(iou)
            before = mask, truth
        figures = statistics.fmean(ious), mean(outlines), mean(flickers), statistics.median(times)
        objects = tally.scores(starts, self.outlines or bool(self.previews))
        is_soft = item.alpha and "alpha" in frame
        error = metrics.alpha_error(frame.alpha, true_alpha(item, frame)) if is_soft else None
        return Score(item.name, len(ious), *figures, picture, min(ious), tuple(clean), objects, error)

    def _masks(self, frame: Frame, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.protocol == "standard":
            return frame.mask.astype(bool, copy=False), truth
        mask = frame["scores"] > 0.5
        truth = resize(truth * np.uint8(255), size_of(mask)) > 127
        return max(mask, ~mask, key=lambda side: metrics.iou(side, truth)), truth


def leading_to_score(config: Config, protocol: Protocol) -> list[Entry]:
    """The stages that make the layer which `protocol` scores."""
    return config.feeding(config.trunk("mask" if protocol == "standard" else "scores")[-1].name)


def scored_stages(
    config: Config, protocol: Protocol, hint: Hint, items: Sequence[Item]
) -> tuple[Config, tuple[Entry, ...]]:
    """The config and its stages that lead to the mask, once they are known to be fit for scoring."""
    built, config = config.build(), portable(config)
    stages = leading_to_score(config, protocol)
    if hint and not takes_prompts(built[entry.name] for entry in stages):
        raise UserError(
            "no stage of this pipeline takes a first mask, a box or clicks; the 'guided' method does"
        )
    for item in items if hint else ():
        if not item.masks[0]:
            raise UserError(f"{item.source} has no true mask of its first frame, so there is nothing to give")
        if hint == "first_mask" and not (any(item.masks[1:]) or item.alpha):
            raise UserError(
                f"{item.source} has one labelled frame, so a first mask leaves none to score; give a box"
            )
    return config, tuple(stages)


def batches(items: Sequence[Item], workers: int) -> list[Sequence[Item]]:
    """Runs of items: long enough to repay opening the stages, and enough of them to share out evenly."""
    return chunks(items, 4 * workers, longest=32 if all(item.still for item in items) else 1)


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that there are."""
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None


def _through(walker: Walker, frames: Iterable[Labelled]) -> Iterator[Labelled]:
    for index, (stream, packet, truth) in enumerate(frames):
        if index == 0:
            walker.walk(stream)
        result = walker.walk(packet)[-1]
        assert isinstance(result, Packet)
        if result.dropped_by:
            raise UserError(
                f"stage '{result.dropped_by}' dropped a frame of {stream.name}, so it cannot be scored"
            )
        yield stream, result._replace(sides={}), truth
    walker.walk(End())
