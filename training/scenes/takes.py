"""A scene in motion, frame by frame, for a camera that may move too."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from enhstream.vision.resample import positions
from training import dice
from training.scenes.actors import Actor, Scene, Studio, anywhere, draw
from training.scenes.figures import anything
from training.scenes.places import any_place
from training.scenes.sprites import lifted


@dataclass
class Mover:
    actor: Actor
    velocity: np.ndarray  # pixels a frame, against the backdrop
    liveliness: float = 0  # how much it bends, turns and grows
    rests: bool = False


@dataclass
class Take:
    """A backdrop, whose alpha is its own subject, from a camera that may move; and what is before it."""

    backdrops: np.ndarray  # T×H×W×4. T is 1 for a still.
    keeps_subject: bool
    movers: list[Mover] = field(default_factory=list)
    pan: np.ndarray = field(default_factory=lambda: np.zeros(2))  # pixels a frame
    zoom: float = 0
    parallax: np.ndarray | None = None  # H×W×2, a frame
    ripples: np.ndarray | None = None  # H×W: how far water and leaves stir
    time: int = 0
    step: int = 1
    is_filmed_by_hand: bool = False
    recolouring: tuple[int, ...] = (0, 1, 2, 3)

    @property
    def camera_is_still(self) -> bool:
        return not (self.is_filmed_by_hand or self.pan.any())

    @property
    def subjects(self) -> list[Mover]:
        return [mover for mover in self.movers if mover.actor.is_subject]


def filmed(take: Take) -> tuple[np.ndarray, np.ndarray]:
    """The present frame as RGBA, and the mask of whatever stands out in the backdrop."""
    there_and_back = take.time % max(1, 2 * len(take.backdrops) - 2)
    backdrop = take.backdrops[min(there_and_back, 2 * len(take.backdrops) - 2 - there_and_back)]
    shape = backdrop.shape[:2]
    if take.pan.any() or take.ripples is not None:
        centre, scale = np.divide(shape[::-1], 2), np.exp(-take.zoom * take.time)
        matrix = np.column_stack([scale * np.eye(2), centre * (1 - scale) - take.pan * take.time])
        grid = cv2.transform(positions(*shape), matrix)
        if take.parallax is not None:
            grid += take.parallax * np.float32(np.clip(take.time, -12, 12))
        if take.ripples is not None:
            grid += dice.noise(shape, 30, 2) * take.ripples[..., None]
        backdrop = cv2.remap(backdrop, grid, None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
    backdrop = backdrop.copy()
    striking = backdrop[..., 3].copy()
    backdrop[..., 3] *= take.keeps_subject
    drawn = draw(Scene(backdrop, [mover.actor for mover in take.movers]))
    if take.recolouring != (0, 1, 2, 3):
        drawn = cv2.transform(drawn, np.eye(4)[list(take.recolouring)])
    return drawn, striking


def play(take: Take, frames: int = 1) -> None:
    take.time += frames * take.step
    size = np.array(take.backdrops.shape[2:0:-1])
    for mover in take.movers:
        actor, life = mover.actor, mover.liveliness * min(frames, 5) * (not mover.rests)
        actor.place = actor.place + frames * (take.pan + mover.velocity * (not mover.rests))
        if frames > 1 and mover.velocity.any():  # so that it is seldom far out of view
            actor.place = np.abs((actor.place + size) % (2 * size) - size)
        if life:
            actor.turn += dice.about(3 * life)
            actor.scale *= 1 + dice.about(0.025 * life)
            actor.sprite = bent(actor.sprite, life) if dice.chance(0.6) else actor.sprite
        speed = abs(mover.velocity[0] + take.pan[0]) * (not mover.rests)
        actor.smear = 1 + 2 * int(dice.between(0, speed / 3))
        mover.rests ^= dice.chance(0.08 if frames == 1 else 0.3)


def surprise(studio: Studio, take: Take) -> None:
    """Subjects go and come back elsewhere, and the scene may cut."""
    if len(take.backdrops) > 1:
        return
    studio = studio.sized(take.backdrops.shape[1:3])
    for mover in take.subjects:
        actor = mover.actor
        if dice.chance(0.2 if actor.is_away else 0.04):
            actor.is_away, mover.rests = not actor.is_away, False
            actor.place = np.add(actor.place, (dice.about(studio.shape[1] / 3), 0))
    if dice.chance(0.02) and not take.keeps_subject:
        take.backdrops = any_place(studio)[None]


def bent(sprite: np.ndarray, life: float) -> np.ndarray:
    rows, columns = shape = sprite.shape[:2]
    grid = dice.noise(shape, 4, 2) * np.float32(0.008 * life * max(shape))
    grid[..., 0] += np.arange(columns)
    grid[..., 1] += np.arange(rows)[:, None]
    bent = cv2.remap(sprite, grid, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    bent[0] = bent[:, 0] = bent[:, -1] = 0
    bent[-1] *= sprite[-1].any()
    return bent


def any_velocity(low: float = 0.3, high: float = 7) -> np.ndarray:
    direction = dice.rng.normal(0, (1, 0.45))
    return dice.ratio(low, high) * direction / np.linalg.norm(direction)


def any_mover(studio: Studio, size: float, is_subject: bool, sprite: np.ndarray | None = None) -> Mover:
    actor = anywhere(studio, anything(studio.library) if sprite is None else sprite, size, is_subject)
    if dice.chance(0.3):  # in the sun
        reach = size * studio.shape[0] / 2
        offset = dice.about(reach), dice.between(-0.2, 0.6) * reach
        actor.shadow = *offset, dice.between(0.3, 0.8), dice.one_of((1, 1, 3))
    return Mover(actor, any_velocity(high=4 + 8 * size), dice.one_of((0.2, 1, 2)))


def obstacle(studio: Studio, take: Take) -> Mover:
    """A pole or a bush before the camera."""
    cover = np.zeros((100, 100), np.uint8)
    if dice.chance(0.5):
        cv2.line(cover, (50, 2), (50 + int(dice.about(20)), 97), 255, int(dice.ratio(2, 12)), cv2.LINE_AA)
    else:
        cv2.circle(cover, (50, 50), 35, 255, cv2.FILLED)
        leaves = cv2.blur(cover, (21, 21)) * (1 + 0.6 * dice.noise(cover.shape, 20)) - 130
        cover = cv2.convertScaleAbs(leaves.clip(0, None), alpha=10)
    sprite = lifted(cv2.merge([cv2.resize(any_place(studio, 0)[..., :3], (100, 100)), cover]))
    actor = anywhere(
        studio, sprite, dice.ratio(0.4, 1.3) if sprite.shape[1] < 45 else dice.ratio(0.2, 0.6), False
    )
    return Mover(actor, take.pan * dice.between(0, 0.8))


def followed(studio: Studio, take: Take) -> Take:
    """The take from a camera that moves, often with its subject."""
    leads = take.subjects and dice.chance(0.7)
    take.pan = -take.subjects[0].velocity * dice.between(0.5, 1.15) if leads else any_velocity(0.2, 5)
    take.zoom = dice.about(0.01) * dice.chance(0.3)
    if dice.chance(0.6):
        take.parallax = dice.noise(studio.shape, 3)[..., None] * np.float32(take.pan * dice.between(0, 0.15))
    if dice.chance(0.25):
        take.movers.append(obstacle(studio, take))
    return take


def staged(studio: Studio, backdrop: np.ndarray, keeps_subject: bool, movers: list[Mover]) -> Take:
    take = Take(backdrop[None], keeps_subject, movers)
    if dice.chance(0.15):
        take.ripples = dice.noise(studio.shape, 3).clip(0, 1) * np.float32(dice.ratio(0.2, 1.5))
    return take
