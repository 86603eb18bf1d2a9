"""Batches for the subject network, made afresh from labelled stills.

A sample is a picture, two hints and a target. Without hints the target is whatever stands out. With a rough
mask as a hint, the target is the object that the mask was made from, and nothing else: that is how the
network follows a subject through video. The second hint imitates evidence of motion, faults included.
"""

from dataclasses import replace

import cv2
import numpy as np
from camera import Camera
from data import Stills
from dice import Dice
from scenes import Scenes
from sprites import SKIN

SIDE = 160
SHAPE = (SIDE, SIDE)

Layer = tuple[np.ndarray, np.ndarray]  # RGB and coverage, float32 in 0 to 1


def floats(picture: np.ndarray) -> Layer:
    return cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB) * np.float32(1 / 255), picture[..., 3] * np.float32(
        1 / 255
    )


def blur(plane: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(plane, (0, 0), sigma)


def over(picture: np.ndarray, layer: Layer) -> np.ndarray:
    return cv2.blendLinear(layer[0], picture, layer[1], 1 - layer[1])


def shade(picture: np.ndarray, gain: np.ndarray) -> np.ndarray:
    return picture * cv2.merge([gain] * 3)


class SubjectBatches(Dice):
    def __init__(self, stills: Stills, seed: int) -> None:
        super().__init__(seed)
        self.pictures = stills.salient + stills.portraits + stills.bodies
        self.scenes = Scenes(replace(stills, hands=[]), seed)  # so that `hands` can measure this network
        self.grid = np.dstack(np.meshgrid(np.arange(SIDE), np.arange(SIDE))).astype(np.float32)
        self.grain = self.rng.standard_normal((2 * SIDE, 2 * SIDE, 3), np.float32)

    def batch(self, size: int, seen: int) -> tuple[np.ndarray, np.ndarray]:
        """N×H×W×5 inputs and N×H×W targets, both uint8."""
        samples = [[cv2.convertScaleAbs(part, alpha=255) for part in self.sample()] for _ in range(size)]
        inputs, targets = zip(*samples, strict=True)
        return np.stack(inputs), np.stack(targets)

    def answered(self, chances: np.ndarray) -> None:
        """Each sample stands alone."""

    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        """H×W×5 inputs and the H×W target."""
        rough = motion = np.zeros(SHAPE, np.float32)
        if self.chance(0.7):
            picture, target = self.salient_scene()
        else:
            picture, target, others = self.followed_scene()
            rough = self.rough_mask(target, others)
            if self.chance(0.65):
                motion = self.motion(target, others)
        return cv2.merge([*cv2.split(self.camera(picture)), rough, motion]), target

    # Noise

    def field(self, cells: int, channels: int = 1) -> np.ndarray:
        return self.noise(SHAPE, cells, channels)

    def patches(self, cells: int, rarity: float) -> np.ndarray:
        return np.clip((self.field(cells) - rarity) * 4, 0, 1)

    def shifted(self, plane: np.ndarray, reach: float) -> np.ndarray:
        move = np.array([[1, 0, self.between(-reach, reach)], [0, 1, self.between(-reach, reach)]])
        return cv2.warpAffine(plane, move, SHAPE, borderMode=cv2.BORDER_REPLICATE)

    # Views of one photograph

    def photograph(self) -> tuple[np.ndarray, tuple[int, ...]]:
        picture = self.pictures[self.rng.integers(len(self.pictures))]
        return picture, tuple(cv2.boundingRect((picture[..., 3] > 127).view(np.uint8)))

    def view(
        self, picture: np.ndarray, x: float, y: float, width: float, height: float, turn: float = 0
    ) -> Layer:
        """The window centred on (x, y). Beyond the picture's edge the colours are mirrored."""
        cos, sin = np.cos(turn), np.sin(turn)
        linear = np.array([[cos, -sin], [sin, cos]]) * [width * self.rng.choice((-1, 1)), height] / SIDE
        matrix = np.column_stack([linear, np.array([x, y]) - 0.5 - linear.sum(1) * (SIDE - 1) / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return floats(cv2.warpAffine(picture, matrix, SHAPE, flags=flags, borderMode=cv2.BORDER_REFLECT))

    def whole(self) -> Layer:
        picture, _ = self.photograph()
        rows, columns = picture.shape[:2]
        width, height = columns * self.between(0.72, 1), rows * self.between(0.72, 1)
        x, y = self.between(width / 2, columns - width / 2), self.between(height / 2, rows - height / 2)
        return self.view(picture, x, y, width, height, self.between(-0.2, 0.2) * self.chance(0.3))

    def around(self, low: float, high: float, drift: float) -> Layer:
        """A window some times the subject's size, kept inside the picture."""
        picture, (left, top, wide, high_) = self.photograph()
        rows, columns = picture.shape[:2]
        zoom, even = self.ratio(low, high), np.sqrt(wide * high_)
        width = min(columns, max(48, zoom * np.sqrt(wide * even) * self.ratio(0.8, 1.25)))
        height = min(rows, max(48, zoom * np.sqrt(high_ * even) * self.ratio(0.8, 1.25)))
        x = np.clip(left + wide / 2 + width * self.between(-drift, drift), width / 2, columns - width / 2)
        y = np.clip(top + high_ / 2 + height * self.between(-drift, drift), height / 2, rows - height / 2)
        return self.view(picture, x, y, width, height, self.between(-0.3, 0.3) * self.chance(0.3))

    # Backgrounds and things to put before them

    def scenery(self) -> np.ndarray:
        """A part of a photograph that its subject is not in."""
        while True:
            picture, _ = self.photograph()
            rows, columns = picture.shape[:2]
            for _ in range(4):
                width, height = int(columns * self.between(0.35, 0.9)), int(rows * self.between(0.4, 0.9))
                x, y = self.rng.integers(columns - width), self.rng.integers(rows - height)
                if not picture[y : y + height, x : x + width, 3].any():
                    return self.view(picture, x + width / 2, y + height / 2, width, height)[0]

    def wall(self) -> np.ndarray:
        self.scenes.shape = SHAPE
        return floats(self.scenes.wall())[0]

    def cutout(self, low: float, high: float) -> Layer:
        """A photograph's subject alone, anywhere in the frame or across its edge."""
        picture, (left, top, wide, high_) = self.photograph()
        piece = picture[top : top + high_, left : left + wide]
        scale = SIDE * self.ratio(low, high) / max(wide, high_)
        turn = self.between(-180, 180) if self.chance(0.25) else self.between(-15, 15)
        matrix = cv2.getRotationMatrix2D((wide / 2, high_ / 2), turn, scale)
        matrix[:, 2] += self.rng.uniform(0.08, 0.92, 2) * SIDE - (wide / 2, high_ / 2)
        rgb = cv2.warpAffine(piece[..., :3], matrix, SHAPE, borderMode=cv2.BORDER_REPLICATE)
        return rgb * np.float32(1 / 255), cv2.warpAffine(piece[..., 3], matrix, SHAPE) * np.float32(1 / 255)

    def limb(self, colour: np.ndarray | None = None) -> Layer:
        """A drawn, shaded arm with fingers that reaches in from an edge."""
        if colour is None:
            colour = self.one_of(SKIN) / 255 if self.chance(0.55) else self.rng.random(3) ** 2
        self.scenes.shape = SHAPE
        arm = self.scenes.reaching(self.scenes.drawn_arm(255 * colour.clip(0, 1)), 0.35, 1.3, 0.5)
        return floats(cv2.cvtColor(arm.layer(SHAPE), cv2.COLOR_mRGBA2RGBA))

    def sitters(self) -> Layer:
        """People in a room, as a wide camera shows them."""
        self.scenes.shape = self.one_of(((128, 224), (144, 192), SHAPE))
        drawn = self.scenes.draw(self.scenes.call() if self.chance(0.7) else self.scenes.group())
        drawn[..., :3] = Camera(self).shoot(drawn)
        return floats(cv2.resize(drawn, SHAPE))

    def place(self, picture: np.ndarray, layer: Layer) -> np.ndarray:
        """Put a layer before a picture, often with a cast shadow."""
        if self.chance(0.6):
            shadow = blur(self.shifted(layer[1], 22), self.ratio(0.7, 5))
            picture = shade(picture, 1 - self.between(0.15, 0.6) * shadow)
        return over(picture, layer)

    def stranger(self, background: np.ndarray) -> Layer:
        if self.chance(0.65):
            return self.cutout(0.25, 1.1)
        camouflaged = background[SIDE // 2, SIDE // 2] * self.between(1.15, 1.5) + self.rng.normal(0, 0.05, 3)
        return self.limb(camouflaged if self.chance(0.15) else None)

    # Scenes

    def salient_scene(self) -> Layer:
        kind = self.rng.random()
        if kind < 0.08:
            return self.sitters()
        if kind < 0.75:
            return self.whole()
        if kind < 0.86:  # cut by the frame's edge
            return self.around(0.8, 1.8, 0.45)
        background = self.wall() if self.chance(0.6) else self.scenery()
        if kind < 0.89:  # no subject, though perhaps its shadow
            shadow = blur(self.cutout(0.4, 1.2)[1], self.ratio(2, 6)) * self.chance(0.4)
            return shade(background, 1 - self.between(0.1, 0.4) * shadow), np.zeros(SHAPE, np.float32)
        layer = self.stranger(background)
        return self.place(background, layer), layer[1]

    def followed_scene(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A picture, the subject, and the other objects in it."""
        kind = self.rng.random()
        others = np.zeros(SHAPE, np.float32)
        if kind < 0.08:
            return *self.sitters(), others
        if kind < 0.68:
            picture, target = self.around(1.2, 2.4, 0.12) if self.chance(0.85) else self.whole()
            if self.chance(0.25):  # something else, beside or behind the subject
                layer = self.cutout(0.25, 0.8)
                others = layer[1] * (1 - target) if self.chance(0.6) else layer[1]
                picture, target = over(picture, (layer[0], others)), target * (1 - others)
            return picture, target, others
        if self.chance(0.55):  # the subject passes before something that stands out just as much
            picture, others = self.whole()
        else:
            picture = self.wall() if self.chance(0.6) else self.scenery()
            for _ in range(self.rng.integers(4)):
                layer = self.cutout(0.1, 0.4)
                picture, others = over(picture, layer), np.maximum(others, layer[1])
        target = np.zeros(SHAPE, np.float32)
        if kind < 0.72:  # the subject has gone
            return picture, target, others
        crowd = self.chance(0.25)
        for _ in range(self.rng.integers(2, 5) if crowd else 1):
            layer = self.cutout(0.1, 0.5) if crowd else self.stranger(picture)
            picture, target = self.place(picture, layer), np.maximum(target, layer[1])
        return picture, target, others * (1 - target)

    # Hints

    def rough_mask(self, target: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The target as the previous frame, a box or a patch of motion might have left it."""
        if target.sum() < 10:
            return blur(self.cutout(0.15, 0.6)[1] * (1 - others), 1)
        if self.chance(0.1):
            x, y, width, height = cv2.boundingRect((target > 0.5).view(np.uint8))
            box = np.zeros(SHAPE, np.float32)
            pad = self.rng.integers(-2, 8, 4) * self.chance(0.6)
            box[max(0, y - pad[0]) : y + height + pad[1], max(0, x - pad[2]) : x + width + pad[3]] = 0.5
            return box
        error = self.ratio(0.6, 6) * min(1, 0.4 + np.sqrt(target.sum()) / 100)
        moved = self.grid + error * (self.field(self.rng.integers(2, 7), 2) + 0.4 * self.field(14, 2))
        rough = cv2.remap(target, moved, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        if self.chance(0.4):  # parts that were missed
            kept = rough * (1 - self.patches(self.rng.integers(4, 10), self.between(0, 1.2)))
            rough = kept if kept.sum() > 0.25 * rough.sum() else rough
        if self.chance(0.2):  # thin parts wear away first
            rough = np.minimum(rough, np.clip(blur(rough, self.between(2, 4)) * 6 - 3, 0, 1))
        if self.chance(0.35):  # background that stuck to the subject
            near = blur(cv2.resize(target, (40, 40)), self.between(1, 4))
            stuck = self.patches(self.rng.integers(4, 10), self.between(0.3, 1.3))
            rough = np.maximum(rough, stuck * np.clip(cv2.resize(near, SHAPE) * 20 - 1, 0, 1))
        if self.chance(0.15):  # a trail
            rough = np.maximum(rough, self.shifted(rough, 12))
        return blur(rough, self.ratio(0.4, 1.5))

    def motion(self, target: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Evidence as sharp as a background model's or as blurred as optical flow's."""
        moving = np.maximum(target, others) if self.chance(0.1) else target
        if self.chance(0.4):  # only a limb moves, or a mouth
            moving = moving * self.patches(self.rng.integers(3, 8), self.between(-0.8, 1.5))
        if self.chance(0.5):
            moving = moving * (1 - self.patches(self.rng.integers(8, 30), self.between(0.2, 2)))
            if self.chance(0.4):  # a shadow or a ghost
                moving = np.maximum(
                    moving, self.shifted(target, 25) * self.between(0.2, 1) * self.patches(6, -0.3)
                )
            moving = blur(moving, self.ratio(0.5, 1.8))
        else:
            bent = self.grid + self.ratio(1, 5) * self.field(self.rng.integers(5, 12), 2)
            moving = cv2.remap(moving, bent, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            moving = blur(moving, self.ratio(1.5, 5)) * self.between(0.7, 2) * (1 + 0.2 * self.field(6))
        clutter = self.patches(self.rng.integers(3, 24), self.between(0.7, 3)) * self.between(0.2, 1)
        return np.clip(np.maximum(moving * self.between(0.6, 1.3), clutter), 0, 1)

    def camera(self, picture: np.ndarray) -> np.ndarray:
        """Exposure, white balance, saturation, focus and grain."""
        if self.chance(0.7):
            saturation = self.between(0.5, 1.3) if self.chance(0.93) else 0
            matrix = saturation * np.eye(3) + (1 - saturation) / 3
            matrix *= self.ratio(0.6, 1.25) * self.rng.uniform(0.92, 1.08, (3, 1))
            picture = cv2.transform(picture, np.column_stack([matrix, np.full(3, self.between(-0.05, 0.1))]))
        if self.chance(0.12):
            picture = blur(picture, self.between(0.5, 1.3))
        if self.chance(0.2):
            y, x = self.rng.integers(SIDE, size=2)
            picture = picture + self.between(0, 0.025) * self.grain[y : y + SIDE, x : x + SIDE]
        return np.clip(picture, 0, 1)
