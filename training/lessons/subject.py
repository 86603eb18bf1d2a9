"""Find the subject: what stands out in a still, what was clicked, or what moves in a video."""

import cv2
import numpy as np

from enhstream.models.network import as_bytes
from enhstream.models.subject import Keys, Query
from enhstream.track.unaided import Unaided
from enhstream.vision.change import brightening
from enhstream.vision.history import History, Rates
from enhstream.vision.motion import Movement, movement
from enhstream.vision.resample import fitted, resized
from training import dice
from training.data import Library
from training.lessons import Lesson
from training.lessons.clicks import choice
from training.lessons.looking import ask, close
from training.scenes import calls, footage, things
from training.scenes.actors import Studio, draw
from training.scenes.camera import Camera
from training.scenes.mistakes import spoiled
from training.scenes.places import any_wall, view
from training.scenes.takes import Take, filmed, play, surprise


def finding_the_subject(library: Library, progress: float) -> Lesson:
    kinds = {
        _still: 130,
        choice: 205,
        lambda studio: _video(studio, footage.unaided(studio), moving_only=False): 135,
        lambda studio: _video(studio, footage.moving_hands(studio), moving_only=True): 45,
    }
    return dice.one_of(kinds)(Studio(library))


def _still(studio: Studio) -> Lesson:
    """A first look, and at times a closer one."""
    people = calls.call, calls.call, calls.seated, calls.group, calls.arms_alone
    kinds = {
        things.any_photograph: 78,
        things.on_plain_backdrop: 7,
        lambda studio: draw(dice.one_of(people)(studio)): 9,
        lambda studio: draw(calls.portrait(studio)): 2,
        lambda studio: view(studio, dice.one_of(studio.library.rooms), 1, 1.8, 6): 3,
        any_wall: 1,
        things.in_the_sun: 2.5,
    }
    shape = dice.one_of(dict(zip(footage.SHAPES, (30, 40, 15, 15), strict=True)))
    scene = dice.one_of(kinds)(studio.sized(shape))
    image = Camera(dice.chance(0.75)).shoot(scene) if dice.chance(0.8) else scene[..., :3].copy()
    query = Query(image, np.zeros(fitted(image.shape, things.WORKING), np.float32), brightening(image))
    chance, _ = yield from ask(query, query.whole, scene[..., 3])
    if dice.chance(0.25):
        rough = spoiled(chance, resized(image, chance.shape)) if dice.chance(0.4) else chance
        query = query._replace(rough=rough)
        yield from ask(query, close(query), scene[..., 3])


def _video(studio: Studio, take: Take, moving_only: bool) -> Lesson:
    """It goes through the product's own flow and background model."""
    camera = Camera(is_good=dice.chance(0.7))
    state = _under_way(take, camera, moving_only)
    for _ in range(dice.one_of({2: 25, 4: 35, 6: 25, 9: 15})):
        surprise(studio, take)
        play(take)
        drawn, _ = filmed(take)
        image = camera.shoot(drawn)
        if dice.chance(0.015):  # a flash
            image = cv2.convertScaleAbs(image, alpha=dice.ratio(1, 4), beta=dice.between(0, 130))
        small = resized(image, state.picture.shape)
        rates = Rates(dice.ratio(0.03, 0.3), dice.ratio(0.15, 0.4), dice.ratio(0.1, 0.5))
        moved = movement(small, state.picture)
        state, query = state.shown(image, small, moved, rates, moving_only)
        window = close(query) if dice.chance(0.4) else query.whole
        mask, keys = yield from ask(query, window, drawn[..., 3])
        mask = spoiled(mask, small) if dice.chance(0.12) else mask
        state = state.updated(small, mask, Keys.of(keys, mask[window]), moved, rates)


def _under_way(take: Take, camera: Camera, moving_only: bool) -> Unaided:
    """The state once it has seen some of the take, and made the usual mistakes."""
    shape, unit = fitted(take.backdrops.shape[1:], things.WORKING), np.float32(1 / 255)

    def shot() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        drawn, striking = filmed(take)
        return tuple(resized(one, shape) for one in (camera.shoot(drawn), drawn[..., 3].copy(), striking))

    small, truth, striking = shot()
    is_missed = dice.chance(0.12) and not (take.keeps_subject and len(take.backdrops) == 1)
    history = History.begun(small, known := truth * (not is_missed))
    for _ in range(dice.one_of({0: 35, 1: 45, 2: 20}) * take.camera_is_still):  # time passes unseen
        play(take, dice.rng.integers(4, 40))
        small, truth, striking = shot()
        history = history._replace(background=history.background.exposed_as(small))
        history = history.updated(small, known := truth, Movement.none(shape), Rates(dice.between(0.3, 1)))
        history = history._replace(seen=history.seen * np.float32(dice.ratio(1, 10)))

    mask = spoiled(known * unit, small) if dice.chance(0.7) else known * unit
    if (truth.any() or not take.camera_is_still) and dice.chance(0.55):
        # The first look took the wrong thing, which was then never seen as background.
        mask = np.maximum(mask * dice.chance(0.8), striking * unit)
        history = history._replace(seen=history.seen * (striking < 128))
    for mover in take.subjects:
        if mover.actor.shadow and dice.chance(0.4):  # or it took a shadow too
            x, y = np.multiply(mover.actor.shadow[:2], shape[0] / take.backdrops.shape[1])
            mask = np.maximum(mask, cv2.warpAffine(mask, np.array([[1, 0, x], [0, 1, y]]), shape[::-1]))
    if dice.chance(0.45 if moving_only else 0.05):
        # Nothing has been found yet, so the subject is part of the background.
        mask, history = mask * 0, History.begun(small, truth * 0)
    return Unaided(small, history._replace(background=history.background._replace(subject=as_bytes(mask))))
