"""Clips for the subject network: real ones, and ones that are staged from stills."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from drawings import Drawings
from scenes import Actor, Scene, paste
from sprites import FINGERTIPS, lifted, painted

from enhstream.vision.resample import positions

SHAPES = ((112, 200), (150, 200), (176, 176), (200, 128))


@dataclass
class Mover:
    actor: Actor
    velocity: np.ndarray  # pixels a frame, against the backdrop
    liveliness: float = 0  # how much it bends, turns and grows
    rests: bool = False
    part: np.ndarray | None = None  # of its sprite, if only that is the subject

    @property
    def actors(self) -> list[Actor]:
        if self.part is None:
            return [self.actor]
        return [replace(self.actor, is_subject=False), replace(self.actor, sprite=self.part, shadow=None)]


@dataclass
class Clip:
    """A backdrop, whose alpha is its own subject, from a camera that may move; and what is before it."""

    backdrops: np.ndarray  # T×H×W×4. T is 1 for a still.
    keeps_subject: bool
    movers: list[Mover] = field(default_factory=list)
    pan: np.ndarray = field(default_factory=lambda: np.zeros(2))  # pixels a frame
    zoom: float = 0
    parallax: np.ndarray | None = None  # H×W×2, a frame
    ripples: np.ndarray | None = None  # H×W: how far water and leaves stir
    time: int = 0
    step: int = 1
    is_filmed_by_hand: bool = False
    has_twin: bool = False
    recolouring: tuple[int, ...] = (0, 1, 2, 3)

    @property
    def camera_is_still(self) -> bool:
        return not (self.is_filmed_by_hand or self.pan.any())

    @property
    def subjects(self) -> list[Mover]:
        return [mover for mover in self.movers if mover.actor.is_subject]


class Footage(Drawings):
    is_subtle = False  # adds shadows as sharp as their things, and more choices of a part
    sunlight = 0  # unaided clips with hard shadows, for each hundred others

    def softness(self) -> int:
        return self.one_of((1, 3), (2, 1)) if self.is_subtle else 3

    def filmed(self, clip: Clip) -> tuple[np.ndarray, np.ndarray]:
        """The present frame as RGBA, and the mask of whatever stands out in the backdrop."""
        there_and_back = clip.time % max(1, 2 * len(clip.backdrops) - 2)
        backdrop = clip.backdrops[min(there_and_back, 2 * len(clip.backdrops) - 2 - there_and_back)]
        shape = backdrop.shape[:2]
        if clip.pan.any() or clip.ripples is not None:
            centre, scale = np.divide(shape[::-1], 2), np.exp(-clip.zoom * clip.time)
            matrix = np.column_stack([scale * np.eye(2), centre * (1 - scale) - clip.pan * clip.time])
            grid = cv2.transform(positions(*shape), matrix)
            if clip.parallax is not None:
                grid += clip.parallax * np.float32(np.clip(clip.time, -12, 12))
            if clip.ripples is not None:
                grid += self.noise(shape, 30, 2) * clip.ripples[..., None]
            backdrop = cv2.remap(backdrop, grid, None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
        backdrop = backdrop.copy()
        striking = backdrop[..., 3].copy()
        backdrop[..., 3] *= clip.keeps_subject
        drawn = self.draw(Scene(backdrop, [actor for mover in clip.movers for actor in mover.actors]))
        if clip.recolouring != (0, 1, 2, 3):
            drawn = cv2.transform(drawn, np.eye(4)[list(clip.recolouring)])
        return drawn, striking

    def play(self, clip: Clip, frames: int = 1) -> None:
        clip.time += frames * clip.step
        size = np.array(clip.backdrops.shape[2:0:-1])
        for mover in clip.movers:
            actor, life = mover.actor, mover.liveliness * min(frames, 5) * (not mover.rests)
            actor.place = actor.place + frames * (clip.pan + mover.velocity * (not mover.rests))
            if frames > 1 and mover.velocity.any():  # so that it is seldom far out of view
                actor.place = np.abs((actor.place + size) % (2 * size) - size)
            if life:
                actor.turn += self.about(3 * life)
                actor.scale *= 1 + self.about(0.025 * life)
                actor.sprite = (
                    self.bent(actor.sprite, life) if mover.part is None and self.chance(0.6) else actor.sprite
                )
            speed = abs(mover.velocity[0] + clip.pan[0]) * (not mover.rests)
            actor.smear = 1 + 2 * int(self.between(0, speed / 3))
            mover.rests ^= self.chance(0.08 if frames == 1 else 0.3)

    def bent(self, sprite: np.ndarray, life: float) -> np.ndarray:
        rows, columns = shape = sprite.shape[:2]
        grid = self.noise(shape, 4, 2) * np.float32(0.008 * life * max(shape))
        grid[..., 0] += np.arange(columns)
        grid[..., 1] += np.arange(rows)[:, None]
        bent = cv2.remap(sprite, grid, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        bent[0] = bent[:, 0] = bent[:, -1] = 0
        bent[-1] *= sprite[-1].any()
        return bent

    # What moves

    def velocity(self, low: float = 0.3, high: float = 7) -> np.ndarray:
        direction = self.rng.normal(0, (1, 0.45))
        return self.ratio(low, high) * direction / np.linalg.norm(direction)

    def anything(self) -> np.ndarray:
        return self.one_of((self.thing, self.figure, self.cartoon, self.blob), (48, 42, 5, 5))()

    def mover(self, size: float, is_subject: bool, sprite: np.ndarray | None = None) -> Mover:
        actor = self.anywhere(self.anything() if sprite is None else sprite, size, is_subject)
        if self.chance(0.3):  # in the sun
            reach = size * self.shape[0] / 2
            offset = self.about(reach), self.between(-0.2, 0.6) * reach
            actor.shadow = *offset, self.between(0.3, 0.8), self.softness()
        return Mover(actor, self.velocity(high=4 + 8 * size), self.one_of((0.2, 1, 2)))

    def obstacle(self, clip: Clip) -> Mover:
        """A pole or a bush before the camera."""
        cover = np.zeros((100, 100), np.uint8)
        if self.chance(0.5):
            cv2.line(cover, (50, 2), (50 + int(self.about(20)), 97), 255, int(self.ratio(2, 12)), cv2.LINE_AA)
        else:
            cv2.circle(cover, (50, 50), 35, 255, cv2.FILLED)
            leaves = cv2.blur(cover, (21, 21)) * (1 + 0.6 * self.noise(cover.shape, 20)) - 130
            cover = cv2.convertScaleAbs(leaves.clip(0, None), alpha=10)
        sprite = lifted(cv2.merge([cv2.resize(self.place(0)[..., :3], (100, 100)), cover]))
        actor = self.anywhere(
            sprite, self.ratio(0.4, 1.3) if sprite.shape[1] < 45 else self.ratio(0.2, 0.6), False
        )
        return Mover(actor, clip.pan * self.between(0, 0.8))

    def followed(self, clip: Clip) -> Clip:
        """The clip from a camera that moves, often with its subject."""
        leads = clip.subjects and self.chance(0.7)
        clip.pan = -clip.subjects[0].velocity * self.between(0.5, 1.15) if leads else self.velocity(0.2, 5)
        clip.zoom = self.about(0.01) * self.chance(0.3)
        if self.chance(0.6):
            clip.parallax = self.noise(self.shape, 3)[..., None] * np.float32(
                clip.pan * self.between(0, 0.15)
            )
        if self.chance(0.25):
            clip.movers.append(self.obstacle(clip))
        return clip

    def staged(self, backdrop: np.ndarray, keeps_subject: bool, movers: list[Mover]) -> Clip:
        clip = Clip(backdrop[None], keeps_subject, movers)
        if self.chance(0.15):
            clip.ripples = self.noise(self.shape, 3).clip(0, 1) * np.float32(self.ratio(0.2, 1.5))
        return clip

    # Kinds of clip

    def real(self, fixed: bool) -> Clip:
        videos = (self.stills.fixed_camera if fixed else None) or self.stills.moving_camera
        video = self.one_of(videos)
        rows, columns = video.shape[1:3]
        high, wide = int(rows * self.between(0.7, 1)), int(columns * self.between(0.6, 1))
        top, left = self.rng.integers(rows - high + 1), self.rng.integers(columns - wide + 1)
        video = video[:, top : top + high, left : left + wide][:, :, :: self.one_of((1, -1))]
        self.shape = high, wide
        clip = Clip(video, True, is_filmed_by_hand=videos is self.stills.moving_camera)
        clip.time, clip.step = self.rng.integers(2 * len(video)), self.one_of((1, 2, 3), (65, 25, 10))
        clip.recolouring = (*self.rng.permutation(3), 3) if self.chance(0.4) else clip.recolouring
        return clip

    def photograph_in_motion(self) -> Clip:
        """A photograph's subject sets off from where it stood."""
        picture = self.view(
            self.one_of(self.one_of((self.stills.salient, self.stills.bodies), (9, 1))), 0.5, 1.1
        )
        parts, labels, boxes, _ = cv2.connectedComponentsWithStats((picture[..., 3] > 127).view(np.uint8))
        if parts < 2:
            return self.photograph_in_motion()
        x, y, wide, high, _ = boxes[largest := 1 + boxes[1:, cv2.CC_STAT_AREA].argmax()]
        sprite = lifted(cv2.copyTo(picture, cv2.dilate((labels == largest).view(np.uint8), None)))
        sprite = sprite[:-2] if y + high == self.shape[0] else sprite
        actor = Actor(
            sprite, np.array([wide, high]) / 2 + 2, np.array([x + wide / 2, y + high / 2]), 1, 0, True
        )
        actor.scale = self.ratio(0.45, 1) if self.chance(0.3) and y + high < self.shape[0] else 1
        velocity = self.velocity(0.2, 6) * (1, 0.4)
        return self.staged(self.emptied(picture), False, [Mover(actor, velocity, self.one_of((0.2, 1, 2)))])

    def emptied(self, picture: np.ndarray) -> np.ndarray:
        """The picture with its subject painted over."""
        hole = cv2.dilate(picture[..., 3], np.ones((5, 5), np.uint8))
        small, small_hole = (cv2.resize(p, (32, 32), interpolation=cv2.INTER_AREA) for p in (picture, hole))
        fill = cv2.inpaint(np.ascontiguousarray(small[..., :3]), small_hole, 1, cv2.INPAINT_TELEA)
        texture = np.roll(picture[..., :3], self.rng.integers(40, 100, 2), (0, 1))
        detail = cv2.subtract(texture, cv2.blur(texture, (7, 7)), dtype=cv2.CV_16S)
        fill = cv2.add(cv2.resize(fill, self.shape[::-1]), detail, dtype=cv2.CV_8U)
        return cv2.merge([cv2.copyTo(fill, hole, np.ascontiguousarray(picture[..., :3])), hole * 0])

    def passing(self) -> Clip:
        """Something moves before something else that stands out as much."""
        backdrop = (
            self.view(self.one_of(self.stills.salient_things), 0.6, 1.3)
            if self.chance(0.7)
            else self.place()
            if self.chance(0.6)
            else self.cluttered_wall()
        )
        movers = [self.mover(self.ratio(0.2, 1), True) for _ in range(self.one_of((1, 2), (9, 1)))]
        return self.staged(backdrop, False, movers)

    def cluttered_wall(self) -> np.ndarray:
        wall = self.wall()
        paste(
            wall,
            self.anywhere(self.one_of((self.thing, self.blob))(), self.ratio(0.2, 0.6), True).layer(
                self.shape
            ),
            True,
        )
        return wall

    def traffic(self) -> Clip:
        """A place, as a security camera sees it."""
        size, count = self.ratio(0.12, 0.8), self.one_of((0, 1, 2, 3, 6), (8, 35, 27, 20, 10))
        movers = [self.mover(size * self.ratio(0.7, 1.4), True) for _ in range(count)]
        return self.staged(self.furnished(12).backdrop, False, movers)

    def still_life(self, company: float = 0.3) -> Clip:
        """What stands out never moves. When something else does, only a person remains the subject too."""
        is_person = self.chance(0.35)
        pictures = (
            self.one_of((self.stills.portraits, self.stills.salient_people))
            if is_person
            else self.stills.salient_things
        )
        movers = [self.mover(self.ratio(0.2, 0.6), True)] if self.chance(company) else []
        if self.chance(company):
            movers.append(Mover(self.reaching(self.arm(), 0.4, 0.9), self.velocity(), 1))
        return self.staged(self.view(self.one_of(pictures), 0.8, 1.2), is_person or not movers, movers)

    def at_a_desk(self, hands_only: bool = False) -> Clip:
        """Sitters hardly move, or not at all. Their arms do."""
        kinds = {self.call: 45, self.arms_alone: 30, self.seated: 10, self.arriving: 7, self.nobody: 8}
        if hands_only:
            kinds |= {self.signer: 70, self.group: 10}
        scene, movers = self.one_of([*kinds], [*kinds.values()])(), []
        for actor in scene.actors:
            is_arm = actor.pace > 0.3
            if is_arm:
                movers.append(Mover(actor, self.velocity(0.5, 9), 1))
            elif actor.is_subject or not actor.pace:
                sway = self.velocity(0.03, 1) * (actor.is_subject and self.chance(0.6)) * (1, 0)
                movers.append(Mover(actor, sway, 0.15 * sway.any()))
            actor.is_subject &= is_arm or not hands_only
        return Clip(scene.backdrop[None], not hands_only, movers)

    def signer(self) -> Scene:
        """Hands before a body."""
        scene = self.one_of((self.portrait, self.passer_by, self.snapshot, self.call))()
        for _ in range(self.one_of((0, 1, 2), (1, 4, 5))):
            hand = (self.arm() if self.chance(0.9) else self.blob())[: self.rng.integers(165, 230)].copy()
            hand[-1] = 0
            scene.actors.append(
                self.whole(hand, self.rng.uniform((0.2, 0.3), (0.8, 0.85)), self.ratio(0.22, 0.6))
            )
            scene.actors[-1].turn, scene.actors[-1].pace = self.about(100), 0.35
        return scene

    def grainy_wall(self) -> np.ndarray:
        wall = self.wall()
        grain = self.between(0, 12) * self.noise(self.shape, self.rng.integers(15, 90))[..., None]
        return cv2.convertScaleAbs(wall + grain * (1, 1, 1, 0))

    def in_sunlight(self) -> Clip:
        """Plain things on plain ground, where only the ground's grain tells a hard shadow from a thing."""
        is_sunny, movers = self.chance(0.6), []
        ground = self.grainy_wall() if self.chance(0.7) else self.place()
        away = self.velocity(0.25, 0.7)
        for _ in range(self.one_of((1, 2, 3), (50, 40, 10))):
            size = self.ratio(0.18, 0.55)
            mover = self.mover(size, True, self.blob() if self.chance(0.6) else None)
            mover.liveliness *= self.chance(0.5)
            mover.actor.shadow = (
                (*away * size * self.shape[0], self.between(0.35, 0.75), self.softness())
                if is_sunny
                else None
            )
            movers.append(mover)
        return self.staged(ground, False, movers)

    def puppets(self) -> Clip:
        """Arms of one flat colour, whose motion shows only at their edges, before a body that rests."""
        scene = Scene(self.grainy_wall() if self.chance(0.7) else self.place())
        body = self.cartoon(creatures=0.2)[:-2] if self.chance(0.6) else self.sitter()
        sitter = self.actor(body, (0.5, 1), (self.between(0.3, 0.7), 1.03), self.between(0.6, 0.95), False)
        paste(scene.backdrop, sitter.layer(self.shape), False)
        movers = []
        for _ in range(self.one_of((1, 2))):
            cover = self.arm()[..., 3].copy()
            if self.chance(0.5):  # a mitten
                cover[:], middle, radius = 0, cover.shape[1] // 2, int(self.between(25, 45))
                cv2.circle(cover, (middle, FINGERTIPS + radius), radius, 255, cv2.FILLED)
                cv2.line(cover, (middle, FINGERTIPS + radius), (middle, len(cover)), 255, int(radius * 1.2))
            arm = self.reaching(painted(cover, self.colour()), 0.45, 0.9)
            movers.append(Mover(arm, self.velocity(0.4, 6), self.one_of((0, 0.5))))
        return Clip(scene.backdrop[None], False, movers)

    def unaided(self) -> Clip:
        self.shape = self.one_of(SHAPES, (50, 35, 5, 10))
        kinds = {
            lambda: self.real(fixed=False): 15,
            lambda: self.real(fixed=True): 7,
            lambda: self.followed(self.with_scenery(self.photograph_in_motion())): 17,
            lambda: self.followed(self.passing()): 9,
            lambda: self.followed(self.still_life(company=0)): 3,
            self.photograph_in_motion: 3,
            self.passing: 12,
            self.traffic: 17,
            self.still_life: 8,
            self.at_a_desk: 15,
            self.in_sunlight: self.sunlight,
        }
        return self.one_of([*kinds], [*kinds.values()])()

    def with_scenery(self, clip: Clip) -> Clip:
        for _ in range(self.one_of((0, 1, 2), (50, 35, 15))):
            paste(clip.backdrops[0], self.mover(self.ratio(0.2, 0.7), False).actor.layer(self.shape), True)
        return clip

    def moving_only(self) -> Clip:
        self.shape = self.one_of(SHAPES, (50, 35, 5, 10))
        if self.is_hard and self.chance(0.2):
            return self.puppets()
        return (
            self.at_a_desk(hands_only=True)
            if self.chance(0.85)
            else self.one_of((self.passing, self.traffic))()
        )

    def chosen(self) -> Clip:
        """One thing is the subject, and others move too."""
        self.shape = self.one_of(SHAPES, (35, 40, 20, 5))
        kinds = {
            lambda: self.real(fixed=False): 24,
            self.photograph_in_motion: 42,
            self.passing: 14,
            self.still_life: 5,
            self.one_of_many: 7,
            self.at_a_desk: 14 + 12 * self.is_subtle,
            self.traffic: 8,
            self.in_sunlight: 22 * self.is_hard,
        }
        clip = self.one_of([*kinds], [*kinds.values()])()
        own = clip.keeps_subject and clip.backdrops[0, ..., 3].any()
        first = None if own or not clip.subjects else self.one_of(clip.subjects)
        for mover in clip.movers:
            mover.actor.is_subject = mover is first
        if first and self.chance(0.5 if first.actor.pace > 0.3 else 0.08):
            first.part = self.part_of(first.actor)
        if self.chance(0.55 if first else 0.3):
            self.add_rival(clip, first)
        return self.followed(clip) if len(clip.backdrops) == 1 and self.chance(0.55) else clip

    def part_of(self, actor: Actor) -> np.ndarray:
        """One end of it gets another colour, as a glove has."""
        part, edge = actor.sprite.copy(), int(len(actor.sprite) * self.between(0.45, 0.7))
        light = cv2.cvtColor(part, cv2.COLOR_RGBA2GRAY) / np.float32(255)
        part = painted(np.ascontiguousarray(part[..., 3]), self.colour(), 0.7 + 0.6 * light)
        part[edge:] = 0
        return part

    def one_of_many(self) -> Clip:
        picture = self.numbered()
        picture[..., 3] = 255 * (picture[..., 3] == self.sizeable(picture[..., 3]))
        return self.staged(picture, True, [])

    def add_rival(self, clip: Clip, subject: Mover | None) -> None:
        clip.has_twin = bool(subject) and self.chance(0.3)
        rival = self.mover(self.ratio(0.25, 0.8), False)
        if subject:
            size = len(subject.actor.sprite) * subject.actor.scale
            if clip.has_twin:
                sprite = self.relit(subject.actor.sprite, 0.8, 1.15)
                rival.actor = self.whole(sprite, (0, 0), size / self.shape[0] * self.ratio(0.7, 1.2), False)
            rival.actor.place = subject.actor.place + size * self.velocity(0.4, 1.2)
        clip.movers.insert(self.one_of((0, len(clip.movers))), rival)

    def numbered(self) -> np.ndarray:
        """A view of an everyday scene, whose alpha numbers its things."""
        picture = self.one_of(self.stills.instances)
        rows, columns = picture.shape[:2]
        high, wide = int(rows * self.between(0.55, 1)), int(columns * self.between(0.55, 1))
        top, left = self.rng.integers(rows - high + 1), self.rng.integers(columns - wide + 1)
        part = picture[top : top + high, left : left + wide][:, :: self.one_of((1, -1))]
        colours = cv2.resize(part[..., :3], self.shape[::-1], interpolation=cv2.INTER_AREA)
        numbers = cv2.resize(part[..., 3], self.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        return np.dstack([colours[..., self.rng.permutation(3)] if self.chance(0.3) else colours, numbers])

    def sizeable(self, numbers: np.ndarray) -> int:
        """The number of one of the things that are not specks, or 255 if there is none."""
        areas = np.bincount(numbers.ravel())[1:]
        found = np.flatnonzero(areas > 0.008 * numbers.size)
        return 1 + self.one_of(found, areas[found] ** 0.3) if len(found) else 255
