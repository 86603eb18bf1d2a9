"""The `align` stage."""

import itertools

import cv2
import numpy as np
from pydantic import Field, PrivateAttr

from enhstream.errors import UserError
from enhstream.graph.density import color_bins, color_density, color_log_odds
from enhstream.stages.owners import shared_ids
from enhstream.stages.resize import working_picture
from enhstream.stages.warm_up import WarmedUp
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.stage import ADDED
from enhstream.vision import tracks
from enhstream.vision.blobs import border
from enhstream.vision.parts import Parts
from enhstream.vision.resample import warped
from enhstream.vision.seams import owners_by_share


class Align(WarmedUp):
    """Give the same thing the same label as in the previous frame.

    The two sides of `scores` are swapped when overlap and colour say that they have changed places, unless a
    `prior` has oriented them. Each separate part of the foreground then gets a lasting id in `labels`, where
    0 is the background, and parts that were once separate keep theirs while they touch. With `shares`, the
    ids are the objects' own. Without `scores`, k-way `labels` are renumbered by assignment.
    """

    wants = ("labels", "small", "prior", "flow", "shares")
    gives = ("labels",)
    changes = ("scores",)
    only_gives = True

    patience: int = Field(30, ge=0, le=300, description="Frames for which a lost region keeps its number.")
    most_parts: int = Field(
        64,
        ge=1,
        le=64,
        description="How many parts have ids: the largest. When none is free, a lost part gives up its own.",
        json_schema_extra=ADDED,
    )
    doubt: int = Field(
        5, ge=1, le=300, description="Frames after which a foreground that holds the border is turned back."
    )

    _labels: np.ndarray | None = None
    _known: dict[int, tracks.Region] = {}
    _parts: Parts = PrivateAttr(default_factory=Parts)
    _colours: np.ndarray | None = None
    _doubted: int = 0
    _still: bool = False

    def check(self, layers: set[str]) -> None:
        if not layers & {"scores", "labels"}:
            raise UserError("it needs the layer 'scores' or 'labels'. Put 'segment' above it.")

    def begin(self, stream: Stream) -> None:
        self._parts, self._still = Parts(), stream.still

    def reset(self) -> None:
        self._labels, self._known, self._colours, self._doubted = None, {}, None, 0
        self._parts = Parts(self._parts.last_id)  # an id is not used again

    def process(self, frame: Frame) -> Frame:
        if "scores" in frame and ("prior" in frame or self._still) and not self.is_read("labels"):
            self.reset()
            return frame  # the sides need no orienting, and the parts no ids
        if "scores" in frame and "shares" in frame:
            self.reset()
            subject = frame["scores"] > 0.5
            return frame.with_layers(labels=owners_by_share(frame["shares"], shared_ids(frame), subject))
        found = frame["scores" if "scores" in frame else "labels"]
        if self._still:  # nothing came before, and nothing follows
            return frame.with_layers(
                labels=(_parts(found, self.most_parts) if "scores" in frame else found).astype(np.uint16)
            )
        picture = working_picture(frame, found.shape)
        if self._labels is not None and self._labels.shape != found.shape:
            self.reset()
        previous = (
            None if self._labels is None else warped(self._labels, frame.layers.get("flow"), labels=True)
        )
        if "scores" not in frame:
            return frame.with_layers(labels=self._renumber(found, picture, previous))
        scores = found if "prior" in frame else self._orient(found, picture, previous)
        pieces = _parts(scores, self.most_parts)
        self._parts = self._parts.after(pieces, picture, previous, self.patience, self.most_parts)
        self._labels = self._parts.labels
        return frame.with_layers(scores=scores, labels=self._labels)  # type: ignore[arg-type]

    def _orient(self, scores: np.ndarray, picture: np.ndarray, previous: np.ndarray | None) -> np.ndarray:
        mask = scores > 0.5
        if not mask.any():
            return scores
        bins = color_bins(picture)
        # Each vote runs from -1, swap, to 1, keep.
        votes = by_border = 1 - 2 * float(border(mask).mean())
        if previous is not None and self._colours is not None:
            votes += _agreement(mask, previous > 0) + _agreement(
                mask, color_log_odds(bins, *self._colours) > 0
            )
        swap = votes < 0
        # The past can hold a subject that touches much of the border, but not an inverted mask.
        self._doubted = self._doubted + 1 if (-by_border if swap else by_border) < -0.4 else 0
        if self._doubted > self.doubt:
            swap, self._colours, self._doubted = not swap, None, 0
        colours = np.stack([color_density(bins, mask != swap), color_density(bins, mask == swap)])
        self._colours = colours if self._colours is None else 0.9 * self._colours + 0.1 * colours
        return 1 - scores if swap else scores

    def _renumber(self, labels: np.ndarray, picture: np.ndarray, previous: np.ndarray | None) -> np.ndarray:
        """K-way labels, which stay below k."""
        now = tracks.regions(labels, picture)
        numbers = {} if previous is None else tracks.match(now, self._known, labels, previous, None)
        free = (n for n in itertools.count() if n not in numbers.values())
        for label in (label for label in now if label not in numbers):
            numbers[label] = next(free)
        self._known = tracks.aged(self._known, self.patience) | {numbers[n]: now[n] for n in now}
        table = np.zeros(int(labels.max()) + 1, np.uint16)
        table[list(numbers)] = list(numbers.values())
        self._labels = table.take(labels)
        return self._labels


def _parts(scores: np.ndarray, most: int) -> np.ndarray:
    """The foreground's largest connected parts, numbered from 1 by size."""
    count, parts = cv2.connectedComponents((scores > 0.5).view(np.uint8))
    if count <= 2:
        return parts
    largest = (
        np.argsort(np.bincount(parts.ravel().astype(np.intp))[1:], stable=True, descending=True)[:most] + 1
    )
    table = np.zeros(count, np.int32)
    table[largest] = np.arange(1, len(largest) + 1)
    return table[parts.astype(np.intp)]


def _agreement(mask: np.ndarray, expected: np.ndarray) -> float:
    """How much more of `expected` than of the rest `mask` covers."""
    if expected.all() or not expected.any():
        return 0.0
    return float(mask[expected].mean() - mask[~expected].mean())
