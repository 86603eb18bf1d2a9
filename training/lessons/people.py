"""Find the people in a short clip, each frame from the network's own last answer, mistakes and all."""

import cv2
import numpy as np

from enhstream.models.network import QUICK_SHAPES, SHAPES, as_bytes, chances
from enhstream.vision.background import NEUTRAL, Background, planes
from training import dice
from training.data import Library
from training.lessons import Lesson, Sample
from training.scenes.actors import Studio, draw, move_on
from training.scenes.calls import any_scene
from training.scenes.camera import Camera

SHARES = 36, 22, 14, 22, 6  # of the shapes
LARGER_FROM = 0.75  # of the training. Small pictures teach the same in less time.


def finding_people(library: Library, progress: float) -> Lesson:
    shapes = SHAPES if progress > LARGER_FROM else QUICK_SHAPES
    studio = Studio(library, dice.one_of(dict(zip(shapes, SHARES, strict=True))))
    scene, camera, past = any_scene(studio), Camera(), None
    for _ in range(dice.one_of({1: 50, 2: 27, 3: 15, 7: 8} if scene.actors else {1: 76, 2: 20, 3: 3, 7: 1})):
        if past and dice.chance(0.03):  # a scene cut
            scene = any_scene(studio)
        elif past:
            move_on(scene)
        drawn = draw(scene)
        picture = camera.shoot(drawn)
        past = past and _spoiled(past).exposed_as(picture)
        inputs = planes(picture, past)
        if dice.chance(0.1):
            inputs[..., 4:] = NEUTRAL
        reply = yield Sample({"planes": inputs}, [drawn[..., 3]])
        subject = as_bytes(chances(reply.odds[0], studio.shape))
        past = past or Background(picture.astype(np.float32), subject)
        past = past.updated(picture, subject, dice.one_of((0.1, 0.5, 1)))


def _spoiled(past: Background) -> Background:
    """The past with the mistakes that unfamiliar scenes bring: parts missed, and furniture kept."""
    colours, subject = past
    if dice.chance(0.3):
        blots = dice.noise(subject.shape, dice.rng.integers(3, 9)) - dice.between(0.5, 1.5)
        blots = cv2.convertScaleAbs(np.maximum(blots, 0), alpha=dice.ratio(500, 5000))
        subject = cv2.add(subject, blots) if dice.chance(0.55) else cv2.subtract(subject, blots)
    if dice.chance(0.15):  # light that changes in one part of the room
        colours = colours * (1 + dice.ratio(0.02, 0.2) * dice.noise(subject.shape, 4))[..., None]
    return Background(colours, subject)
