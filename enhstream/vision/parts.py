"""Follow the separate parts of a foreground, also while they touch."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from enhstream.graph.density import BINS, color_bins, color_density
from enhstream.vision import tracks

_HIGHEST_ID = 65_535
_LEAST_LIKENESS = 0.12
_SAME_LOOK = 0.8
"""The Bhattacharyya coefficient of two parts' colours from which one may be the other, come back."""
_APART, _APART_IF_BROKEN_OFF = 3, 12
"""Frames that a part spends by itself before it counts as a thing, and not as a flaw in another's mask."""
_LEAST_SHARE = 0.15
"""Of the largest part that it touches. Anything smaller joins that."""
_SEARCH, _REMODEL = 2, 20
"""Pixels by which a part that touches may stray from its course, and frames until its shape is renewed."""


@dataclass(frozen=True)
class Look:
    """The colours of a part."""

    picture: np.ndarray
    mask: np.ndarray

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @cached_property
    def density(self) -> np.ndarray:
        return color_density(color_bins(self.picture), self.mask)

    def likeness(self, other: Look) -> float:
        return float(np.sqrt(self.density * other.density).sum())


@dataclass(frozen=True)
class Part:
    shape: np.ndarray
    """Its mask within its box, with whatever another part hides."""
    corner: np.ndarray
    """The (x, y) of that box."""
    velocity: np.ndarray
    look: Look
    probation: int
    touching: int = 0
    """For how many frames it has been in touch with others."""

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.shape))

    def moved(self) -> Part:
        return replace(self, corner=self.corner + self.velocity)

    def placed(self, shape: tuple[int, ...]) -> np.ndarray:
        """Its mask in the whole picture."""
        shift = np.c_[np.eye(2), self.corner.round()]
        plane = cv2.warpAffine(self.shape.view(np.uint8), shift, shape[1::-1], flags=cv2.INTER_NEAREST)
        return plane.view(bool)


@dataclass(frozen=True)
class Parts:
    """What is known after a frame.

    >>> picture, parts = np.zeros((3, 12, 3), np.uint8), Parts()
    >>> for row in ["111000000222"] * 3 + ["011100002220", "001110022200", "000111111000"]:
    ...     parts = parts.after(np.array([[*map(int, row)]] * 3), picture, parts.labels)
    >>> parts.labels[0].tolist()
    [0, 0, 0, 1, 1, 1, 2, 2, 2, 0, 0, 0]
    """

    last_id: int = 0
    labels: np.ndarray | None = None
    regions: dict[int, tracks.Region] = field(default_factory=dict)
    parts: dict[int, Part] = field(default_factory=dict)

    def after(
        self,
        pieces: np.ndarray,
        picture: np.ndarray,
        previous: np.ndarray | None,
        patience: int = 30,
        most: int = 64,
    ) -> Parts:
        """`pieces` numbers the next frame's connected parts, and `previous` is `labels` moved there."""
        labels, touching = self._divided(pieces, picture)
        first = int(pieces.max()) + 1  # of the labels that dividing has added
        numbers = {first + place: id for place, id in enumerate(touching)}
        now = tracks.regions(labels, picture, first=1)
        free = {label: region for label, region in now.items() if label not in numbers}
        seen = {label: _seen(labels == label, picture) for label in free}
        if previous is not None:
            known = {id: region for id, region in self.regions.items() if id not in touching}
            is_full = len(now) + len(known) > most
            pairs = tracks.match(free, known, labels, previous, 0 if is_full else _LEAST_LIKENESS)
            numbers |= {
                label: id
                for label, id in pairs.items()
                if is_full
                or ((labels == label) & (previous == id)).any()
                or self.parts[id].look.likeness(seen[label].look) >= _SAME_LOOK
            }
        last_id, parts = self.last_id, self.parts | touching
        for label, part in seen.items():
            if id := numbers.get(label):
                parts[id] = _continued(parts[id], part, self.regions[id], now[label])
            else:
                numbers[label] = last_id = last_id % _HIGHEST_ID + 1
                is_broken_off = previous is not None and (previous[labels == label] > 0).mean() > 0.5
                parts[last_id] = replace(part, probation=_APART_IF_BROKEN_OFF - 1) if is_broken_off else part
        regions = tracks.aged(self.regions, patience) | {numbers[label]: now[label] for label in now}
        table = np.zeros(first + len(touching), np.uint16)
        table[list(numbers)] = list(numbers.values())
        return Parts(last_id, table.take(labels), regions, {id: parts[id] for id in regions})

    def _divided(self, pieces: np.ndarray, picture: np.ndarray) -> tuple[np.ndarray, dict[int, Part]]:
        """The pieces, with further labels for the parts that share one; and those parts, in that order."""
        present = {
            id: part.moved()
            for id, part in self.parts.items()
            if part.probation <= 0 and (part.touching or not self.regions[id].unseen)
        }
        guests: dict[int, dict[int, Part]] = {}
        for id, part in present.items() if len(present) > 1 else ():
            counts = np.bincount(pieces[part.placed(pieces.shape)], minlength=2)
            if counts[1:].max() > part.area / 2:
                guests.setdefault(int(counts[1:].argmax()) + 1, {})[id] = part
        labels, touching, first = pieces.copy(), dict[int, Part](), int(pieces.max()) + 1
        for piece, parts in guests.items():
            least = _LEAST_SHARE * max(part.area for part in parts.values())
            if len(parts := {id: part for id, part in parts.items() if part.area >= least}) > 1:
                inside = pieces == piece
                owners, placed = _shared_out(inside, picture, [*parts.values()])
                labels[inside] = first + len(touching) + owners[inside]
                touching |= zip(parts, placed, strict=True)
        return labels, touching


def _seen(mask: np.ndarray, picture: np.ndarray) -> Part:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    window = np.s_[y : y + height, x : x + width]
    shape = mask[window].copy()
    return Part(shape, np.array([x, y], float), np.zeros(2), Look(picture[window].copy(), shape), _APART - 1)


def _continued(old: Part, new: Part, before: tracks.Region, now: tracks.Region) -> Part:
    step = old.velocity if old.touching else (now.centre - before.centre) / (before.unseen + 1)
    # The last sliver of a part that leaves says little of how it looks.
    look = old.look if new.area < 0.7 * old.look.area else new.look
    velocity = step if old.probation > 0 else 0.7 * old.velocity + 0.3 * step
    return replace(new, velocity=velocity, look=look, probation=old.probation - 1)


def _shared_out(inside: np.ndarray, picture: np.ndarray, parts: list[Part]) -> tuple[np.ndarray, list[Part]]:
    """Which part each pixel belongs to, by where their shapes fit and by colour; and the parts, moved."""
    chances = np.stack([part.look.density for part in parts]) + np.float32(0.3 / BINS**3)
    bins = color_bins(picture)
    by_colour = [cv2.blur(row.take(bins), (3, 3)) for row in chances / chances.sum(axis=0)]
    shapes = [part.placed(inside.shape) for part in parts]
    for place, part in enumerate(parts):
        # Where no other shape lies, a pixel must be explained; where one does, it may be behind that.
        is_taken = np.sum(shapes, axis=0) > shapes[place]
        gain = np.where(inside, np.where(is_taken, 0, 0.5) + np.maximum(by_colour[place] - 0.5, 0), -0.5)
        step = _best_step(part, gain.astype(np.float32))
        parts[place] = replace(
            part, corner=part.corner + step, velocity=part.velocity + 0.25 * step, touching=part.touching + 1
        )
        shapes[place] = parts[place].placed(inside.shape)
    fits = [
        4 * colour + np.minimum(depth, 1) / 1.5 + depth / 100  # among twins, the deeper one has it
        for colour, depth in zip(by_colour, map(_depth, shapes), strict=True)
    ]
    owners, covers = np.argmax(fits, axis=0), np.sum(shapes, axis=0)
    for place, part in enumerate(parts):
        whole = inside & ((owners == place) | (shapes[place] & (covers > 1)))
        if part.touching % _REMODEL == 0 and whole.any():
            seen = _seen(whole, picture)
            parts[place] = replace(part, shape=seen.shape, corner=seen.corner)
    return owners, parts


def _best_step(part: Part, gain: np.ndarray) -> np.ndarray:
    """The (x, y) by which to move its shape so that it covers the most gain. Staying wins a tie."""
    size = np.array(part.shape.shape[::-1]) + 2 * _SEARCH
    shift = np.c_[np.eye(2), _SEARCH - part.corner.round()]
    near = cv2.warpAffine(gain, shift, size.tolist(), flags=cv2.INTER_NEAREST)
    totals = cv2.matchTemplate(near, part.shape.astype(np.float32), cv2.TM_CCORR) / part.area
    steps = np.indices(totals.shape)[::-1].reshape(2, -1).T - _SEARCH
    return steps[(totals.ravel() - 0.003 * np.square(steps).sum(axis=1)).argmax()]


def _depth(shape: np.ndarray) -> np.ndarray:
    """How far each pixel is inside a shape; negative outside."""
    inner, outer = (cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 3) for side in (shape, ~shape))
    return inner - outer
