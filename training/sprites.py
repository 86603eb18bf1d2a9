"""Things to put before a background: people, arms, what they wear and hold, and clutter.

A sprite is RGBA with its colours multiplied by alpha. Its last row continues downwards for ever, so an
arm or a torso that is cut there reaches the frame's edge wherever it is put.
"""

import cv2
import numpy as np
from data import Stills
from dice import Dice

SKIN = np.array([(235, 191, 166), (204, 148, 117), (153, 107, 82), (102, 69, 51), (70, 46, 36)], np.float32)
ARM = (256, 224)  # rows and columns of an arm's sprite
FINGERTIPS = 56  # the row, which leaves room above for what is held


def lifted(picture: np.ndarray) -> np.ndarray:
    """The marked part of a picture, inside a clear margin."""
    x, y, width, height = cv2.boundingRect((picture[..., 3] > 127).view(np.uint8))
    piece = cv2.cvtColor(picture[y : y + height, x : x + width], cv2.COLOR_RGBA2mRGBA)
    return cv2.copyMakeBorder(piece, 2, 2, 2, 2, cv2.BORDER_CONSTANT, value=(0, 0, 0, 0))


def over(sprite: np.ndarray, front: np.ndarray) -> np.ndarray:
    clear = cv2.merge([255 - front[..., 3]] * 4)
    return cv2.add(cv2.multiply(sprite, clear, scale=1 / 255), front)


def painted(cover: np.ndarray, colour: np.ndarray, light: np.ndarray | float = 1) -> np.ndarray:
    shade = (cover * light * np.float32(1 / 255)).astype(np.float32)
    rgb = cv2.convertScaleAbs(cv2.merge([np.maximum(shade, 0) * float(level) for level in colour]))
    return cv2.merge([cv2.min(rgb, cv2.merge([cover] * 3)), cover])


def upright_arm(picture: np.ndarray) -> np.ndarray:
    """A photographed hand and forearm, fingers up. In the photographs they point up or to the right."""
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


class Sprites(Dice):
    def __init__(self, stills: Stills, seed: int) -> None:
        super().__init__(seed)
        self.stills = stills
        self.sitters = [p for p in stills.portraits if p[-3, :, 3].mean() > 60 and p[2, :, 3].mean() < 30]
        self.arms = [upright_arm(picture) for picture in stills.hands]

    def colour(self) -> np.ndarray:
        vivid = 255 * self.rng.random(3) ** 2
        return vivid + (self.ratio(15, 250) - vivid) * self.one_of((0, 0, 0.5, 0.95))

    def relit(self, sprite: np.ndarray, low: float = 0.6, high: float = 1.2) -> np.ndarray:
        gains = self.ratio(low, high) * self.rng.uniform(0.93, 1.07, 3)
        return cv2.multiply(sprite, (*gains, 1))

    def thing(self) -> np.ndarray:
        if self.chance(0.8):
            return lifted(self.one_of(self.stills.salient_things))
        card = self.one_of(self.stills.salient_things)[: self.rng.integers(40, 120), :70].copy()
        card[..., 3] = 255  # a book, a telephone or a sheet of paper
        card[..., :3] = cv2.addWeighted(card, plain := self.rng.random(), card, 0, 0)[..., :3]
        return lifted(cv2.add(card, (*(1 - plain) * self.colour(), 0)))

    def sitter(self) -> np.ndarray:
        """A head and shoulders."""
        sprite = lifted(self.one_of(self.sitters)[:-2])[:-2]
        return self.relit(self.with_headset(sprite) if self.chance(0.08) else sprite)

    def figure(self) -> np.ndarray:
        return self.relit(lifted(self.one_of(self.one_of((self.stills.bodies, self.stills.salient_people)))))

    def with_headset(self, sprite: np.ndarray) -> np.ndarray:
        sprite = cv2.copyMakeBorder(sprite, 14, 0, 20, 20, cv2.BORDER_CONSTANT, value=(0, 0, 0, 0))
        ears = 14 + len(sprite) // 3
        columns = np.flatnonzero(sprite[ears, :, 3] > 127)
        if not len(columns):
            return sprite
        cover, (left, right) = np.zeros(sprite.shape[:2], np.uint8), columns[[0, -1]].tolist()
        half = (right - left) // 2
        band = max(2, int(half * self.between(0.07, 0.2)))
        cv2.ellipse(cover, (left + half, ears), (half, ears - 14), 0, 180, 360, 255, band, cv2.LINE_AA)
        for x in (left, right):
            cup = (int(half * self.between(0.15, 0.25)), int(half * 0.42))
            cv2.ellipse(cover, (x, ears + half // 5), cup, 0, 0, 360, 255, cv2.FILLED, cv2.LINE_AA)
        colour = self.colour() * self.one_of((0.2, 0.2, 1))
        return over(sprite, painted(cover, colour, 1 + 0.3 * self.noise(cover.shape, 14)))

    def chair(self) -> np.ndarray:
        """The back of an office chair, which is not part of its sitter."""
        cover, corner = np.zeros((100, 80), np.uint8), int(self.between(5, 28))
        cv2.rectangle(cover, (4 + corner, 4 + corner), (75 - corner, 200), 255, cv2.FILLED)
        cv2.rectangle(cover, (4 + corner, 4 + corner), (75 - corner, 200), 255, 2 * corner, cv2.LINE_AA)
        light = (
            0.6 + 0.4 * self.noise(cover.shape, 3) * self.rng.random() + 0.15 * self.noise(cover.shape, 25)
        )
        return painted(cover, self.colour() * self.one_of((0.25, 0.5, 1)), light)

    def cushion(self) -> np.ndarray:
        """A soft shape, covered with a piece of some room."""
        rows, columns = self.rng.integers(40, 90, 2)
        y, x = np.ogrid[-1.1 : 1.1 : rows * 1j, -1.1 : 1.1 : columns * 1j]
        power = self.ratio(2.5, 8)
        bulge = 1 - np.abs(x) ** power - np.abs(y) ** power + 0.1 * self.noise((rows, columns), 4)
        cover = cv2.convertScaleAbs(bulge.clip(0, None), alpha=1500)
        room = self.one_of(self.stills.rooms)
        top, left = self.rng.integers(np.array(room.shape[:2]) - 40)
        cloth = cv2.resize(room[top : top + 40, left : left + 40, :3], (columns, rows))
        light = 0.65 + 0.35 * bulge.clip(0, 1) + 0.08 * self.noise((rows, columns), 7)
        plain = painted(cover, self.colour(), light)
        return cv2.addWeighted(
            plain,
            share := self.rng.random(),
            cv2.cvtColor(cv2.merge([cloth, cover]), cv2.COLOR_RGBA2mRGBA),
            1 - share,
            0,
        )

    def arm(self, glove: np.ndarray | None = None) -> np.ndarray:
        """A bare, gloved or sleeved arm with the fingers up."""
        if glove is None and self.chance(0.35):
            glove = self.colour()
        if self.chance(0.3) or not self.arms:
            sprite = self.drawn_arm(self.one_of(SKIN) if glove is None else glove)
        else:
            sprite = self.relit(self.one_of(self.arms), 0.55, 1.7)
            if glove is not None:
                grey = cv2.cvtColor(sprite, cv2.COLOR_RGBA2GRAY).astype(np.float32)
                cover = np.ascontiguousarray(sprite[..., 3])
                relief = grey / (cover + np.float32(1)) * (cover.sum() / grey.sum())
                gloved = painted(cover, glove, 1 + self.between(0.2, 1.1) * (relief - 1))
                cuff = self.one_of((ARM[0], ARM[0], self.rng.integers(140, 200)))
                sprite = np.vstack([gloved[:cuff], sprite[cuff:]])
        if self.chance(0.3):
            sleeve = cv2.dilate(sprite[..., 3], np.ones((1, self.rng.integers(3, 16)), np.uint8))
            sleeve[: self.rng.integers(150, 230)] = 0
            sprite = over(sprite, painted(sleeve, self.colour(), 1 + 0.2 * self.noise(ARM, 24)))
        return sprite

    def drawn_arm(self, colour: np.ndarray) -> np.ndarray:
        cover, size = np.zeros(ARM, np.uint8), self.between(20, 30)
        palm = np.array([ARM[1] / 2, FINGERTIPS + 2.4 * size])

        def stroke(start: np.ndarray, angle: float, length: float, width: float) -> np.ndarray:
            end = start + length * np.array([np.sin(angle), -np.cos(angle)])
            cv2.line(
                cover, start.astype(int).tolist(), end.astype(int).tolist(), 255, int(width), cv2.LINE_AA
            )
            return end

        joint, width, bend = palm, size * self.between(1.1, 1.5), self.about(0.06)
        for step in range(6):
            joint = stroke(joint, np.pi + bend * step, 30, width * (1 + 0.07 * step))
        stroke(palm, 0, 0.4 * size, 1.9 * size)
        spread = self.between(0.1, 0.4)
        for finger in (-3.2, -1.5, -0.5, 0.5, 1.5):
            root = stroke(palm, 0.42 * finger, size, 0.5 * size)
            length = size * (self.between(1.1, 1.8) if self.chance(0.6) else 0.4)
            stroke(root, spread * finger + self.about(0.1), length, 0.42 * size)
        relief = np.roll(cv2.blur(cover, (15, 15)), self.rng.integers(-6, 7), axis=1) * np.float32(1 / 255)
        light = 0.9 + self.between(0, 0.6) * (relief - 0.8) + 0.07 * self.noise(ARM, 8)
        return painted(cover, colour, light + self.between(0, 0.08) * self.noise(ARM, 40))

    def holding(self, arm: np.ndarray, low: float = 50, high: float = 110) -> np.ndarray:
        thing = self.thing()
        size = self.between(low, high)
        x = np.flatnonzero(arm[FINGERTIPS + 40, :, 3]).mean() if arm[FINGERTIPS + 40].any() else ARM[1] / 2
        centre = np.array([np.clip(x + self.about(12), 75, ARM[1] - 75), FINGERTIPS + self.between(12, 45)])
        middle = np.array(thing.shape[1::-1]) / 2
        matrix = cv2.getRotationMatrix2D(middle, self.about(25), size / max(thing.shape))
        matrix[:, 2] += centre - middle
        thing = cv2.warpAffine(thing, matrix, ARM[::-1])
        held = over(arm, thing) if self.chance(0.7) else over(thing, arm)
        held[0] = 0
        return held
