"""Episodes in which a user chooses with a box or with clicks (Sofiiuk, Petrov and Konushin, 2022)."""

import cv2
import numpy as np
from camera import Camera
from episodes import WORKING, Episode, Episodes
from scenes import Scene, paste

from enhstream.models.subject import Marks, Sight
from enhstream.vision.change import brightening
from enhstream.vision.resample import fitted, resized


class Clicks(Episodes):
    def choice(self) -> Episode[None]:
        kinds = {
            self.few_things: 34,
            self.many_things: 22,
            self.crowded: 30,
            self.laid_out: 10,
            self.gloved: 2.5,
            self.drawn_things: 1.5,
        }
        scene = self.one_of([*kinds], [*kinds.values()])()
        numbers = np.ascontiguousarray(scene[..., 3])
        if (first := self.sizeable(numbers)) == 255:
            return
        image = Camera(self, is_good=self.chance(0.7)).shoot(scene)
        shape = fitted(image.shape, WORKING)
        sight = Sight(image, np.zeros(shape, np.float32), brightening(image), is_chosen=True)
        thing, other = numbers == first, numbers == self.sizeable(numbers * (numbers != first))
        # What is wanted, and what must be understood until a click says more.
        wanted = understood = thing
        aim = self.one_of(
            ("one", "box", "two", "part", "add", "remove", "mend"),
            (44, 11, 8, 5, 10, 17, 5) if other.any() else (62, 16, 0, 10, 0, 0, 12),
        )
        if aim == "box":
            sight = sight._replace(marks=Marks(box=self.box(thing)))
        elif aim == "two":
            wanted = thing | other
        elif aim == "part":
            centre, reach = self.one_of(np.argwhere(thing)), np.sqrt(thing.sum()) * self.ratio(0.6, 1.5)
            part = cv2.medianBlur((self.patch(image, centre, reach) > 0.5).view(np.uint8), 5).view(bool)
            wanted = thing & (part if self.chance(0.5) else ~part)
        elif aim != "one":
            wanted = understood = thing | other if aim == "add" else thing
            shown = resized(
                {"add": other, "remove": thing | other, "mend": thing}[aim].astype(np.float32), shape
            )
            spoil = aim == "mend" or self.chance(0.3)
            sight = sight._replace(rough=self.spoiled(shown, resized(image, shape)) if spoil else shown)
        if wanted.sum() < 30:
            return

        for turn in range(self.one_of((1, 2, 3, 4, 6), (20, 25, 25, 18, 12))):
            clicks = (aim != "box") if turn == 0 else self.one_of((0, 1, 2), (25, 65, 10))
            for _ in range(clicks):
                sight, pixel = self.clicked(sight, wanted)
                if pixel and wanted[pixel] != understood[pixel]:
                    understood = wanted
            if turn == 0 and not sight.rough.any():
                window = self.close(sight) if aim == "box" else sight.whole
            else:
                window = self.close(sight) if self.chance(0.75) else sight.whole
            if turn and aim not in ("add", "remove", "mend") and self.chance(0.15):  # all clicks at once
                sight, window = sight._replace(rough=sight.rough * 0), sight.whole
            chance, _ = yield from self.ask(sight, window, understood * np.uint8(255))
            sight = sight._replace(rough=chance)

    def clicked(self, sight: Sight, wanted: np.ndarray) -> tuple[Sight, tuple[int, int] | None]:
        """With one more click, deep in the largest error; and its pixel."""
        found = cv2.resize(sight.rough, wanted.shape[::-1]) > 0.5
        errors = (np.pad(error, 1).view(np.uint8) for error in (wanted & ~found, found & ~wanted))
        depth = cv2.add(*(cv2.distanceTransform(error, cv2.DIST_L2, 3) for error in errors))[1:-1, 1:-1]
        for x, y in (*sight.marks.points, *sight.marks.not_points):
            cv2.circle(depth, (int(x * depth.shape[1]), int(y * depth.shape[0])), 6, 0, cv2.FILLED)
        if not depth.any():
            return sight, None
        deep = np.flatnonzero(depth >= depth.max() * self.one_of((0.95, 0.6, 0.25), (45, 40, 15)))
        y, x = divmod(int(self.one_of(deep)), depth.shape[1])
        side = "points" if wanted[y, x] else "not_points"
        points = (*getattr(sight.marks, side), ((x + 0.5) / depth.shape[1], (y + 0.5) / depth.shape[0]))
        return sight._replace(marks=sight.marks._replace(**{side: points})), (y, x)

    def box(self, thing: np.ndarray) -> tuple[float, float, float, float]:
        x, y, wide, high = cv2.boundingRect(thing.view(np.uint8))
        slack = self.rng.uniform(-0.02, 0.15, 4) * (-wide, -high, wide, high) * self.one_of((0, 0.3, 1))
        return tuple(np.add((x, y, x + wide, y + high), slack) / np.tile(thing.shape[::-1], 2))

    # Scenes, whose alpha numbers their things

    def few_things(self) -> np.ndarray:
        picture = self.photograph()
        # Pieces that nearly touch are parts of one thing.
        mask = (picture[..., 3] > 127).view(np.uint8)
        picture[..., 3] = cv2.connectedComponents(cv2.dilate(mask, None, iterations=2))[1].clip(0, 200) * mask
        return picture

    def photograph(self) -> np.ndarray:
        kinds = {"salient": 86, "portraits": 8, "bodies": 4, "hands": 2}
        picture = self.one_of(getattr(self.stills, self.one_of([*kinds], [*kinds.values()])))
        self.shape = fitted(picture.shape, WORKING)
        return self.view(picture, 1, 1.35)

    def in_the_sun(self) -> np.ndarray:
        actor, ground = self.mover(self.ratio(0.25, 0.7), True).actor, self.grainy_wall()
        away = self.velocity(0.2, 0.6) * len(actor.sprite) * actor.scale
        actor.shadow = *away, self.between(0.3, 0.75), 3
        return self.draw(Scene(ground, [actor]))

    def many_things(self) -> np.ndarray:
        self.shape = self.one_of(((240, 320), (216, 320), (320, 240)))
        return self.numbered()

    def crowded(self) -> np.ndarray:
        """Things that touch and hide each other. Some are twins."""
        if self.chance(0.55):
            picture = self.few_things()
        else:
            self.shape = self.one_of(((150, 200), (134, 200), (200, 150)))
            picture = self.place()
        numbers, sprite, size = picture[..., 3].copy(), self.anything(), self.ratio(0.25, 0.8)
        for number in range(201, 201 + self.one_of((1, 2, 3, 5))):
            sprite = self.relit(sprite, 0.8, 1.15) if self.chance(0.35) else self.anything()
            actor = self.anywhere(sprite, size * self.ratio(0.7, 1.3), False)
            if numbers.any() and self.chance(0.75):
                beside = self.one_of(np.argwhere(numbers))[::-1]
                actor.place = beside + self.velocity(0.2, 0.5) * size * self.shape[0]
            layer = (
                actor.layer(self.shape)
                if self.chance(0.93)
                else self.reaching(self.arm(), 0.4, 1).layer(self.shape)
            )
            if self.chance(0.4):  # behind the others
                layer[numbers > 0] = 0
            paste(picture, layer, False)
            numbers[layer[..., 3] > 127] = number
        picture[..., 3] = numbers
        return picture

    def laid_out(self) -> np.ndarray:
        """Things in a row, which all stand out."""
        self.shape = self.one_of(((150, 200), (112, 200)))
        picture, count = self.place(walls=90), self.one_of((2, 2, 3, 4))
        numbers, kind = (
            picture[..., 3].copy(),
            self.one_of((self.anything, self.blob, self.sitter), (5, 4, 1)),
        )
        for number in range(count):
            sprite, size = kind(), self.between(0.5, 1.1) * min(0.9, self.shape[1] / self.shape[0] / count)
            place = (number + 0.5 + self.about(0.15)) / count, 0.5 + self.about(0.2)
            layer = self.whole(sprite, place, size * len(sprite) / max(sprite.shape)).layer(self.shape)
            paste(picture, layer, False)
            numbers[layer[..., 3] > 127] = number + 1
        picture[..., 3] = numbers
        return picture

    def gloved(self) -> np.ndarray:
        """A bright glove is a thing by itself, though it is before its wearer."""
        self.shape = self.one_of(((150, 200), (112, 200)))
        picture = self.draw(self.one_of((self.portrait, self.passer_by, self.seated))())
        numbers = (picture[..., 3] > 127).astype(np.uint8)
        for number in (2, 3):
            hand = self.arm(255 * self.rng.permutation([1, 0.6, 0.3]) * self.rng.random(3) ** 0.5)[
                :170
            ].copy()
            hand[-1] = 0
            layer = self.whole(hand, self.rng.uniform(0.2, 0.8, 2), self.ratio(0.3, 0.6)).layer(self.shape)
            paste(picture, layer, False)
            numbers[layer[..., 3] > 127] = number
        picture[..., 3] = numbers
        return picture

    def drawn_things(self) -> np.ndarray:
        picture = self.on_plain_backdrop()
        mask = (picture[..., 3] > 127).view(np.uint8)
        picture[..., 3] = cv2.connectedComponents(cv2.dilate(mask, None, iterations=4))[1].clip(0, 200) * mask
        return picture
