"""A scene is a backdrop, and sprites that have their places before it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numba
import numpy as np

from training import dice
from training.data import Library
from training.hints import Who
from training.scenes.figures import ARM, FINGERTIPS

type Shape = tuple[int, int]


class Studio(NamedTuple):
    """What scenes are made from, and their height and width."""

    library: Library
    shape: Shape = (150, 200)

    def sized(self, shape: Shape) -> Studio:
        return self._replace(shape=shape)


@dataclass(eq=False)
class Actor:
    """A sprite, and where it is."""

    sprite: np.ndarray
    anchor: np.ndarray  # the sprite's point, x and y, that lies at `place`
    place: np.ndarray
    scale: float
    turn: float  # degrees
    is_subject: bool
    pace: float = 0  # how far it may go between two frames, in heights of the frame
    shadow: tuple[float, float, float, int] | None = None  # x and y offsets, depth, softness
    smear: int = 1
    is_away: bool = False
    is_far: bool = False  # behind all who are not
    is_limb: bool = False  # of whoever is nearest

    @property
    def height(self) -> float:
        return self.scale * len(self.sprite)

    @property
    def bulk(self) -> float:
        return self.scale**2 * cv2.sumElems(self.sprite)[3]

    def layer(self, shape: Shape) -> np.ndarray:
        matrix = cv2.getRotationMatrix2D(self.anchor, self.turn, self.scale)
        matrix[:, 2] += self.place - self.anchor
        layer = cv2.warpAffine(self.sprite, matrix, shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        return cv2.blur(layer, (self.smear, 1)) if self.smear > 1 else layer


@dataclass
class Scene:
    backdrop: np.ndarray  # RGBA: a photograph may bring its own people
    actors: list[Actor] = field(default_factory=list)
    unknown: tuple[Who, ...] = ()  # of whom its labels do not tell


@numba.njit(fastmath=True, cache=True)
def paste(canvas: np.ndarray, layer: np.ndarray, is_subject: bool) -> None:
    back, front = canvas.reshape(-1, 4), layer.reshape(-1, 4)
    for pixel in range(len(back)):
        cover = np.int32(front[pixel, 3])
        if cover > 0:
            for channel in range(4):
                added = front[pixel, channel] if is_subject or channel < 3 else 0
                back[pixel, channel] = min(back[pixel, channel] * (255 - cover) // 255 + added, 255)


@numba.njit(fastmath=True, cache=True)
def _claim(ranks: np.ndarray, layer: np.ndarray, is_near: bool, is_nearest: bool) -> None:
    back, front = ranks.reshape(-1, 2), layer.reshape(-1, 4)
    for pixel in range(len(back)):
        cover = np.int32(front[pixel, 3])
        if cover > 0:
            back[pixel, 0] = back[pixel, 0] * (255 - cover) // 255 + cover * is_near
            back[pixel, 1] = back[pixel, 1] * (255 - cover) // 255 + cover * is_nearest


def draw(scene: Scene) -> np.ndarray:
    """RGBA, with the subject for alpha."""
    return draw_ranked(scene)[0]


def draw_ranked(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """The same; and H×W×2, of those who are near and of the nearest. With nobody nearer, the far are near."""
    canvas, own = scene.backdrop.copy(), cv2.extractChannel(scene.backdrop, 3)
    shape, ranks = own.shape, cv2.merge([own, own])
    present = [actor for actor in scene.actors if not actor.is_away]
    people = [actor for actor in present if actor.is_subject]
    near = [actor for actor in people if not actor.is_far] or ([] if own.any() else people)
    nearest = max((one for one in near if not one.is_limb), key=lambda one: one.bulk, default=None)
    for actor in present:
        layer = actor.layer(shape)
        if actor.is_far and own.any():
            layer = cv2.multiply(layer, cv2.merge([~own] * 4), scale=1 / 255)
        if actor.shadow:
            x, y, depth, softness = actor.shadow
            shift = np.array([[1, 0, x], [0, 1, y]]).round()  # between pixels, blur would give it away
            cast = cv2.warpAffine(layer[..., 3], shift, shape[::-1])
            light = 255 - cv2.convertScaleAbs(cv2.stackBlur(cast, (softness, softness)), alpha=depth)
            canvas = cv2.multiply(
                canvas, cv2.merge([light, light, light, np.full_like(light, 255)]), scale=1 / 255
            )
        paste(canvas, layer, actor.is_subject)
        _claim(ranks, layer, actor in near, actor.is_limb or actor is nearest)
    return canvas, ranks


def move_on(scene: Scene) -> None:
    """Let some time pass: a frame, or some seconds."""
    rows, columns = shape = scene.backdrop.shape[:2]
    time = dice.one_of((0, 0.05, 0.15, 0.4, 1))
    if scene.backdrop[..., 3].any() and time:  # the people in a photograph sway
        near = cv2.blur(scene.backdrop[..., 3], (15, 15)).clip(0, 128) * np.float32(time * rows / 5000)
        grid = np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))).astype(np.float32)
        grid += dice.noise(shape, 3, 2) * near[..., None]
        scene.backdrop = cv2.remap(scene.backdrop, grid, None, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT)
    if dice.chance(0.15):  # the camera moves
        shift = dice.rng.uniform(-1, 1, 2) * dice.ratio(0.003, 0.06) * rows
        matrix = np.column_stack([np.eye(2), shift])
        scene.backdrop = cv2.warpAffine(
            scene.backdrop, matrix, shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
        )
    for actor in scene.actors:
        if actor.pace and dice.chance(0.7):
            step = time * actor.pace * rows
            actor.place = np.add(actor.place, (dice.about(step), dice.about(step / 4)))
            actor.turn += dice.about(60 * time * actor.pace)
            actor.smear = 1 + 2 * int(dice.between(0, step / 10) * dice.chance(0.5))
        if actor.pace and dice.chance(0.5 if actor.is_away else 0.06):
            actor.is_away = not actor.is_away


def placed(
    studio: Studio,
    sprite: np.ndarray,
    anchor: tuple[float, float],
    place: tuple[float, float],
    height: float,
    is_subject: bool = True,
) -> Actor:
    """`anchor` is in parts of the sprite; `place` and `height` are in parts of the frame."""
    rows, columns = studio.shape
    scale = height * rows / len(sprite)
    if scale < 0.8:  # a warp would alias
        size = max(3, round(sprite.shape[1] * scale)), max(3, round(len(sprite) * scale))
        sprite, scale = cv2.resize(cv2.blur(sprite, (2, 2)) if scale < 0.55 else sprite, size), 1
        sprite[0] = sprite[:, 0] = sprite[:, -1] = 0
    sprite = cv2.flip(sprite, 1) if dice.chance(0.5) else sprite
    actor = Actor(
        sprite,
        np.multiply(anchor, sprite.shape[1::-1]),
        np.multiply(place, (columns, rows)),
        scale,
        dice.about(8),
        is_subject,
    )
    if dice.chance(0.35):
        reach = 0.1 * rows
        actor.shadow = (
            dice.about(reach),
            dice.about(reach / 2),
            dice.between(0.1, 0.55),
            3 + 2 * int(dice.ratio(0.005, 0.07) * rows),
        )
    return actor


def whole(
    studio: Studio, sprite: np.ndarray, place: tuple[float, float], height: float, is_subject: bool = True
) -> Actor:
    actor = placed(studio, sprite, (0.5, 0.5), place, height, is_subject)
    actor.sprite[-1] = 0
    return actor


def anywhere(studio: Studio, sprite: np.ndarray, size: float, is_subject: bool) -> Actor:
    place = dice.between(0.03, 0.97), dice.between(0.05, 0.95)
    return whole(studio, sprite, place, size * len(sprite) / max(sprite.shape), is_subject)


def reaching(studio: Studio, arm: np.ndarray, low: float, high: float, wildness: float = 0.1) -> Actor:
    length = dice.ratio(low, high) * min(1, 1.2 * studio.shape[1] / studio.shape[0])
    tip = dice.between(0.12, 0.88), np.clip(1 - length * dice.between(0.55, 1), 0.03, 0.75)
    actor = placed(studio, arm, (0.5, FINGERTIPS / ARM[0]), tip, length * 1.2)
    actor.turn, actor.pace, actor.is_limb = dice.about(180 if dice.chance(wildness) else 35), 0.35, True
    return actor
