"""Short clips of people before a camera, made afresh from stills."""

from dataclasses import dataclass, field

import cv2
import numba
import numpy as np
from data import Stills
from sprites import ARM, FINGERTIPS, Sprites, lifted

Shape = tuple[int, int]


@dataclass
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

    def layer(self, shape: Shape) -> np.ndarray:
        matrix = cv2.getRotationMatrix2D(self.anchor, self.turn, self.scale)
        matrix[:, 2] += self.place - self.anchor
        layer = cv2.warpAffine(self.sprite, matrix, shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        return cv2.blur(layer, (self.smear, 1)) if self.smear > 1 else layer


@dataclass
class Scene:
    backdrop: np.ndarray  # RGBA: a photograph may bring its own people
    actors: list[Actor] = field(default_factory=list)


@numba.njit(fastmath=True)
def paste(canvas: np.ndarray, layer: np.ndarray, is_subject: bool) -> None:
    back, front = canvas.reshape(-1, 4), layer.reshape(-1, 4)
    for pixel in range(len(back)):
        cover = np.int32(front[pixel, 3])
        if cover > 0:
            for channel in range(4):
                added = front[pixel, channel] if is_subject or channel < 3 else 0
                back[pixel, channel] = min(back[pixel, channel] * (255 - cover) // 255 + added, 255)


class Scenes(Sprites):
    def __init__(self, stills: Stills, seed: int) -> None:
        super().__init__(stills, seed)
        self.shape: Shape = (0, 0)
        self.is_hard = False  # adds scenes that only a network which knows the others can learn from

    def scene(self, shape: Shape) -> Scene:
        self.shape = shape
        tall = shape[0] >= shape[1]
        kinds = {
            self.portrait: 46 if tall else 14,
            self.passer_by: 10 if tall else 6,
            self.snapshot: 12 if tall else 17,
            self.everyday: 2 if tall else 4,
            self.nobody: 8 if tall else 13,
            self.call: 15 if tall else 28,
            self.group: 3 if tall else 7,
            self.arms_alone: 4 if tall else 11,
            self.seated: self.is_hard * (10 if tall else 22),
            self.showing: self.is_hard * (3 if tall else 9),
            self.arriving: self.is_hard * (1 if tall else 4),
        }
        return self.one_of([*kinds], [*kinds.values()])()

    def draw(self, scene: Scene) -> np.ndarray:
        """RGBA, with the subject for alpha."""
        canvas = scene.backdrop.copy()
        shape = canvas.shape[:2]
        for actor in scene.actors:
            if actor.is_away:
                continue
            layer = actor.layer(shape)
            if actor.shadow:
                x, y, depth, softness = actor.shadow
                shift = np.array([[1, 0, x], [0, 1, y]]).round()  # between pixels, blur would give it away
                cast = cv2.warpAffine(layer[..., 3], shift, shape[::-1])
                light = 255 - cv2.convertScaleAbs(cv2.stackBlur(cast, (softness, softness)), alpha=depth)
                canvas = cv2.multiply(
                    canvas, cv2.merge([light, light, light, np.full_like(light, 255)]), scale=1 / 255
                )
            paste(canvas, layer, actor.is_subject)
        return canvas

    def move_on(self, scene: Scene) -> None:
        """Let some time pass: a frame, or some seconds."""
        rows, columns = shape = scene.backdrop.shape[:2]
        time = self.one_of((0, 0.05, 0.15, 0.4, 1))
        if scene.backdrop[..., 3].any() and time:  # the people in a photograph sway
            near = cv2.blur(scene.backdrop[..., 3], (15, 15)).clip(0, 128) * np.float32(time * rows / 5000)
            grid = np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))).astype(np.float32)
            grid += self.noise(shape, 3, 2) * near[..., None]
            scene.backdrop = cv2.remap(scene.backdrop, grid, None, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT)
        if self.chance(0.15):  # the camera moves
            shift = self.rng.uniform(-1, 1, 2) * self.ratio(0.003, 0.06) * rows
            matrix = np.column_stack([np.eye(2), shift])
            scene.backdrop = cv2.warpAffine(
                scene.backdrop, matrix, shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
            )
        for actor in scene.actors:
            if actor.pace and self.chance(0.7):
                step = time * actor.pace * rows
                actor.place = np.add(actor.place, (self.about(step), self.about(step / 4)))
                actor.turn += self.about(60 * time * actor.pace)
                actor.smear = 1 + 2 * int(self.between(0, step / 10) * self.chance(0.5))
            if actor.pace and self.chance(0.5 if actor.is_away else 0.06):
                actor.is_away = not actor.is_away

    # Photographs

    def view(self, picture: np.ndarray, low: float, high: float, tilt: float = 14) -> np.ndarray:
        """A part of a picture, magnified by `low` to `high` from the size at which it fills the frame."""
        size, frame = np.array(picture.shape[1::-1]), np.array(self.shape[::-1])
        scale = (frame / size).max() * self.ratio(low, high) * self.ratio(0.9, 1.11) ** np.array([0.5, -0.5])
        if picture[..., 3].any():  # no head is to hang from the top edge, as a reflection
            top = picture[..., 3].any(axis=1).argmax()
            scale *= max(1, frame[1] / (size[1] + top) / scale[1])
        slack = size - frame / scale
        centre = size / 2 + np.abs(slack) / 2 * (self.about(1), self.about(1))
        if slack[1] < 0:  # bodies leave by the bottom edge, not into their own reflection
            centre[1] = size[1] / 2 + slack[1] / 2
        elif picture[..., 3].any() and self.chance(0.7):  # heads are usually in view
            centre[1] = np.clip(
                top + self.between(0.25, 0.55) * frame[1] / scale[1],
                *size[1] / 2 + slack[1] * np.array([-0.5, 0.5]),
            )
        turn = np.radians(self.about(tilt)) * self.chance(0.5)
        linear = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) * scale
        linear[0] *= self.one_of((-1, 1))
        matrix = np.column_stack([linear, frame / 2 - linear @ centre])
        if scale.min() < 0.62:
            picture = (
                cv2.blur(picture, (3, 3)) if scale.min() < 0.4 else cv2.GaussianBlur(picture, (3, 3), 0.6)
            )
        return cv2.warpAffine(picture, matrix, self.shape[::-1], borderMode=cv2.BORDER_REFLECT)

    def inset(self, picture: np.ndarray) -> np.ndarray:
        """A tall picture across part of a wide frame, with some place on either side."""
        canvas, (rows, columns) = self.place(), self.shape
        self.shape = (
            rows,
            min(columns, int(rows * picture.shape[1] / picture.shape[0] * self.between(1, 1.3))),
        )
        left = self.rng.integers(columns - self.shape[1] + 1)
        canvas[:, left : left + self.shape[1]] = self.view(picture, 1, 1.1)
        self.shape = rows, columns
        return canvas

    def portrait(self) -> Scene:
        picture = self.one_of(self.stills.portraits)
        wide = self.shape[1] > self.shape[0]
        scene = Scene(
            self.inset(picture)
            if wide and self.chance(0.5)
            else self.view(picture, 0.85, 1.1 if wide else 1.35)
        )
        if self.chance(0.12):
            scene.actors.append(self.reaching(self.arm(), 0.4, 0.8))
        return scene

    def passer_by(self) -> Scene:
        picture = self.one_of(self.stills.bodies)
        if self.shape[1] > self.shape[0] and self.chance(0.4):
            return Scene(self.inset(picture))
        return Scene(self.view(picture, 0.75, 1.6))

    def snapshot(self) -> Scene:
        return Scene(self.view(self.one_of(self.stills.salient_people), 0.7, 1.3))

    def everyday(self) -> Scene:
        return Scene(self.view(self.one_of(self.stills.everyday), 0.95, 1.6))

    # Places

    def place(self, walls: float = 15) -> np.ndarray:
        kind = self.one_of(("room", "thing", "wall"), (60, 25, walls))
        if kind == "wall":
            return self.wall()
        if kind == "room":
            canvas = self.view(self.one_of(self.stills.rooms), 1, 2.2, 8)
        else:
            canvas = self.view(self.one_of(self.stills.salient_things), 0.8, 1.4)
        canvas[..., 3] = 0
        return cv2.GaussianBlur(canvas, (0, 0), self.between(0.6, 2)) if self.chance(0.15) else canvas

    def wall(self) -> np.ndarray:
        colour = 255 * self.rng.random(3)
        colour += (self.between(70, 240) - colour) * self.one_of((0, 0.5, 0.9))
        light = 1 + self.between(0, 0.15) * self.noise(self.shape, 2)
        light += self.between(0, 0.05) * self.noise(self.shape, 9)
        return cv2.convertScaleAbs(cv2.merge([light * float(level) for level in (*colour, 0)]))

    def furnished(self, walls: float = 15) -> Scene:
        """A place with cutouts in it, so that being pasted is no sign of being a person."""
        scene = Scene(self.place(walls))
        for _ in range(self.one_of((0, 0, 0, 1, 2, 4, 7))):
            thing = self.anywhere(self.thing(), self.ratio(0.1, 0.45), is_subject=False)
            if self.chance(0.1):
                thing.pace = 0.2
                scene.actors.append(thing)
            else:
                paste(scene.backdrop, thing.layer(self.shape), False)
        if self.chance(0.05):  # a photograph on the wall
            photograph = self.one_of(self.stills.portraits)[::3, ::3].copy()
            photograph[..., 3] = 255
            framed = cv2.copyMakeBorder(
                photograph, *[9] * 4, cv2.BORDER_CONSTANT, value=(*self.colour(), 255)
            )
            paste(
                scene.backdrop,
                self.anywhere(lifted(framed), self.ratio(0.08, 0.22), False).layer(self.shape),
                False,
            )
        return scene

    def nobody(self) -> Scene:
        return self.furnished(8) if self.chance(0.4) else Scene(self.place(4))

    # People, pasted

    def actor(
        self,
        sprite: np.ndarray,
        anchor: tuple[float, float],
        place: tuple[float, float],
        height: float,
        is_subject: bool = True,
    ) -> Actor:
        """`anchor` is in parts of the sprite; `place` and `height` are in parts of the frame."""
        rows, columns = self.shape
        scale = height * rows / len(sprite)
        if scale < 0.8:  # a warp would alias
            size = max(3, round(sprite.shape[1] * scale)), max(3, round(len(sprite) * scale))
            sprite, scale = cv2.resize(cv2.blur(sprite, (2, 2)) if scale < 0.55 else sprite, size), 1
            sprite[0] = sprite[:, 0] = sprite[:, -1] = 0
        sprite = cv2.flip(sprite, 1) if self.chance(0.5) else sprite
        actor = Actor(
            sprite,
            np.multiply(anchor, sprite.shape[1::-1]),
            np.multiply(place, (columns, rows)),
            scale,
            self.about(8),
            is_subject,
        )
        if self.chance(0.35):
            reach = 0.1 * rows
            actor.shadow = (
                self.about(reach),
                self.about(reach / 2),
                self.between(0.1, 0.55),
                3 + 2 * int(self.ratio(0.005, 0.07) * rows),
            )
        return actor

    def whole(
        self, sprite: np.ndarray, place: tuple[float, float], height: float, is_subject: bool = True
    ) -> Actor:
        actor = self.actor(sprite, (0.5, 0.5), place, height, is_subject)
        actor.sprite[-1] = 0
        return actor

    def anywhere(self, sprite: np.ndarray, size: float, is_subject: bool) -> Actor:
        place = self.between(0.03, 0.97), self.between(0.05, 0.95)
        return self.whole(sprite, place, size * len(sprite) / max(sprite.shape), is_subject)

    def reaching(self, arm: np.ndarray, low: float, high: float, wildness: float = 0.1) -> Actor:
        length = self.ratio(low, high) * min(1, 1.2 * self.shape[1] / self.shape[0])
        tip = self.between(0.12, 0.88), np.clip(1 - length * self.between(0.55, 1), 0.03, 0.75)
        actor = self.actor(arm, (0.5, FINGERTIPS / ARM[0]), tip, length * 1.2)
        actor.turn, actor.pace = self.about(180 if self.chance(wildness) else 35), 0.35
        return actor

    def call(self) -> Scene:
        scene = self.furnished()
        count = self.one_of((1, 2, 3), (75, 22, 3))
        for seat in self.rng.permutation(count):
            x = (seat + 0.5 + self.about(0.3 if self.chance(0.85) else 0.55)) / count
            height = self.ratio(0.5, 1.15) * min(1, 1.25 * self.shape[1] / self.shape[0])
            if self.chance(0.2):
                scene.actors.append(
                    self.actor(
                        self.chair(),
                        (0.5, 1),
                        (x + self.about(0.05), 1.05),
                        height * self.between(0.6, 1.15),
                        False,
                    )
                )
            sitter = self.actor(self.sitter(), (0.5, 1), (x, 1 + height * self.between(0.02, 0.15)), height)
            sitter.pace = 0.1
            scene.actors.append(sitter)
        for _ in range(self.one_of((0, 1, 2), (55, 37, 8))):
            arm = self.holding(self.arm()) if self.chance(0.35) else self.arm()
            scene.actors.append(self.reaching(arm, 0.4, 0.9))
        return scene

    def seated(self) -> Scene:
        """A sitter who touches furniture, cushions and clutter."""
        scene = Scene(self.view(self.one_of(self.stills.rooms), 1, 2.6, 5))
        x, height = (
            self.between(0.25, 0.75),
            self.ratio(0.5, 1) * min(1, 1.25 * self.shape[1] / self.shape[0]),
        )
        width = height * self.shape[0] / self.shape[1]
        for _ in range(self.one_of((0, 1, 2, 3), (45, 25, 20, 10))):
            place = (
                x + self.one_of((-1, 1)) * width * self.between(0.2, 0.55),
                1 - height * self.between(0, 0.6),
            )
            sprite = self.cushion() if self.chance(0.7) else self.thing()
            beside = self.whole(sprite, place, height * self.ratio(0.25, 0.6), is_subject=False)
            paste(scene.backdrop, beside.layer(self.shape), False)
        scene.actors.append(
            self.actor(self.sitter(), (0.5, 1), (x, 1 + height * self.between(0.01, 0.08)), height)
        )
        scene.actors[0].pace = 0.03
        return scene

    def showing(self) -> Scene:
        """A sitter who holds something up to the camera."""
        scene = self.seated()
        scene.actors.append(self.reaching(self.holding(self.arm(), 70, 140), 0.5, 1))
        return scene

    def arriving(self) -> Scene:
        """A hand that has only begun to come in."""
        scene = self.seated() if self.chance(0.4) else self.furnished(walls=60)
        arm, depth = self.reaching(self.arm(), 0.5, 1.2), self.between(0.06, 0.25) * self.shape[0]
        if self.chance(0.7):
            arm.place[1], arm.turn = self.shape[0] - depth, self.about(35)
        else:
            side = self.one_of((-1, 1))
            arm.place = np.array([(side * -depth) % self.shape[1], self.between(0.3, 0.9) * self.shape[0]])
            arm.turn = side * self.between(45, 100)
        scene.actors.append(arm)
        return scene

    def group(self) -> Scene:
        scene = self.furnished()
        count, height = self.one_of((1, 1, 2, 3, 4, 5)), self.ratio(0.35, 1.7)
        gap, middle = self.between(0.2, 0.45) * height * self.shape[0] / self.shape[1], self.between(0.3, 0.7)
        top = self.between(0.02, max(0.3, 0.95 - height))
        for place in self.rng.permutation(count) - (count - 1) / 2:
            figure = self.whole(
                self.figure(),
                (middle + gap * place, top + height / 2 + self.about(0.04)),
                height * self.ratio(0.85, 1.1),
            )
            figure.pace = 0.15
            scene.actors.append(figure)
        return scene

    def arms_alone(self) -> Scene:
        scene = self.furnished(walls=110)
        behind = np.array(cv2.mean(scene.backdrop)[:3])
        for _ in range(self.one_of((1, 2), (85, 15))):
            alike = (behind * self.ratio(0.75, 1.35) + self.rng.normal(0, 12, 3)).clip(0, 255)
            arm = self.arm(alike if self.chance(0.22) else None)
            scene.actors.append(self.reaching(self.holding(arm) if self.chance(0.1) else arm, 0.5, 1.3, 0.3))
            scene.actors[-1].is_away = self.chance(0.05)
        return scene
