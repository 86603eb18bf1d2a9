"""Each picture asks two questions: what stands out, and who is there."""

import cv2
import numpy as np

from enhstream.models.network import QUICK_SHAPES, SHAPES
from enhstream.vision.change import brightening
from enhstream.vision.resample import fitted
from training import dice
from training.data import Library
from training.lessons import Lesson, Sample
from training.scenes.actors import Studio, draw
from training.scenes.calls import any_scene
from training.scenes.camera import Camera
from training.scenes.places import any_wall, view
from training.scenes.things import in_the_sun, on_plain_backdrop
from training.teachers import kind_of

SHARES = 28, 32, 14, 20, 6  # of the shapes
LARGER_FROM = 0.68  # of the training

type Labelled = tuple[np.ndarray, np.ndarray | None, np.ndarray | None]
"""A picture and its two answers, either of which may be unknown."""


def looking_once(library: Library, progress: float) -> Lesson:
    shapes = SHAPES if progress > LARGER_FROM and dice.chance(0.6) else QUICK_SHAPES
    studio = Studio(library, dice.one_of(dict(zip(shapes, SHARES, strict=True))))
    picture, *answers = dice.one_of({_salient: 47, _of_a_camera: 43, _empty: 3, _staged: 7})(studio)
    yield Sample({"picture": cv2.convertScaleAbs(picture, alpha=brightening(picture))}, answers)


def _salient(studio: Studio) -> Labelled:
    """Of about the studio's proportions, if one such is soon found."""
    shelf, (rows, columns) = studio.library.evenly_salient, studio.shape
    for index in dice.rng.integers(len(shelf), size=50):
        picture = shelf[index]
        if abs(np.log(len(picture) * columns / picture.shape[1] / rows)) <= 0.35:
            break
    scene = view(studio.sized(fitted(picture.shape, max(rows, columns))), picture, 0.95, 1.25)
    scene = cv2.resize(scene, (columns, rows))
    mask = scene[..., 3]
    return _shot(scene), mask, {"people": mask, "nobody": 0 * mask, "mixed": None}[kind_of(shelf, index)]


def _of_a_camera(studio: Studio) -> Labelled:
    scene = draw(any_scene(studio))
    return Camera().shoot(scene), scene[..., 3] if scene[..., 3].any() else None, scene[..., 3]


def _empty(studio: Studio) -> Labelled:
    is_room = dice.chance(0.7)
    scene = view(studio, dice.one_of(studio.library.rooms), 1, 1.8, 6) if is_room else any_wall(studio)
    return _shot(scene), scene[..., 3], scene[..., 3]


def _staged(studio: Studio) -> Labelled:
    scene = cv2.resize(dice.one_of({on_plain_backdrop: 3, in_the_sun: 1})(studio), studio.shape[::-1])
    return _shot(scene), scene[..., 3], None


def _shot(scene: np.ndarray) -> np.ndarray:
    return Camera(dice.chance(0.8)).shoot(scene) if dice.chance(0.7) else scene[..., :3].copy()
