"""Find who is near in a short clip, each frame from the network's own last answer, mistakes and all."""

from collections.abc import Iterator

import cv2
import numpy as np

from enhstream.models.network import SHAPES
from enhstream.vision.background import NEUTRAL, Background
from training import dice
from training.data import Library
from training.hints import CALL_SHAPES, Who, inputs, remembered
from training.lessons import Lesson, Sample
from training.scenes.actors import Scene, Studio, draw_ranked, move_on
from training.scenes.camera import Camera
from training.scenes.company import any_call

SHARES = dict(zip((*CALL_SHAPES, *SHAPES), (34, 23, 11, 11, 3, 2, 3, 4, 3, 5, 1), strict=True))


def finding_callers(library: Library, progress: float) -> Lesson:
    past = None
    for picture, truths, scene in _frames(library, dice.one_of(SHARES)):
        shown, past = inputs(picture, past and _spoiled(past))
        if dice.chance(0.1):
            shown["hints"][..., 1:] = NEUTRAL
        # An answer that only repeats the first is seldom asked for.
        is_own = [who == Who.NEAR or (truths[who] != truths[Who.NEAR]).any() for who in Who]
        asked = [who not in scene.unknown and (is_own[who] or dice.chance(0.4)) for who in Who]
        reply = yield Sample(
            shown, [truth if is_asked else None for truth, is_asked in zip(truths, asked, strict=True)]
        )
        odds = reply.odds.copy()
        if is_own[Who.NEAREST] and dice.chance(0.7):  # of two who are as near, the last choice stands
            nearest = cv2.resize(truths[Who.NEAREST], odds.shape[:0:-1]) > 127
            odds[Who.NEAREST] = np.where(nearest, odds[Who.NEAR], -9)
        past = remembered(past, picture, odds, dice.one_of((0.1, 0.5, 1)))


def _frames(library: Library, shape: tuple[int, int]) -> Iterator[tuple[np.ndarray, list[np.ndarray], Scene]]:
    """Each picture, with a mask for each `Who`. The camera may lie on its side, or add black bars."""
    turns = dice.one_of({0: 93, 1: 3, 2: 1, 3: 3})
    bars = dice.rng.permutation([dice.between(0.03, 0.25), 0]) * dice.chance(0.04)
    bars = (bars * shape).astype(int)
    inner = tuple((shape - 2 * bars).tolist())
    studio = Studio(library, inner[::-1] if turns % 2 else inner)
    scene, camera, black = any_call(studio), Camera(), dice.one_of((0, 0, 16))
    for number in range(dice.one_of({1: 30, 2: 28, 3: 22, 7: 20} if scene.actors else {1: 55, 2: 35, 4: 10})):
        if number and dice.chance(0.05):  # a cut to another scene
            scene = any_call(studio)
        elif number:
            move_on(scene)
            if dice.chance(0.05):  # or a jump in this one
                for actor in (actor for actor in scene.actors if actor.is_subject and not actor.is_limb):
                    actor.place = np.add(actor.place, (dice.about(0.25) * studio.shape[1], 0))
        drawn, ranks = draw_ranked(scene)
        picture, masks = camera.shoot(drawn), cv2.merge([ranks, drawn[..., 3]])
        picture, masks = (np.ascontiguousarray(np.rot90(one, turns)) for one in (picture, masks))
        yield _barred(picture, bars, black), [*cv2.split(_barred(masks, bars, 0))], scene


def _barred(picture: np.ndarray, bars: np.ndarray, level: int) -> np.ndarray:
    return cv2.copyMakeBorder(picture, *np.repeat(bars, 2), cv2.BORDER_CONSTANT, value=(level,) * 3)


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
