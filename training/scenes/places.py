"""Backdrops, as RGBA: views of photographs, rooms and walls."""

import cv2
import numpy as np

from training import dice
from training.scenes.actors import Scene, Studio, anywhere, paste
from training.scenes.drawings import blob
from training.scenes.sprites import any_colour, any_thing, lifted
from training.teachers import salient_of


def view(studio: Studio, picture: np.ndarray, low: float, high: float, tilt: float = 14) -> np.ndarray:
    """A part of a picture, magnified by `low` to `high` from the size at which it fills the frame."""
    size, frame = np.array(picture.shape[1::-1]), np.array(studio.shape[::-1])
    scale = (frame / size).max() * dice.ratio(low, high) * dice.ratio(0.9, 1.11) ** np.array([0.5, -0.5])
    if picture[..., 3].any():  # no head is to hang from the top edge, as a reflection
        top = picture[..., 3].any(axis=1).argmax()
        scale *= max(1, frame[1] / (size[1] + top) / scale[1])
    slack = size - frame / scale
    centre = size / 2 + np.abs(slack) / 2 * (dice.about(1), dice.about(1))
    if slack[1] < 0:  # bodies leave by the bottom edge, not into their own reflection
        centre[1] = size[1] / 2 + slack[1] / 2
    elif picture[..., 3].any() and dice.chance(0.7):  # heads are usually in view
        centre[1] = np.clip(
            top + dice.between(0.25, 0.55) * frame[1] / scale[1],
            *size[1] / 2 + slack[1] * np.array([-0.5, 0.5]),
        )
    turn = np.radians(dice.about(tilt)) * dice.chance(0.5)
    linear = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) * scale
    linear[0] *= dice.one_of((-1, 1))
    matrix = np.column_stack([linear, frame / 2 - linear @ centre])
    if scale.min() < 0.62:
        picture = cv2.blur(picture, (3, 3)) if scale.min() < 0.4 else cv2.GaussianBlur(picture, (3, 3), 0.6)
    return cv2.warpAffine(picture, matrix, studio.shape[::-1], borderMode=cv2.BORDER_REFLECT)


def inset(studio: Studio, picture: np.ndarray) -> np.ndarray:
    """A tall picture across part of a wide frame, with some place on either side."""
    canvas, (rows, columns) = any_place(studio), studio.shape
    width = min(columns, int(rows * picture.shape[1] / picture.shape[0] * dice.between(1, 1.3)))
    left = dice.rng.integers(columns - width + 1)
    canvas[:, left : left + width] = view(studio.sized((rows, width)), picture, 1, 1.1)
    return canvas


def any_place(studio: Studio, walls: float = 15) -> np.ndarray:
    kind = dice.one_of({"room": 60, "thing": 25, "wall": walls})
    if kind == "wall":
        return any_wall(studio)
    if kind == "room":
        canvas = view(studio, dice.one_of(studio.library.rooms), 1, 2.2, 8)
    else:
        canvas = view(studio, salient_of(studio.library, "nobody"), 0.8, 1.4)
    canvas[..., 3] = 0
    return cv2.GaussianBlur(canvas, (0, 0), dice.between(0.6, 2)) if dice.chance(0.15) else canvas


def any_wall(studio: Studio) -> np.ndarray:
    colour = 255 * dice.rng.random(3)
    colour += (dice.between(70, 240) - colour) * dice.one_of((0, 0.5, 0.9))
    light = 1 + dice.between(0, 0.15) * dice.noise(studio.shape, 2)
    light += dice.between(0, 0.05) * dice.noise(studio.shape, 9)
    return cv2.convertScaleAbs(cv2.merge([light * float(level) for level in (*colour, 0)]))


def grainy_wall(studio: Studio) -> np.ndarray:
    wall = any_wall(studio)
    grain = dice.between(0, 12) * dice.noise(studio.shape, dice.rng.integers(15, 90))[..., None]
    return cv2.convertScaleAbs(wall + grain * (1, 1, 1, 0))


def cluttered_wall(studio: Studio) -> np.ndarray:
    wall = any_wall(studio)
    paste(
        wall,
        anywhere(
            studio, any_thing(studio.library) if dice.chance(0.5) else blob(), dice.ratio(0.2, 0.6), True
        ).layer(studio.shape),
        True,
    )
    return wall


def furnished(studio: Studio, walls: float = 15) -> Scene:
    """A place with cutouts in it, so that being pasted is no sign of being a person."""
    scene = Scene(any_place(studio, walls))
    for _ in range(dice.one_of((0, 0, 0, 1, 2, 4, 7))):
        thing = anywhere(studio, any_thing(studio.library), dice.ratio(0.1, 0.45), is_subject=False)
        if dice.chance(0.1):
            thing.pace = 0.2
            scene.actors.append(thing)
        else:
            paste(scene.backdrop, thing.layer(studio.shape), False)
    if dice.chance(0.05):  # a photograph on the wall
        photograph = dice.one_of(studio.library.portraits)[::3, ::3].copy()
        photograph[..., 3] = 255
        framed = cv2.copyMakeBorder(photograph, *[9] * 4, cv2.BORDER_CONSTANT, value=(*any_colour(), 255))
        paste(
            scene.backdrop,
            anywhere(studio, lifted(framed), dice.ratio(0.08, 0.22), False).layer(studio.shape),
            False,
        )
    return scene
