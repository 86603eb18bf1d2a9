"""Things and furniture to put before a background.

A sprite is RGBA with its colours multiplied by alpha. Its last row continues downwards for ever, so an
arm or a torso that is cut there reaches the frame's edge wherever it is put.
"""

import cv2
import numpy as np

from training import dice
from training.data import Library
from training.scenes.crowds import colour
from training.teachers import salient_of

SKIN = np.array([(235, 191, 166), (204, 148, 117), (153, 107, 82), (102, 69, 51), (70, 46, 36)], np.float32)


def lifted(picture: np.ndarray) -> np.ndarray:
    """The marked part of a picture, inside a clear margin."""
    x, y, width, height = cv2.boundingRect((picture[..., 3] > 127).view(np.uint8))
    piece = cv2.cvtColor(picture[y : y + max(height, 1), x : x + max(width, 1)], cv2.COLOR_RGBA2mRGBA)
    return cv2.copyMakeBorder(piece, 2, 2, 2, 2, cv2.BORDER_CONSTANT, value=(0, 0, 0, 0))


def over(sprite: np.ndarray, front: np.ndarray) -> np.ndarray:
    clear = cv2.merge([255 - front[..., 3]] * 4)
    return cv2.add(cv2.multiply(sprite, clear, scale=1 / 255), front)


def painted(cover: np.ndarray, colour: np.ndarray, light: np.ndarray | float = 1) -> np.ndarray:
    shade = (cover * light * np.float32(1 / 255)).astype(np.float32)
    rgb = cv2.convertScaleAbs(cv2.merge([np.maximum(shade, 0) * float(level) for level in colour]))
    return cv2.merge([cv2.min(rgb, cv2.merge([cover] * 3)), cover])


def any_colour() -> np.ndarray:
    return np.array(colour(), float)


def relit(sprite: np.ndarray, low: float = 0.6, high: float = 1.2) -> np.ndarray:
    gains = dice.ratio(low, high) * dice.rng.uniform(0.93, 1.07, 3)
    return cv2.multiply(sprite, (*gains, 1))


def any_thing(library: Library) -> np.ndarray:
    if dice.chance(0.8):
        return lifted(salient_of(library, "nobody"))
    card = salient_of(library, "nobody")[: dice.rng.integers(40, 120), :70].copy()
    card[..., 3] = 255  # a book, a telephone or a sheet of paper
    card[..., :3] = cv2.addWeighted(card, plain := dice.rng.random(), card, 0, 0)[..., :3]
    return lifted(cv2.add(card, (*(1 - plain) * any_colour(), 0)))


def chair() -> np.ndarray:
    """The back of an office chair, which is not part of its sitter."""
    cover, corner = np.zeros((100, 80), np.uint8), int(dice.between(5, 28))
    cv2.rectangle(cover, (4 + corner, 4 + corner), (75 - corner, 200), 255, cv2.FILLED)
    cv2.rectangle(cover, (4 + corner, 4 + corner), (75 - corner, 200), 255, 2 * corner, cv2.LINE_AA)
    light = 0.6 + 0.4 * dice.noise(cover.shape, 3) * dice.rng.random() + 0.15 * dice.noise(cover.shape, 25)
    return painted(cover, any_colour() * dice.one_of((0.25, 0.5, 1)), light)


def cushion(library: Library) -> np.ndarray:
    """A soft shape, covered with a piece of some room."""
    rows, columns = dice.rng.integers(40, 90, 2)
    y, x = np.ogrid[-1.1 : 1.1 : rows * 1j, -1.1 : 1.1 : columns * 1j]
    power = dice.ratio(2.5, 8)
    bulge = 1 - np.abs(x) ** power - np.abs(y) ** power + 0.1 * dice.noise((rows, columns), 4)
    cover = cv2.convertScaleAbs(bulge.clip(0, None), alpha=1500)
    room = dice.one_of(library.rooms)
    top, left = dice.rng.integers(np.array(room.shape[:2]) - 40)
    cloth = cv2.resize(room[top : top + 40, left : left + 40, :3], (columns, rows))
    light = 0.65 + 0.35 * bulge.clip(0, 1) + 0.08 * dice.noise((rows, columns), 7)
    plain = painted(cover, any_colour(), light)
    return cv2.addWeighted(
        plain,
        share := dice.rng.random(),
        cv2.cvtColor(cv2.merge([cloth, cover]), cv2.COLOR_RGBA2mRGBA),
        1 - share,
        0,
    )
