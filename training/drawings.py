"""What is drawn and not photographed: frames, logos, lettering, line art and cartoons."""

import string

import cv2
import numpy as np
from scenes import Scenes, paste
from sprites import SKIN, lifted, over, painted

SHEET = (240, 240)


class Drawings(Scenes):
    def on_plain_backdrop(self) -> np.ndarray:
        """RGBA. Thin strokes are marked wider than they are, so that they last at a low resolution."""
        self.shape = self.one_of(((240, 320), (280, 280), (320, 240)), (5, 3, 2))
        colour = self.one_of((np.full(3, 255), np.full(3, self.between(225, 255)), self.colour()), (4, 3, 3))
        canvas = self.wall() if self.chance(0.15) else np.full((*self.shape, 4), (*colour, 0), np.uint8)
        kinds = {
            self.thing: 25,
            self.outline: 20,
            self.line_art: 20,
            self.logo: 30,
            self.cartoon: 5,
            self.blob: 8,
        }
        count, kind = self.one_of((1, 2, 3), (85, 10, 5)), self.one_of([*kinds], [*kinds.values()])
        for place in range(count):
            sprite, spot = kind(), ((place + 0.5 + self.about(0.1)) / count, 0.5 + self.about(0.1))
            size = self.between(0.45, 0.9) * min(1, self.shape[1] / self.shape[0] / count)
            layer = self.whole(sprite, spot, size * len(sprite) / max(sprite.shape)).layer(self.shape)
            before = canvas.copy()
            paste(canvas, layer, True)
            if (
                cv2.absdiff(canvas, before)[..., :3].max(2)[layer[..., 3] > 127].sum()
                < 0.07 * layer[..., 3].sum()
            ):
                return self.on_plain_backdrop()  # it cannot be seen
        thin = cv2.morphologyEx(canvas[..., 3], cv2.MORPH_TOPHAT, np.ones((4, 4), np.uint8))
        canvas[..., 3] = cv2.max(canvas[..., 3], cv2.dilate(cv2.multiply(thin, 2) * (thin > 60), None))
        return canvas

    def inked(self, cover: np.ndarray) -> np.ndarray:
        light = 1 + self.one_of((0, 0, 0.1, 0.2)) * self.noise(SHEET, self.rng.integers(2, 40))
        return painted(cover, self.colour() * self.one_of((0.1, 1, 1)), light)

    def figure_on(self, cover: np.ndarray, centre: np.ndarray, size: float, width: int) -> None:
        """An ellipse or a polygon; filled, if `width` is -1."""
        sides = self.one_of((3, 4, 4, 4, 5, 6, 10, 60, 60, 60))
        angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides + self.about(3) * self.chance(0.3)
        radii = size * (1 - 0.5 * (sides == 10) * (np.arange(sides) % 2))
        squeeze = self.rng.permutation([1, self.between(0.55, 1)])
        corners = [
            (centre + squeeze * radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]).astype(np.int32)
        ]
        if width < 0:
            cv2.fillPoly(cover, corners, 255, cv2.LINE_AA)
        else:
            cv2.polylines(cover, corners, True, 255, width, cv2.LINE_AA)

    def outline(self) -> np.ndarray:
        """A frame, a ring, a handle or a grille: a thing with openings."""
        cover = np.zeros(SHEET, np.uint8)
        self.figure_on(cover, np.array([120, 120]), 115, -1)
        opening = cv2.warpAffine(
            cover, cv2.getRotationMatrix2D((120, 120), 0, self.between(0.45, 0.93)), SHEET
        )
        for _ in range(self.one_of((0, 0, 0, 1, 3))):
            cv2.line(opening, *self.rng.integers(240, size=(2, 2)).tolist(), 0, int(self.between(4, 20)))
        cover = cv2.subtract(cover, opening)
        if self.chance(0.3):
            grain = cv2.resize(self.one_of(self.stills.rooms)[..., :3], SHEET)
            return lifted(cv2.merge([grain, cover]))
        return self.trimmed(self.inked(cover))

    def line_art(self) -> np.ndarray:
        cover, width = np.zeros(SHEET, np.uint8), int(self.ratio(1.5, 6))
        self.figure_on(cover, self.rng.uniform(100, 140, 2), self.between(50, 95), width)
        for _ in range(self.rng.integers(3, 14)):
            centre = self.rng.uniform(50, 190, 2)
            if self.chance(0.5):
                self.figure_on(cover, centre, self.ratio(4, 45), width if self.chance(0.75) else -1)
            else:
                bend, course = self.rng.normal(0, 20, 2) * self.chance(0.5), self.rng.uniform(-45, 45, 2)
                along = np.linspace(-1, 1, 12)[:, None]
                points = (centre + along * course + along**2 * bend).clip(5, 235).astype(np.int32)
                cv2.polylines(cover, [points], False, 255, width, cv2.LINE_AA)
        return self.trimmed(self.inked(cover))

    def logo(self) -> np.ndarray:
        emblem, words = np.zeros(SHEET, np.uint8), np.zeros(SHEET, np.uint8)
        for _ in range(self.one_of((0, 1, 1, 2, 3))):
            self.figure_on(
                emblem, self.rng.normal((120, 75), 10), self.between(25, 60), self.one_of((-1, -1, 9))
            )
        for line in range(self.one_of((1, 1, 2))):
            letters = self.one_of((string.ascii_uppercase, string.ascii_lowercase + "   "))
            text = "A" + "".join(self.rng.choice([*letters], self.rng.integers(2, 13)))
            font, weight = self.one_of((0, 2, 3, 6)), self.one_of((1, 2, 3))
            scale = min(1.6, self.between(120, 225) / cv2.getTextSize(text, font, 1, weight)[0][0])
            left = 120 - cv2.getTextSize(text, font, scale, weight)[0][0] // 2
            cv2.putText(words, text, (left, 180 + 42 * line), font, scale, 255, weight, cv2.LINE_AA)
        return self.trimmed(over(self.inked(emblem), self.inked(words)))

    def cartoon(self, creatures: float = 0.5) -> np.ndarray:
        """A creature of a few shapes, or a drawn person."""
        sprite = np.zeros((*SHEET, 4), np.uint8)
        if self.chance(creatures):
            shapes = [
                (self.rng.normal(120, 25, 2), self.rng.uniform(20, 75, 2), self.colour()) for _ in range(4)
            ]
            shapes = shapes[: self.rng.integers(1, 5)]
        else:
            head, skin = self.rng.uniform((28, 38), (42, 55)), self.one_of(SKIN) * self.ratio(0.8, 1.1)
            shapes = [
                ((120, 135), (14, 40), skin),
                ((120, 240), self.rng.uniform((55, 85), (110, 115)), self.colour()),
                ((120, 80 - self.between(2, 14)), head, self.colour() / 3),
                ((120, 80), head, skin),
                *(((x, 72), (4, 4), np.zeros(3)) for x in (106, 134)),
                ((120, 102), (10, 3), skin / 2),
            ]
        light = 1 + self.between(0, 0.15) * self.noise(SHEET, self.rng.integers(3, 50))
        for centre, axes, colour in shapes:
            cover = np.zeros(SHEET, np.uint8)
            cv2.ellipse(cover, [*map(int, centre)], [*map(int, axes)], 0, 0, 360, 255, -1, cv2.LINE_AA)
            sprite = over(sprite, painted(cover, colour, light))
        return self.trimmed(sprite)

    def sitter(self) -> np.ndarray:
        return self.cartoon(creatures=0)[:-2] if self.chance(0.1) else super().sitter()

    def blob(self) -> np.ndarray:
        """One plain shape, at times with another on it."""
        cover = np.zeros(SHEET, np.uint8)
        self.figure_on(cover, np.array([120, 120]), 110, -1)
        spot = np.zeros(SHEET, np.uint8)
        if self.chance(0.35):
            self.figure_on(spot, self.rng.normal(120, 15, 2), self.between(15, 45), -1)
        return self.trimmed(over(self.inked(cover), self.inked(cv2.min(spot, cover))))

    def trimmed(self, sprite: np.ndarray) -> np.ndarray:
        return lifted(cv2.cvtColor(sprite, cv2.COLOR_mRGBA2RGBA))
