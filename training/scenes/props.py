"""Sprites of what a caller holds up, wears and sits on, and of what hangs on the wall."""

import string

import cv2
import numpy as np

from training import dice
from training.data import Library
from training.scenes.drawings import logo
from training.scenes.figures import ARM, FINGERTIPS, any_arm
from training.scenes.sprites import any_colour, any_thing, lifted, over, painted, relit

_LETTERS = [*string.ascii_lowercase, *" " * 6, *string.digits, *"AEST.:"]


def solid(picture: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(np.ascontiguousarray(picture[..., :3]), cv2.COLOR_RGB2RGBA)


def shaded(picture: np.ndarray, depth: float = 0.1) -> np.ndarray:
    light = 1 + depth * dice.rng.random() * dice.noise(picture.shape, 3)
    return cv2.multiply(picture, cv2.merge([light, light, light, np.ones_like(light)]), dtype=cv2.CV_8U)


def skewed(picture: np.ndarray, reach: float) -> np.ndarray:
    """As a sprite, seen from one side."""
    size = np.float32(picture.shape[1::-1])
    corners = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)])
    moved = np.abs(corners - dice.rng.uniform(0, reach, (4, 2))) * size
    matrix = cv2.getPerspectiveTransform(corners * size, moved.astype(np.float32))
    seen = cv2.warpPerspective(picture, matrix, picture.shape[1::-1])
    return cv2.copyMakeBorder(seen, 2, 2, 2, 2, cv2.BORDER_CONSTANT)


def page(library: Library) -> np.ndarray:
    """A sheet of paper or a book's cover, with any of writing, a picture and a logo."""
    rows, columns = dice.one_of({(150, 108): 5, (108, 150): 2, (150, 75): 1, (130, 130): 1})
    is_paper = dice.chance(0.6)
    colour = dice.between(170, 255) - dice.rng.uniform(0, 18, 3) if is_paper else any_colour()
    sheet = np.full((rows, columns, 4), (*colour, 255), np.uint8)
    if dice.chance(0.2 if is_paper else 0.6):
        left, top, right, bottom = (
            dice.rng.uniform((0, 0, 0.6, 0.6), (0.3, 0.4, 1, 1)) if dice.chance(0.6) else (0, 0, 1, 1)
        )
        window = sheet[int(top * rows) : int(bottom * rows), int(left * columns) : int(right * columns)]
        window[..., :3] = cv2.resize(dice.one_of(library.salient), window.shape[1::-1])[..., :3]
    elif dice.chance(0.2):
        sheet = over(sheet, cv2.resize(logo(), (columns, rows), interpolation=cv2.INTER_AREA))
    size, ink = dice.ratio(0.2, 0.7), (*any_colour() * (0.3 if is_paper else 1), 255)
    for line in range(dice.one_of((0, 1, 3, 5, 8, 16))):
        words = "".join(dice.rng.choice(_LETTERS, 2 + int(dice.between(0.4, 1) * columns / 20 / size)))
        place = 8, int(10 + (line + 1) * 40 * size)
        cv2.putText(sheet, words, place, cv2.FONT_HERSHEY_SIMPLEX, size, ink, 1, cv2.LINE_AA)
    sheet[..., 3] = 255
    return shaded(sheet)


def mug(library: Library) -> np.ndarray:
    cover, half, top = np.zeros((110, 130), np.uint8), int(dice.between(24, 38)), int(dice.between(12, 35))
    foot = int(half * dice.between(0.7, 1))
    corners = np.array([(50 - half, top), (50 + half, top), (50 + foot, 96), (50 - foot, 96)])
    cv2.fillConvexPoly(cover, corners, 255, cv2.LINE_AA)
    for centre, radius in (((50, top), half), ((50, 96), foot)):
        cv2.ellipse(cover, centre, (radius, 8), 0, 0, 360, 255, cv2.FILLED, cv2.LINE_AA)
    if dice.chance(0.7):
        cv2.ellipse(cover, (50 + half, 60), (22, 22), 0, -90, 90, 255, 8, cv2.LINE_AA)
    light = 1 - dice.between(0, 0.4) * np.square((np.arange(130) - dice.between(35, 65)) / 50).clip(max=1)
    sprite = painted(cover, any_colour() if dice.chance(0.6) else np.full(3, 235), light)
    cv2.ellipse(sprite, (50, top), (half - 3, 6), 0, 0, 360, (*any_colour() / 2, 255), cv2.FILLED)
    if dice.chance(0.4):
        sprite[48:80, 35:65] = cv2.resize(page(library), (30, 32), interpolation=cv2.INTER_AREA)
    return cv2.flip(sprite, 1) if dice.chance(0.5) else sprite


def held_up(library: Library) -> tuple[np.ndarray, tuple[float, float], float]:
    """A thing in one hand or two; its middle, in parts of the sprite; and its size, as a share of that."""
    thing, size = dice.one_of(
        {
            lambda: (skewed(page(library), dice.one_of((0, 0.04, 0.15))), dice.ratio(90, 290)): 60,
            lambda: (mug(library), dice.ratio(80, 140)): 15,
            lambda: (any_thing(library), dice.ratio(70, 200)): 25,
        }
    )()
    rows, columns, scale = 480, 520, size / max(thing.shape)
    half, tip = scale * np.array(thing.shape[1::-1]) / 2, rows - ARM[0] + FINGERTIPS
    grips = [dice.about(0.9) * half[0]] if size < 180 or dice.chance(0.7) else [-half[0], half[0]]
    depth = dice.between(25, 80) if len(grips) == 1 else half[1] * dice.between(0.4, 1.1)
    middle, own = np.array([columns / 2, tip + depth - half[1]]), np.array(thing.shape[1::-1]) / 2
    matrix = cv2.getRotationMatrix2D(own, dice.about(10), scale)
    matrix[:, 2] += middle - own
    sprite, arm = cv2.warpAffine(thing, matrix, (columns, rows)), any_arm(library)
    is_behind = dice.chance(0.35)
    for grip in grips:
        arm = cv2.flip(arm, 1)
        window = sprite[-ARM[0] :, int(middle[0] + grip) - ARM[1] // 2 :][:, : ARM[1]]
        window[:] = over(arm, window) if is_behind else over(window, arm)
    sprite[0] = sprite[:, 0] = sprite[:, -1] = 0
    return sprite, (0.5, middle[1] / rows), size / rows


def framed_face(library: Library) -> np.ndarray:
    """A photograph, a poster or a screen. Most show somebody."""
    picture = dice.one_of(
        {
            lambda: solid(dice.one_of(library.portraits)[::2, ::2]): 65,
            lambda: solid(dice.one_of(library.bodies)[::2, ::2]): 5,
            lambda: solid(dice.one_of(library.salient)): 12,
            lambda: page(library): 18,
        }
    )()
    if dice.chance(0.25):  # a wide screen
        beside = [len(picture) // 3] * 2
        if dice.chance(0.5):
            other = cv2.resize(solid(dice.one_of(library.portraits)), picture.shape[1::-1])
            picture = np.hstack([picture, other])
        else:
            picture = cv2.copyMakeBorder(picture, 0, 0, *beside, cv2.BORDER_REPLICATE)
    for _ in range(dice.one_of({0: 22, 1: 58, 2: 20})):
        colour = any_colour() * dice.one_of((0.1, 1)) if dice.chance(0.8) else (240,) * 3
        width = int(dice.ratio(2, 14))
        picture = cv2.copyMakeBorder(picture, *[width] * 4, cv2.BORDER_CONSTANT, value=(*colour, 255))
    return relit(skewed(picture, dice.one_of((0, 0, 0.03, 0.12))), 0.6, 1.15)


def _rounded(cover: np.ndarray, half: float, top: float, bottom: float, corner: float) -> None:
    corner, middle = int(min(corner, half - 1)), cover.shape[1] // 2
    corners = (middle - int(half) + corner, int(top) + corner), (middle + int(half) - corner, int(bottom))
    cv2.rectangle(cover, *corners, 255, cv2.FILLED)
    cv2.rectangle(cover, *corners, 255, 2 * corner + 1, cv2.LINE_AA)


def high_chair(library: Library) -> np.ndarray:
    """The back of an office or gaming chair, or an armchair: with a headrest, a trim, seams or cloth."""
    cover, half = np.zeros((150, 140), np.uint8), dice.between(42, 66)
    shoulder = dice.one_of((4, dice.between(25, 60), dice.between(25, 60)))
    _rounded(cover, half, shoulder, 300, dice.between(5, 35))
    if shoulder > 4:
        foot = shoulder * dice.one_of((2, 2, 0.4))
        _rounded(cover, half * dice.between(0.45, 0.8), 4, foot, dice.between(4, 14))
        _rounded(cover, 6, 10, 100, 1)
    light = 0.85 + 0.25 * dice.noise(cover.shape, 3) * dice.rng.random()
    light = light + dice.one_of((0, 0.05, 0.15)) * dice.noise(cover.shape, dice.rng.integers(10, 70))
    light = light - dice.one_of((0, 0, 0.4)) * (np.arange(150)[:, None] % int(dice.between(8, 35)) < 2)
    sprite = painted(
        cover, any_colour() * 0.6 if dice.chance(0.45) else np.full(3, dice.ratio(12, 70)), light
    )
    if dice.chance(0.15):
        cloth = cv2.resize(dice.one_of(library.rooms)[-70:, 60:130, :3], (140, 150))
        sprite = cv2.cvtColor(cv2.merge([cloth, cover]), cv2.COLOR_RGBA2mRGBA)
    for _ in range(dice.one_of({0: 45, 1: 40, 2: 15})):
        outer = cv2.erode(cover, None, iterations=dice.rng.integers(0, 12))
        trim = cv2.subtract(outer, cv2.erode(outer, None, iterations=dice.rng.integers(1, 8)))
        sprite = over(sprite, painted(trim, any_colour(), light))
    return sprite


def badge(library: Library) -> np.ndarray:
    """A card, or a print on a shirt."""
    return lifted(page(library)) if dice.chance(0.7) else dice.one_of((logo, lambda: any_thing(library)))()
