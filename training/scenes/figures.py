"""Sprites of people and arms, with what they wear and hold."""

from functools import cache

import cv2
import numpy as np

from training import dice
from training.data import Library, Shelf
from training.scenes.drawings import blob, cartoon
from training.scenes.sprites import SKIN, any_colour, any_thing, lifted, over, painted, relit
from training.teachers import salient_of

ARM = (256, 224)  # rows and columns of an arm's sprite
FINGERTIPS = 56  # the row, which leaves room above for what is held


@cache
def _upright_arm(hands: Shelf, index: int) -> np.ndarray:
    """A photographed hand and forearm, fingers up. In the photographs they point up or to the right."""
    picture = hands[index]
    _, parts, sizes, _ = cv2.connectedComponentsWithStats((picture[..., 3] > 127).view(np.uint8))
    arm = parts == 1 + sizes[1:, cv2.CC_STAT_AREA].argmax()
    points = np.argwhere(arm)[:, ::-1].astype(float)
    middle = points.mean(0)
    axis = np.linalg.svd(points[::7] - middle, full_matrices=False)[2][0]
    axis *= np.sign(axis @ (0.5, -1))
    along = (points - middle) @ axis
    scale = min((ARM[0] - FINGERTIPS) / (0.8 * np.ptp(along)), 0.8)
    scale = min(scale, (ARM[1] / 2 - 4) / np.abs((points - middle) @ (-axis[1], axis[0])).max())
    linear = scale * np.array([(-axis[1], axis[0]), -axis])
    offset = np.array([ARM[1] / 2, FINGERTIPS + scale * along.max()]) - linear @ middle
    sprite = cv2.cvtColor(cv2.copyTo(picture, cv2.erode(arm.view(np.uint8), None)), cv2.COLOR_RGBA2mRGBA)
    sprite = cv2.warpAffine(cv2.GaussianBlur(sprite, (3, 3), 0), np.column_stack([linear, offset]), ARM[::-1])
    last = min(ARM[0], FINGERTIPS + int(0.8 * scale * np.ptp(along)))
    return cv2.copyMakeBorder(sprite[:last], 0, ARM[0] - last, 0, 0, cv2.BORDER_REPLICATE)


def anything(library: Library) -> np.ndarray:
    return dice.one_of(
        {lambda: any_thing(library): 48, lambda: any_figure(library): 42, cartoon: 5, blob: 5}
    )()


def any_sitter(library: Library) -> np.ndarray:
    """A head and shoulders."""
    if dice.chance(0.04):
        return cartoon(creatures=0)[:-2]
    picture = dice.one_of(library.portraits)
    if picture[-3, :, 3].mean() <= 60 or picture[2, :, 3].mean() >= 30:
        return any_sitter(library)  # it must be cut off below, and not above
    sprite = lifted(picture[:-2])[:-2]
    return relit(with_headset(sprite) if dice.chance(0.08) else sprite)


def any_figure(library: Library) -> np.ndarray:
    return relit(lifted(dice.one_of(library.bodies) if dice.chance(0.5) else salient_of(library, "people")))


def with_headset(sprite: np.ndarray) -> np.ndarray:
    sprite = cv2.copyMakeBorder(sprite, 14, 0, 20, 20, cv2.BORDER_CONSTANT, value=(0, 0, 0, 0))
    ears = 14 + len(sprite) // 3
    columns = np.flatnonzero(sprite[ears, :, 3] > 127)
    if not len(columns):
        return sprite
    cover, (left, right) = np.zeros(sprite.shape[:2], np.uint8), columns[[0, -1]].tolist()
    half = (right - left) // 2
    band = max(2, int(half * dice.between(0.07, 0.2)))
    cv2.ellipse(cover, (left + half, ears), (half, ears - 14), 0, 180, 360, 255, band, cv2.LINE_AA)
    for x in (left, right):
        cup = (int(half * dice.between(0.15, 0.25)), int(half * 0.42))
        cv2.ellipse(cover, (x, ears + half // 5), cup, 0, 0, 360, 255, cv2.FILLED, cv2.LINE_AA)
    colour = any_colour() * dice.one_of((0.2, 0.2, 1))
    return over(sprite, painted(cover, colour, 1 + 0.3 * dice.noise(cover.shape, 14)))


def any_arm(library: Library, glove: np.ndarray | None = None) -> np.ndarray:
    """A bare, gloved or sleeved arm with the fingers up."""
    if glove is None and dice.chance(0.35):
        glove = any_colour()
    if dice.chance(0.3):
        sprite = drawn_arm(dice.one_of(SKIN) if glove is None else glove)
    else:
        sprite = relit(_upright_arm(library.hands, dice.rng.integers(len(library.hands))), 0.55, 1.7)
        if glove is not None:
            grey = cv2.cvtColor(sprite, cv2.COLOR_RGBA2GRAY).astype(np.float32)
            cover = np.ascontiguousarray(sprite[..., 3])
            relief = grey / (cover + np.float32(1)) * (cover.sum() / grey.sum())
            gloved = painted(cover, glove, 1 + dice.between(0.2, 1.1) * (relief - 1))
            cuff = dice.one_of((ARM[0], ARM[0], dice.rng.integers(140, 200)))
            sprite = np.vstack([gloved[:cuff], sprite[cuff:]])
    if dice.chance(0.3):
        sleeve = cv2.dilate(sprite[..., 3], np.ones((1, dice.rng.integers(3, 16)), np.uint8))
        sleeve[: dice.rng.integers(150, 230)] = 0
        sprite = over(sprite, painted(sleeve, any_colour(), 1 + 0.2 * dice.noise(ARM, 24)))
    return sprite


def drawn_arm(colour: np.ndarray) -> np.ndarray:
    cover, size = np.zeros(ARM, np.uint8), dice.between(20, 30)
    palm = np.array([ARM[1] / 2, FINGERTIPS + 2.4 * size])

    def stroke(start: np.ndarray, angle: float, length: float, width: float) -> np.ndarray:
        end = start + length * np.array([np.sin(angle), -np.cos(angle)])
        cv2.line(cover, start.astype(int).tolist(), end.astype(int).tolist(), 255, int(width), cv2.LINE_AA)
        return end

    joint, width, bend = palm, size * dice.between(1.1, 1.5), dice.about(0.06)
    for step in range(6):
        joint = stroke(joint, np.pi + bend * step, 30, width * (1 + 0.07 * step))
    stroke(palm, 0, 0.4 * size, 1.9 * size)
    spread = dice.between(0.1, 0.4)
    for finger in (-3.2, -1.5, -0.5, 0.5, 1.5):
        root = stroke(palm, 0.42 * finger, size, 0.5 * size)
        length = size * (dice.between(1.1, 1.8) if dice.chance(0.6) else 0.4)
        stroke(root, spread * finger + dice.about(0.1), length, 0.42 * size)
    relief = np.roll(cv2.blur(cover, (15, 15)), dice.rng.integers(-6, 7), axis=1) * np.float32(1 / 255)
    light = 0.9 + dice.between(0, 0.6) * (relief - 0.8) + 0.07 * dice.noise(ARM, 8)
    return painted(cover, colour, light + dice.between(0, 0.08) * dice.noise(ARM, 40))


def holding(library: Library, arm: np.ndarray, low: float = 50, high: float = 110) -> np.ndarray:
    thing = any_thing(library)
    size = dice.between(low, high)
    x = np.flatnonzero(arm[FINGERTIPS + 40, :, 3]).mean() if arm[FINGERTIPS + 40].any() else ARM[1] / 2
    centre = np.array([np.clip(x + dice.about(12), 75, ARM[1] - 75), FINGERTIPS + dice.between(12, 45)])
    middle = np.array(thing.shape[1::-1]) / 2
    matrix = cv2.getRotationMatrix2D(middle, dice.about(25), size / max(thing.shape))
    matrix[:, 2] += centre - middle
    thing = cv2.warpAffine(thing, matrix, ARM[::-1])
    held = over(arm, thing) if dice.chance(0.7) else over(thing, arm)
    held[0] = 0
    return held
