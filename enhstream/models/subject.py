"""The subject network: what it is shown, and what it answers. `docs/model.md` describes it."""

from typing import NamedTuple

import cv2
import numpy as np

from enhstream.models import network
from enhstream.vision import history
from enhstream.vision.resample import Window, around, part_of, squeezed

SIDE, KEY_SIDE, KEY_SIZE = 160, 20, 32
HINTS = 2 + history.PLANES
"""A rough mask, the user's marks, and the history."""
SILENT = (0, 128, 128, 0, 0, 0, 0, 0)
"""The level at which each hint says nothing."""

_CLICK_RADIUS, _OUTSIDE_BOX = 4, 70
_FAINT = 0.3


class Marks(NamedTuple):
    """In shares of the picture's width and height."""

    points: tuple[tuple[float, float], ...] = ()
    not_points: tuple[tuple[float, float], ...] = ()
    box: tuple[float, float, float, float] | None = None
    """Left, top, right, bottom."""


class Keys(NamedTuple):
    """What the subject and its surroundings looked like in one view."""

    keys: np.ndarray
    """400×32 float32: the network's description of each cell."""
    cover: np.ndarray
    """400 float32: the share of each cell that was the subject."""

    @classmethod
    def of(cls, keys: np.ndarray, chance: np.ndarray) -> Keys:
        return cls(keys, cv2.resize(chance, (KEY_SIDE, KEY_SIDE), interpolation=cv2.INTER_AREA).ravel())


_NO_KEYS = Keys(np.zeros((KEY_SIDE**2, KEY_SIZE), np.float32), np.zeros(KEY_SIDE**2, np.float32))


class Query(NamedTuple):
    """All that is known of one picture. Only `image` is of full size."""

    image: np.ndarray
    rough: np.ndarray
    """H×W float32, from 0 to 1: the last mask, or zeros."""
    gain: float = 1
    past: np.ndarray | None = None
    """H×W×6 uint8, from `History.carried`."""
    marks: Marks = Marks()
    recent: Keys | None = None
    is_chosen: bool = False
    moving_only: bool = False
    camera_moves: bool = False

    @property
    def whole(self) -> Window:
        return np.s_[0 : self.rough.shape[0], 0 : self.rough.shape[1]]

    def mirrored(self) -> Query:
        points, not_points = (tuple((1 - x, y) for x, y in group) for group in self.marks[:2])
        box = (box := self.marks.box) and (1 - box[2], box[1], 1 - box[0], box[3])
        image, rough = cv2.flip(self.image, 1), cv2.flip(self.rough, 1)
        past = None if self.past is None else cv2.flip(self.past, 1)
        return self._replace(image=image, rough=rough, past=past, marks=Marks(points, not_points, box))

    def near(self, margin: float = 1.25) -> Window:
        """A window around the box, or else around the clicks and `rough`, however faint."""
        marked, size = self.rough > max(self.rough.max(), _FAINT) / 2, np.array(self.rough.shape[::-1])
        corners = [*self.marks.points, *self.marks.not_points]
        if box := self.marks.box:
            marked[:], corners = False, [box[:2], box[2:]]
        for x, y in (np.multiply(corner, size).astype(int).clip(0, size - 1) for corner in corners):
            marked[y, x] = True
        return around(marked, margin) or self.whole

    def inputs(self, window: Window, side: int = SIDE) -> dict[str, np.ndarray]:
        """The network's inputs for a window on `rough`."""
        size = side, side
        picture = squeezed(part_of(self.image, window, self.rough.shape), size)
        rough = network.as_bytes(cv2.resize(self.rough[window], size))
        if self.past is None:
            past: np.ndarray = np.full((*size, history.PLANES), SILENT[2:], np.uint8)
        else:
            past = cv2.resize(self.past[window], size)
        known = _NO_KEYS, self.recent or _NO_KEYS
        task = (
            self.is_chosen,
            self.moving_only,
            self.camera_moves,
            self.past is not None,
            window != self.whole,
        )
        return {
            "picture": cv2.convertScaleAbs(picture, alpha=self.gain),
            "hints": cv2.merge([rough, self._marked(window, side), past]),
            "task": np.array(task, np.float32),
            "known_keys": np.stack([one.keys for one in known]),
            "known_cover": np.stack([one.cover for one in known]),
        }

    def look(self, window: Window, side: int = SIDE) -> tuple[np.ndarray, np.ndarray]:
        """The chance of the subject, at the size of `rough` and zero outside the window; and the keys."""
        logits, keys = network.ours("subject").run(None, self.inputs(window, side))
        chance = np.zeros(self.rough.shape, np.float32)
        chance[window] = network.chances(logits, chance[window].shape)
        return chance, keys

    def look_twice(self, window: Window) -> np.ndarray:
        """The mean of the chances in the picture and in its mirror image."""
        (rows, columns), width = window, self.rough.shape[1]
        mirrored = self.mirrored().look((rows, slice(width - columns.stop, width - columns.start)))[0]
        return (self.look(window)[0] + mirrored[:, ::-1]) / 2

    def _marked(self, window: Window, side: int) -> np.ndarray:
        rows, columns = window
        corner, end = np.array([columns.start, rows.start]), np.array([columns.stop, rows.stop])

        def at(share: tuple[float, float]) -> list[int]:
            place = (np.multiply(share, self.rough.shape[::-1]) - corner) / (end - corner)
            return np.floor(side * place).astype(int).tolist()

        plane = np.full((side, side), _OUTSIDE_BOX if self.marks.box else SILENT[1], np.uint8)
        if box := self.marks.box:
            cv2.rectangle(plane, at(box[:2]), at(box[2:]), SILENT[1], cv2.FILLED)
        for radius in (_CLICK_RADIUS, _CLICK_RADIUS // 2):  # so that no click hides another
            for points, level in ((self.marks.points, 255), (self.marks.not_points, 0)):
                for point in points:
                    cv2.circle(plane, at(point), radius, level, cv2.FILLED)
        return plane
