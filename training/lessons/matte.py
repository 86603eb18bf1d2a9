"""Turn a rough mask of a patch into its alpha."""

import cv2
import numpy as np

from enhstream.models.matte import inputs
from enhstream.models.network import as_bytes
from enhstream.vision.resample import positions
from training import dice
from training.data import Library
from training.lessons import Lesson, Sample
from training.scenes.edges import any_edge
from training.scenes.mistakes import patch

SIDE = 80


def matting(library: Library, progress: float) -> Lesson:
    """At times the view is reduced from a larger picture, and the answer must suit that one's pixels."""
    is_reduced = dice.chance(0.3)
    picture, alpha, is_exact = any_edge(library, SIDE * (1 + is_reduced))
    view, cover = picture, alpha
    if is_reduced:
        view, cover = (cv2.GaussianBlur(one, (3, 3), 0)[::2, ::2].copy() for one in (picture, alpha))
        picture, alpha = picture[::2, ::2], alpha[::2, ::2]
    steps = {1: 30, 2: 35, 3.2: 20, 4: 15} if is_exact else {1: 7, 2: 3}
    for _ in range(2):  # a scene takes as long to draw as to learn from
        rough = _rough(cover, view, dice.one_of(steps))
        pixels = np.concatenate([picture.transpose(2, 0, 1), rough[None]])
        yield Sample(inputs(view, rough) | {"pixels": pixels}, [alpha])
        picture, alpha, view, cover = (one.swapaxes(0, 1).copy() for one in (picture, alpha, view, cover))


def _rough(alpha: np.ndarray, view: np.ndarray, step: float) -> np.ndarray:
    """The mask as a method might find it, with working pixels that are `step` of the view's wide."""
    shape, grain = alpha.shape, step * dice.ratio(1, 3.2 if step < 3 else 2)
    coarse = cv2.resize(alpha, (round(SIDE / grain),) * 2, interpolation=cv2.INTER_AREA)
    mask, level = cv2.resize(coarse, shape), 127.5
    if dice.chance(0.55):
        bend = dice.noise(shape, dice.rng.integers(3, 14), 2) * np.float32(step**0.7 * dice.ratio(0.3, 1.3))
        mask = cv2.remap(mask, positions(*shape) + bend, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        level += dice.about(70)
    mask = (mask > level).astype(np.float32)
    if dice.chance(0.12) and len(edge := np.argwhere(cv2.blur(mask, (5, 5)) % 1 > 0.1)):
        wrong = patch(view, dice.one_of(edge), step**0.7 * dice.ratio(3, 8))
        mask = np.maximum(mask, wrong) if dice.chance(0.6) else mask * (1 - wrong)
    working = cv2.resize(as_bytes(mask), (round(SIDE / step),) * 2, interpolation=cv2.INTER_AREA)
    return cv2.resize(working, shape)
