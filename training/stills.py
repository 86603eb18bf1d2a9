"""Batches for the stills network. Each picture asks two questions: what stands out, and who is there."""

import cv2
import numpy as np
from camera import Camera
from clicks import Clicks
from data import Stills
from scenes import Shape
from schedule import Cycle, position

from enhstream.models.network import QUICK_SHAPES, SHAPES
from enhstream.vision.change import brightening
from enhstream.vision.resample import fitted

SHARES = (28, 32, 14, 20, 6)
CYCLES = (Cycle(steady=64_000, falling=240_000),)
FULL_SIZE = 96_000  # the last samples of a cycle, of which most are of the larger shapes

Labelled = tuple[np.ndarray, np.ndarray | None, np.ndarray | None]
"""A picture and its two answers, either of which may be unknown."""


class StillsBatches(Clicks):
    def __init__(self, stills: Stills, seed: int) -> None:
        super().__init__(stills, seed)
        self.is_hard = True
        self.of_people, self.of_things = (
            set(map(id, kind)) for kind in (stills.salient_people, stills.salient_things)
        )

    def batch(self, size: int, seen: int) -> tuple[list[np.ndarray], list[np.ndarray | None]]:
        """N×H×W×3 pictures, and the two H×W uint8 targets of each."""
        cycle, done = position(CYCLES, seen)
        is_full = done >= cycle.length - FULL_SIZE and self.chance(0.6)
        shape = self.one_of(SHAPES if is_full else QUICK_SHAPES, SHARES)
        kinds = {self.salient: 47, self.of_a_camera: 43, self.empty: 3, self.staged_thing: 7}
        pictures, targets = [], []
        for _ in range(size):
            self.shape = shape
            picture, *answers = self.one_of([*kinds], [*kinds.values()])(shape)
            pictures.append(cv2.convertScaleAbs(picture, alpha=brightening(picture)))
            targets += [None if answer is None else np.ascontiguousarray(answer) for answer in answers]
        return [np.stack(pictures)], targets

    def answered(self, chances: np.ndarray, keys: None) -> None:
        """Each sample stands alone."""

    def shot(self, scene: np.ndarray) -> np.ndarray:
        return Camera(self, self.chance(0.8)).shoot(scene) if self.chance(0.7) else scene[..., :3].copy()

    def salient(self, shape: Shape) -> Labelled:
        picture = self.one_of(self.stills.salient)
        while abs(np.log(len(picture) * shape[1] / picture.shape[1] / shape[0])) > 0.35:
            picture = self.one_of(self.stills.salient)
        self.shape = fitted(picture.shape, max(shape))
        scene = cv2.resize(self.view(picture, 0.95, 1.25), shape[::-1])
        mask, is_known = scene[..., 3], id(picture) in self.of_people or id(picture) in self.of_things
        return self.shot(scene), mask, mask * (id(picture) in self.of_people) if is_known else None

    def of_a_camera(self, shape: Shape) -> Labelled:
        scene = self.draw(self.scene(shape))
        return Camera(self).shoot(scene), scene[..., 3] if scene[..., 3].any() else None, scene[..., 3]

    def empty(self, shape: Shape) -> Labelled:
        scene = self.view(self.one_of(self.stills.rooms), 1, 1.8, 6) if self.chance(0.7) else self.wall()
        return self.shot(scene), scene[..., 3], scene[..., 3]

    def staged_thing(self, shape: Shape) -> Labelled:
        scene = cv2.resize(self.on_plain_backdrop() if self.chance(0.75) else self.in_the_sun(), shape[::-1])
        return self.shot(scene), scene[..., 3], None
