"""Batches for the subject network: what stands out, what was clicked, what moves, and what was chosen."""

from collections import deque

import cv2
import numpy as np
from camera import Camera
from clicks import Clicks
from data import Stills
from episodes import WORKING, Episode, Sample
from footage import SHAPES, Clip
from schedule import Cycle, position

from enhstream.models.network import as_bytes
from enhstream.models.subject import Looks, Marks, Sight
from enhstream.track.tracker import Tracker
from enhstream.vision.change import brightening
from enhstream.vision.history import History, Rates
from enhstream.vision.motion import Movement, movement
from enhstream.vision.resample import fitted, resized

CYCLES = (
    Cycle(steady=96_000, falling=368_000),
    Cycle(steady=8_000, falling=120_000, rate=0.45),
    Cycle(steady=8_000, falling=136_000, rate=0.35),
    Cycle(steady=4_000, falling=76_000, rate=0.25),
    Cycle(steady=4_000, falling=60_000, rate=0.25),
)
SUNLIGHT = (0, 14, 22, 80, 30)  # in each cycle
WAITING = 64  # episodes that wait their turn, so that neighbouring batches share none


class SubjectBatches(Clicks):
    def __init__(self, stills: Stills, seed: int) -> None:
        super().__init__(stills, seed)
        self.waiting: deque[tuple[Episode[None], Sample]] = deque()
        self.shown: list[Episode[None]] = []

    def batch(self, size: int, seen: int) -> tuple[list[np.ndarray], np.ndarray]:
        """The network's inputs, and N×H×W uint8 targets."""
        cycle = CYCLES.index(position(CYCLES, seen)[0])
        self.is_hard, self.is_subtle, self.sunlight = cycle > 0, cycle > 1, SUNLIGHT[cycle]
        kinds = {
            self.still: 130 if self.is_hard else 560,
            self.choice: 205,
            lambda: self.video(self.unaided()): 135 if self.is_hard else 115,
            lambda: self.video(self.moving_only(), moving_only=True): 45 if self.is_hard else 18,
            lambda: self.video(self.chosen(), is_chosen=True): 150 if self.is_hard else 100,
        }
        while len(self.waiting) < WAITING + size:
            self.resume(self.one_of([*kinds], [*kinds.values()])(), None)
        self.shown, samples = zip(*(self.waiting.popleft() for _ in range(size)), strict=True)
        inputs, targets = zip(*samples, strict=True)
        return [np.stack([one[name] for one in inputs]) for name in inputs[0]], np.stack(targets)

    def answered(self, chances: np.ndarray, keys: np.ndarray) -> None:
        for episode, *answer in zip(self.shown, chances, keys, strict=True):
            self.resume(episode, answer)

    def resume(self, episode: Episode[None], answer: list[np.ndarray] | None) -> None:
        try:
            self.waiting.append((episode, episode.send(answer)))
        except StopIteration:
            return

    def still(self) -> Episode[None]:
        """A first look, and at times a closer one."""
        self.shape = self.one_of(SHAPES, (30, 40, 15, 15))
        kinds = {
            self.photograph: 78,
            self.on_plain_backdrop: 7,
            lambda: self.draw(
                self.one_of((self.call, self.call, self.seated, self.group, self.arms_alone))()
            ): 9,
            lambda: self.draw(self.portrait()): 2,
            lambda: self.view(self.one_of(self.stills.rooms), 1, 1.8, 6): 3,
            self.wall: 1,
            self.in_the_sun: 2.5,
        }
        scene = self.one_of([*kinds], [*kinds.values()])()
        image = Camera(self, self.chance(0.75)).shoot(scene) if self.chance(0.8) else scene[..., :3].copy()
        sight = Sight(image, np.zeros(fitted(image.shape, WORKING), np.float32), brightening(image))
        chance, _ = yield from self.ask(sight, sight.whole, scene[..., 3])
        if self.chance(0.25):
            small = resized(image, chance.shape)
            sight = sight._replace(rough=self.spoiled(chance, small) if self.chance(0.4) else chance)
            yield from self.ask(sight, self.close(sight), scene[..., 3])

    def video(self, clip: Clip, is_chosen: bool = False, moving_only: bool = False) -> Episode[None]:
        camera = Camera(self, is_good=self.chance(0.7))
        shape = fitted(clip.backdrops.shape[1:], WORKING)

        def shot(flash: bool = False) -> tuple[Sight, np.ndarray, np.ndarray, np.ndarray]:
            drawn, striking = self.filmed(clip)
            image = camera.shoot(drawn)
            if flash:
                image = cv2.convertScaleAbs(image, alpha=self.ratio(1, 4), beta=self.between(0, 130))
            small, truth = resized(image, shape), np.ascontiguousarray(drawn[..., 3])
            sight = Sight(image, resized(truth, shape) * np.float32(1 / 255), brightening(small))
            return sight, small, truth, striking

        sight, small, truth, striking = shot()
        chosen = None
        if is_chosen:
            if sight.rough.sum() < 40:
                return
            window = self.close(sight)
            boxed = sight._replace(
                rough=sight.rough * 0, marks=Marks(box=self.box(truth > 127)), is_chosen=True
            )
            _, keys = yield from self.ask(boxed, window, truth)
            chosen = Looks.of(keys, sight.rough[window])
        mask = sight.rough
        if not is_chosen and self.chance(0.12):  # the first look missed it
            mask = mask * (clip.keeps_subject and len(clip.backdrops) == 1)
        history = History.begun(small, as_bytes(mask))

        # Time passes unseen, with the true masks.
        for _ in range(
            self.one_of((0, 1, 2), (35, 45, 20)) if clip.camera_is_still else self.chance(0.7 * is_chosen)
        ):
            self.play(
                clip, self.rng.integers(4, 40 if len(clip.backdrops) > 1 or clip.camera_is_still else 10)
            )
            sight, small, truth, striking = shot()
            mask = sight.rough
            if clip.camera_is_still:
                history = history._replace(background=history.background.exposed_as(small))
                history = history.updated(
                    small, as_bytes(mask), Movement.none(shape), Rates(self.between(0.3, 1))
                )
                history = history._replace(seen=history.seen * np.float32(self.ratio(1, 10)))
            else:
                history = History.begun(small, as_bytes(mask))
        if self.chance(0.7):
            mask = self.spoiled(mask, small)
        if not is_chosen and (truth.any() or not clip.camera_is_still) and self.chance(0.55):
            # The first look took the wrong thing, which was then never seen as background.
            wrong = resized(striking, shape)
            mask = np.maximum(mask * self.chance(0.8), wrong * np.float32(1 / 255))
            history = history._replace(seen=history.seen * (wrong < 128))
        for mover in clip.subjects:
            if mover.actor.shadow and self.chance(0.4):  # and its shadow
                x, y = np.multiply(mover.actor.shadow[:2], shape[0] / len(truth))
                mask = np.maximum(mask, cv2.warpAffine(mask, np.array([[1, 0, x], [0, 1, y]]), shape[::-1]))
            if self.is_subtle and mover.part is not None and self.chance(0.4):  # and the rest of it
                whole = np.ascontiguousarray(mover.actor.layer(truth.shape)[..., 3])
                mask = np.maximum(mask, resized(whole, shape) * np.float32(1 / 255))
        if self.is_hard and not is_chosen and self.chance(0.45 if moving_only else 0.05):
            # Nothing has been found yet, so the subject is part of the background.
            mask, history = mask * 0, History.begun(small, as_bytes(mask * 0))
        history = history._replace(background=history.background._replace(subject=as_bytes(mask)))
        tracker = Tracker(small, history, chosen, chosen)

        for _ in range(self.one_of((2, 4, 6, 9), (25, 35, 25, 15))):
            self.surprise(clip, is_chosen)
            self.play(clip)
            sight, small, truth, _ = shot(flash=self.chance(0.015))
            rates = Rates(self.ratio(0.03, 0.3), self.ratio(0.15, 0.4), self.ratio(0.1, 0.5))
            moved = movement(small, tracker.picture)
            tracker, sight = tracker.shown(sight.image, small, moved, rates, moving_only)
            is_close = self.chance(0.85 if is_chosen and sight.rough.max() > 0.5 else 0.4)
            window = self.close(sight) if is_close else sight.whole
            mask, keys = yield from self.ask(sight, window, truth)
            if self.chance(0.12):
                mask = self.spoiled(mask, small)
            tracker = tracker.told(small, sight, mask, Looks.of(keys, mask[window]), moved, rates)

    def surprise(self, clip: Clip, is_chosen: bool) -> None:
        """Subjects go and come back elsewhere, and the scene may cut."""
        if len(clip.backdrops) > 1:
            if is_chosen and self.chance(0.02):
                clip.time += self.rng.integers(5, 30)
            return
        self.shape = clip.backdrops.shape[1:3]
        for mover in clip.subjects:
            actor = mover.actor
            returns, leaves = (0.2, 0.14) if self.is_hard else (0.28, 0.1)
            if not clip.has_twin and self.chance(returns if actor.is_away else leaves if is_chosen else 0.04):
                actor.is_away, mover.rests = not actor.is_away, False
                actor.place = np.add(actor.place, (self.about(self.shape[1] / 3), 0))
        if self.chance(0.02) and not clip.keeps_subject:
            clip.backdrops = (
                self.view(self.one_of(self.stills.salient), 0.8, 1.3) if is_chosen else self.place()
            )[None]
