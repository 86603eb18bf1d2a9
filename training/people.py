"""Batches for the people network. Clips go on from the network's own last answer, mistakes and all."""

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np
from camera import Camera
from data import Stills
from scenes import Scene, Scenes, Shape
from schedule import Cycle, position

from enhstream.models.network import QUICK_SHAPES, SHAPES
from enhstream.vision.background import NEUTRAL, Background, planes

SHARES = (36, 22, 14, 22, 6)
CYCLES = (Cycle(steady=144_000, falling=368_000), Cycle(steady=32_000, falling=448_000, rate=0.7))
FULL_SIZE = (
    160_000  # the last samples of a cycle. The others are smaller, which teaches the same in less time.
)
WAITING = 64  # clips of a shape that wait their turn, so that neighbouring batches share none


@dataclass
class Clip:
    scene: Scene
    camera: Camera
    frames_left: int
    picture: np.ndarray | None = None
    past: Background | None = None


class PeopleBatches(Scenes):
    def __init__(self, stills: Stills, seed: int) -> None:
        super().__init__(stills, seed)
        self.waiting: dict[Shape, list[Clip]] = defaultdict(list)
        self.shown: list[Clip] = []

    def batch(self, size: int, seen: int) -> tuple[list[np.ndarray], np.ndarray]:
        """N×H×W×7 inputs and N×H×W targets, both uint8."""
        cycle, done = position(CYCLES, seen)
        self.is_hard = cycle is not CYCLES[0]
        shape = self.one_of(QUICK_SHAPES if done < cycle.length - FULL_SIZE else SHAPES, SHARES)
        waiting = self.waiting[shape]
        self.shown = [waiting.pop(0) if len(waiting) > WAITING else self.clip(shape) for _ in range(size)]
        inputs, targets = zip(*map(self.frame, self.shown), strict=True)
        return [np.stack(inputs)], np.stack(targets)

    def answered(self, chances: np.ndarray, keys: None) -> None:
        """Take the network's N×H×W uint8 answers to the last batch."""
        for clip, subject in zip(self.shown, chances, strict=True):
            if clip.frames_left:
                past = clip.past or Background(clip.picture.astype(np.float32), subject)
                clip.past = past.updated(clip.picture, subject.copy(), self.one_of((0.1, 0.5, 1)))
                self.move_on(clip.scene)
                self.waiting[subject.shape].append(clip)

    def clip(self, shape: Shape) -> Clip:
        scene = self.scene(shape)
        lengths = (50, 27, 15, 8) if scene.actors else (76, 20, 3, 1)
        return Clip(scene, Camera(self), self.one_of((1, 2, 3, 7), lengths))

    def frame(self, clip: Clip) -> tuple[np.ndarray, np.ndarray]:
        if clip.past and self.chance(0.03):  # a scene cut
            clip.scene = self.scene(clip.picture.shape[:2])
        drawn = self.draw(clip.scene)
        clip.picture, clip.frames_left = clip.camera.shoot(drawn), clip.frames_left - 1
        if clip.past:
            clip.past = self.spoiled(clip.past).exposed_as(clip.picture)
        inputs = planes(clip.picture, clip.past)
        if self.chance(0.1):
            inputs[..., 4:] = NEUTRAL
        return inputs, drawn[..., 3]

    def spoiled(self, past: Background) -> Background:
        """The past with the mistakes that unfamiliar scenes bring: parts missed, and furniture kept."""
        subject, colours = past.subject, past.colours
        if self.chance(0.3):
            blots = self.noise(subject.shape, self.rng.integers(3, 9)) - self.between(0.5, 1.5)
            blots = cv2.convertScaleAbs(np.maximum(blots, 0), alpha=self.ratio(500, 5000))
            subject = cv2.add(subject, blots) if self.chance(0.55) else cv2.subtract(subject, blots)
        if self.chance(0.15):  # light that changes in one part of the room
            colours = colours * (1 + self.ratio(0.02, 0.2) * self.noise(subject.shape, 4))[..., None]
        return Background(colours, subject)
