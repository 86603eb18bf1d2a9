"""Sprites that are drawn and not photographed: frames, logos, lettering, line art and cartoons."""

import string

import cv2
import numpy as np

from training import dice
from training.data import Library
from training.scenes.sprites import SKIN, any_colour, lifted, over, painted

SHEET = (240, 240)


def inked(cover: np.ndarray) -> np.ndarray:
    light = 1 + dice.one_of((0, 0, 0.1, 0.2)) * dice.noise(SHEET, dice.rng.integers(2, 40))
    return painted(cover, any_colour() * dice.one_of((0.1, 1, 1)), light)


def figure_on(cover: np.ndarray, centre: np.ndarray, size: float, width: int) -> None:
    """An ellipse or a polygon; filled, if `width` is -1."""
    sides = dice.one_of((3, 4, 4, 4, 5, 6, 10, 60, 60, 60))
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides + dice.about(3) * dice.chance(0.3)
    radii = size * (1 - 0.5 * (sides == 10) * (np.arange(sides) % 2))
    squeeze = dice.rng.permutation([1, dice.between(0.55, 1)])
    corners = [(centre + squeeze * radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]).astype(np.int32)]
    if width < 0:
        cv2.fillPoly(cover, corners, 255, cv2.LINE_AA)
    else:
        cv2.polylines(cover, corners, True, 255, width, cv2.LINE_AA)


def outline(library: Library) -> np.ndarray:
    """A frame, a ring, a handle or a grille: a thing with openings."""
    cover = np.zeros(SHEET, np.uint8)
    figure_on(cover, np.array([120, 120]), 115, -1)
    opening = cv2.warpAffine(cover, cv2.getRotationMatrix2D((120, 120), 0, dice.between(0.45, 0.93)), SHEET)
    for _ in range(dice.one_of((0, 0, 0, 1, 3))):
        cv2.line(opening, *dice.rng.integers(240, size=(2, 2)).tolist(), 0, int(dice.between(4, 20)))
    cover = cv2.subtract(cover, opening)
    if dice.chance(0.3):
        grain = cv2.resize(dice.one_of(library.rooms)[..., :3], SHEET)
        return lifted(cv2.merge([grain, cover]))
    return trimmed(inked(cover))


def line_art() -> np.ndarray:
    cover, width = np.zeros(SHEET, np.uint8), int(dice.ratio(1.5, 6))
    figure_on(cover, dice.rng.uniform(100, 140, 2), dice.between(50, 95), width)
    for _ in range(dice.rng.integers(3, 14)):
        centre = dice.rng.uniform(50, 190, 2)
        if dice.chance(0.5):
            figure_on(cover, centre, dice.ratio(4, 45), width if dice.chance(0.75) else -1)
        else:
            bend, course = dice.rng.normal(0, 20, 2) * dice.chance(0.5), dice.rng.uniform(-45, 45, 2)
            along = np.linspace(-1, 1, 12)[:, None]
            points = (centre + along * course + along**2 * bend).clip(5, 235).astype(np.int32)
            cv2.polylines(cover, [points], False, 255, width, cv2.LINE_AA)
    return trimmed(inked(cover))


def logo() -> np.ndarray:
    emblem, words = np.zeros(SHEET, np.uint8), np.zeros(SHEET, np.uint8)
    for _ in range(dice.one_of((0, 1, 1, 2, 3))):
        figure_on(emblem, dice.rng.normal((120, 75), 10), dice.between(25, 60), dice.one_of((-1, -1, 9)))
    for line in range(dice.one_of((1, 1, 2))):
        letters = dice.one_of((string.ascii_uppercase, string.ascii_lowercase + "   "))
        text = "A" + "".join(dice.rng.choice([*letters], dice.rng.integers(2, 13)))
        font, weight = dice.one_of((0, 2, 3, 6)), dice.one_of((1, 2, 3))
        scale = min(1.6, dice.between(120, 225) / cv2.getTextSize(text, font, 1, weight)[0][0])
        left = 120 - cv2.getTextSize(text, font, scale, weight)[0][0] // 2
        cv2.putText(words, text, (left, 180 + 42 * line), font, scale, 255, weight, cv2.LINE_AA)
    return trimmed(over(inked(emblem), inked(words)))


def cartoon(creatures: float = 0.5) -> np.ndarray:
    """A creature of a few shapes, or a drawn person."""
    sprite = np.zeros((*SHEET, 4), np.uint8)
    if dice.chance(creatures):
        shapes = [(dice.rng.normal(120, 25, 2), dice.rng.uniform(20, 75, 2), any_colour()) for _ in range(4)]
        shapes = shapes[: dice.rng.integers(1, 5)]
    else:
        head, skin = dice.rng.uniform((28, 38), (42, 55)), dice.one_of(SKIN) * dice.ratio(0.8, 1.1)
        shapes = [
            ((120, 135), (14, 40), skin),
            ((120, 240), dice.rng.uniform((55, 85), (110, 115)), any_colour()),
            ((120, 80 - dice.between(2, 14)), head, any_colour() / 3),
            ((120, 80), head, skin),
            *(((x, 72), (4, 4), np.zeros(3)) for x in (106, 134)),
            ((120, 102), (10, 3), skin / 2),
        ]
    light = 1 + dice.between(0, 0.15) * dice.noise(SHEET, dice.rng.integers(3, 50))
    for centre, axes, colour in shapes:
        cover = np.zeros(SHEET, np.uint8)
        cv2.ellipse(cover, [*map(int, centre)], [*map(int, axes)], 0, 0, 360, 255, -1, cv2.LINE_AA)
        sprite = over(sprite, painted(cover, colour, light))
    return trimmed(sprite)


def blob() -> np.ndarray:
    """One plain shape, at times with another on it."""
    cover = np.zeros(SHEET, np.uint8)
    figure_on(cover, np.array([120, 120]), 110, -1)
    spot = np.zeros(SHEET, np.uint8)
    if dice.chance(0.35):
        figure_on(spot, dice.rng.normal(120, 15, 2), dice.between(15, 45), -1)
    return trimmed(over(inked(cover), inked(cv2.min(spot, cover))))


def trimmed(sprite: np.ndarray) -> np.ndarray:
    return lifted(cv2.cvtColor(sprite, cv2.COLOR_mRGBA2RGBA))
