"""Clips of several things that touch, cross and resemble each other, so that standing out is of no use."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from training import dice
from training.data import Library
from training.scenes.layers import (
    Clip,
    Layer,
    Warp,
    bending,
    chained,
    course,
    pose,
    striding,
    to_pixels,
    wave,
)

BUSY = 2, 7  # the frames between which things meet


class Cutout(NamedTuple):
    frames: Sequence[np.ndarray]
    middles: Sequence[complex]
    length: float
    height: float

    @classmethod
    def of(cls, frames: Sequence[np.ndarray]) -> Cutout:
        """The middle of a thing in a video is known only roughly, so it keeps some of its own motion."""
        known = np.linspace(0, len(frames) - 1, 1 + len(frames) // 12).astype(int)
        x, y, wide, high = np.transpose([cv2.boundingRect(frames[one][..., 3] >> 7) for one in known])
        middles = np.interp(np.arange(len(frames)), known, x + wide / 2 + 1j * (y + high / 2))
        return cls(frames, middles, max(wide.mean(), high.mean(), 8), max(high.mean(), 8))

    def layer(self, *warps: Warp, **more: object) -> Layer:
        return Layer(self.frames, chained(*warps, to_pixels(self.middles, self.length)), **more)


def any_clip(library: Library) -> Clip:
    kinds = {filmed: 27, photographed: 20, everyday: 9, street: 21, jumble: 17, sitters: 6}
    return dice.one_of(kinds)(library)


# Things


def excerpt(video: np.ndarray) -> np.ndarray:
    """From any frame, either way, at up to three times the speed."""
    video = video[:: dice.one_of((1, -1))]
    return video[dice.rng.integers(max(1, len(video) - 16)) :: dice.one_of({1: 55, 2: 30, 3: 15})]


def instance(picture: np.ndarray, number: int | None = None) -> np.ndarray:
    """A picture whose alpha numbers its things, with only one of them marked."""
    number = number or dice.one_of(sizeable(picture) or [1])
    return marked(picture, picture[..., 3] == number)


def marked(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return cv2.insertChannel(cv2.GaussianBlur(mask * np.uint8(255), (3, 3), 0.6), picture.copy(), 3)


def sizeable(picture: np.ndarray) -> list[int]:
    areas = np.bincount(picture[::4, ::4, 3].ravel())
    return [number for number in np.flatnonzero(areas > 0.008 * areas.sum()).tolist() if number]


def figure(library: Library) -> Cutout:
    return Cutout.of(
        [dice.one_of(library.bodies) if dice.chance(0.6) else instance(dice.one_of(library.walkers))]
    )


def blob() -> Cutout:
    """A plain shape, at times with a spot on it."""
    picture, sides = np.full((128, 128, 4), (*colour(), 0), np.uint8), dice.one_of((3, 4, 4, 6, 40, 40, 40))
    corners = 60 * np.exp(2j * np.pi * (np.arange(sides) + 0.5) / sides)
    corners = np.c_[corners.real, corners.imag * dice.between(0.6, 1)] + 64
    cover = cv2.fillPoly(np.zeros((128, 128), np.uint8), [corners.astype(np.int32)], 255, cv2.LINE_AA)
    if dice.chance(0.4):
        cv2.circle(
            picture, dice.rng.integers(45, 83, 2).tolist(), int(dice.between(6, 25)), colour(), cv2.FILLED
        )
    return Cutout.of([cv2.insertChannel(cover, picture, 3)])


def anything(library: Library) -> Cutout:
    kinds = {
        lambda: Cutout.of(excerpt(dice.one_of(library.moving_camera))): 40,
        lambda: Cutout.of([dice.one_of(library.salient)]): 42,
        lambda: Cutout.of([instance(dice.one_of(library.things))]): 4,
        lambda: Cutout.of([dice.one_of(library.hands)]): 2,
        lambda: figure(library): 8,
        blob: 4,
    }
    return dice.one_of(kinds)()


def colour() -> list[int]:
    vivid = 255 * dice.rng.random(3) ** 2
    return (vivid + (dice.ratio(15, 250) - vivid) * dice.one_of((0, 0, 0.5, 0.95))).astype(int).tolist()


def recolouring(boldness: float = 0.4) -> np.ndarray:
    """3×4. With the chance `boldness`, the channels change places."""
    mix = np.eye(3)[dice.rng.permutation(3)] if dice.chance(boldness) else np.eye(3)
    mix = mix * dice.ratio(0.7, 1.2) * dice.rng.uniform(0.93, 1.07, (3, 1))
    return np.column_stack([mix, np.full(3, dice.about(10))]).astype(np.float32)


def velocity(size: float, low: float = 0.01, high: float = 0.22) -> complex:
    way = complex(*dice.rng.normal(0, (1, 0.35)))
    return size * dice.ratio(low, high) * way / abs(way)


def mover(cutout: Cutout, size: float, path: Warp) -> Layer:
    life = dice.one_of((0.3, 1, 1.5)) * (1 if len(cutout.frames) == 1 else 0.4)
    warps = path, pose(size, dice.about(0.25), life), bending(0.02 * life)
    return cutout.layer(
        *warps, colours=recolouring(), flicker=0.12 * life, smear=dice.one_of({1: 8, 3: 2, 5: 1})
    )


def passing(place: complex, size: float) -> Warp:
    """A course that goes by a place while the clip is busy."""
    beside = place + size * dice.one_of((0.25, 0.25, 0.7)) * complex(dice.about(1.3), dice.about(0.8))
    return course(beside, dice.between(*BUSY), velocity(size), 0.04 * size * dice.rng.random())


def joined(library: Library, clip: Clip, cutout: Cutout, place: complex, size: float, count: int) -> Clip:
    """The clip with more things, which pass before or behind its last layer. Some are twins of `cutout`."""
    host = clip.layers[-1]
    for _ in range(count):
        if dice.chance(0.3):
            frames = cutout.frames
            twin = Cutout.of(excerpt(frames)) if len(frames) > 1 else cutout
            layer = mover(twin, size * dice.ratio(0.7, 1.25), passing(place, size))
            if dice.chance(0.65):
                layer.colours, layer.has_twin, host.has_twin = host.colours * dice.ratio(0.9, 1.1), True, True
        else:
            layer = mover(anything(library), size * dice.ratio(0.45, 1.5), passing(place, size))
        clip.layers.insert(dice.one_of((1, len(clip.layers))), layer)
    if dice.chance(0.15):
        clip.layers.append(obstacle(library, place, size))
    return clip


def obstacle(library: Library, place: complex, size: float) -> Layer:
    """A pole, a board or a bush before the camera."""
    cover = np.zeros((100, 100), np.uint8)
    if dice.chance(0.65):
        width = int(dice.one_of((dice.ratio(2, 8), dice.ratio(6, 25))))
        cv2.line(cover, (50, 0), (50 + int(dice.about(15)), 99), 255, width, cv2.LINE_AA)
    else:
        leaves = cv2.blur(cv2.circle(cover, (50, 50), 30, 255, cv2.FILLED), (21, 21))
        cover = cv2.convertScaleAbs(
            (leaves * (1 + 0.7 * dice.noise(cover.shape, 22)) - 150).clip(0), alpha=10
        )
    picture = cv2.insertChannel(cover, cv2.resize(dice.one_of(library.rooms)[40:140, 40:140], cover.shape), 3)
    path = course(place + size * dice.about(0.6), 4, velocity(size) * dice.chance(0.5))
    return Cutout([picture], [50 + 50j], 100, 100).layer(path, pose(size * dice.ratio(1, 2)), is_thing=False)


def shadow(cutout: Cutout, path: Warp, size: float, fall: complex, depth: float) -> Layer:
    """On the ground, from the feet. `fall` is where the top of the head lies, in heights."""

    def flat(points: np.ndarray, time: float) -> np.ndarray:
        points = points / size - 0.5j
        along = points.imag / fall.imag
        return points.real - along * fall.real + 1j * (0.5 - along)

    return cutout.layer(path, flat, is_thing=False, colours=np.zeros((3, 4), np.float32), opacity=depth)


# Places and cameras


def backdrop(library: Library, height: float = 1.2) -> Layer:
    """Something at least as striking as what is before it, `height` high and mirrored beyond that."""
    kinds = {
        lambda: excerpt(dice.one_of(library.moving_camera)): 25,
        lambda: [dice.one_of(library.salient)]: 25,
        lambda: [dice.one_of(library.things)]: 15,
        lambda: [dice.one_of(library.walkers)]: 8,
        lambda: [dice.one_of(library.rooms)]: 15,
        lambda: [wall()]: 8,
    }
    return scenery(dice.one_of(kinds)(), height * dice.ratio(0.8, 1.3))


def scenery(frames: Sequence[np.ndarray], height: float) -> Layer:
    rows, columns = frames[0].shape[:2]
    whole = Cutout(frames, [complex(columns, rows) / 2], rows, rows)
    return whole.layer(pose(height), is_thing=False, is_backdrop=True, colours=recolouring(0.25))


def wall() -> np.ndarray:
    light = 1 + dice.between(0, 0.15) * dice.noise((192, 192), 2)
    light += dice.one_of((0, 0.1)) * dice.rng.random() * dice.noise((192, 192), dice.rng.integers(9, 90))
    return cv2.convertScaleAbs(cv2.merge([light * level for level in (*colour(), 0)]))


def any_width() -> float:
    return dice.one_of({16 / 9: 55, 4 / 3: 35, 1: 5, 0.65: 5})


def handheld(reach: float) -> Warp:
    across, down, shake = wave(reach, 0.1), wave(reach / 2, 0.1), wave(reach / 12, 1.2)
    zoom, roll = wave(reach / 2, 0.06), wave(reach / 3, 0.1)
    return lambda points, time: (
        points * np.exp(zoom(time) + 1j * roll(time)) + across(time) + 1j * (down(time) + shake(time))
    )


def emptied(picture: np.ndarray) -> np.ndarray:
    """The picture with what is marked painted over."""
    hole = cv2.dilate(picture[..., 3], np.ones((5, 5), np.uint8))
    small, small_hole = (cv2.resize(one, (32, 32), interpolation=cv2.INTER_AREA) for one in (picture, hole))
    fill = cv2.inpaint(np.ascontiguousarray(small[..., :3]), small_hole, 1, cv2.INPAINT_TELEA)
    fill = cv2.resize(cv2.cvtColor(fill, cv2.COLOR_RGB2RGBA), hole.shape[::-1])
    texture = np.roll(picture, dice.rng.integers(40, 100, 2), (0, 1))
    detail = cv2.subtract(texture, cv2.blur(texture, (7, 7)), dtype=cv2.CV_16S)
    return cv2.copyTo(cv2.add(fill, detail, dtype=cv2.CV_8U), hole, picture.copy())


def parts(picture: np.ndarray) -> list[np.ndarray]:
    """What is marked, split in two along its own edges: a rider and a horse, or a sleeve and a hand."""
    mask = picture[..., 3] > 127
    if len(inner := np.argwhere(cv2.erode(mask.view(np.uint8), None, iterations=4))) < 200:
        return [picture]
    seeds = (3 * ~mask).astype(np.int32)
    for number in (1, 2):
        cv2.circle(seeds, dice.one_of(inner)[::-1].tolist(), 4, number, cv2.FILLED)
    first = cv2.watershed(cv2.medianBlur(np.ascontiguousarray(picture[..., :3]), 5), seeds) == 1
    first = cv2.morphologyEx(first.view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    first = cv2.dilate(first, None).view(bool) & mask
    return [picture, marked(picture, first)] if 0.12 < first.sum() / mask.sum() < 0.7 else [picture]


# Kinds of clip


def framed(frames: Sequence[np.ndarray], zoom: float) -> tuple[Layer, float]:
    """A picture or a video that fills the scene, and the scene's width."""
    rows, columns = frames[0].shape[:2]
    return scenery(frames, zoom), columns / rows


def found_in(back: Layer, cutout: Cutout) -> tuple[complex, float]:
    """The place and size in the scene of a thing in the backdrop, while the clip is busy."""
    origin, across, down = back.warp(np.array([0, 1, 1j]), 4)
    offset = cutout.middles[min(4, len(cutout.middles) - 1)] - origin
    place = complex(offset.real / (across - origin).real, offset.imag / (down - origin).imag)
    return place, cutout.length / abs(down - origin)


def filmed(library: Library) -> Clip:
    video = excerpt(dice.one_of(library.moving_camera))
    (back, width), cutout = framed(video, dice.between(1.02, 1.2)), Cutout.of(video)
    clip = Clip(
        [back, replace(back, is_thing=True, is_backdrop=False)],
        width,
        handheld(0.03 * dice.rng.random()),
        is_staged=False,
    )
    return joined(library, clip, cutout, *found_in(back, cutout), dice.one_of({0: 33, 1: 50, 2: 17}))


def photographed(library: Library) -> Clip:
    """A photograph's subject keeps its true edges, and stirs or sets off from where it stood."""
    picture = dice.one_of(
        getattr(library, dice.one_of({"salient": 82, "bodies": 8, "portraits": 7, "hands": 3}))
    )
    sets_off, cutout = dice.chance(0.5), Cutout.of([picture])
    back, width = framed([emptied(picture) if sets_off else picture], dice.between(1.05, 1.2))
    place, size = found_in(back, cutout)
    camera, own = chained(handheld(dice.ratio(0.02, 0.1)), bending(0.008)), back.warp
    if sets_off:
        camera = camera if dice.chance(0.6) else handheld(0)
        own = chained(course(0, 0, velocity(size, 0.004, 0.08)), bending(0.025 * size), back.warp)
    pieces = parts(picture) if dice.chance(0.35) else [picture]
    front = [Layer([piece], own, colours=back.colours) for piece in pieces]
    clip = Clip([back, *front], width, camera, is_staged=sets_off and len(pieces) == 1)
    return joined(library, clip, cutout, place, size, dice.one_of({0: 45, 1: 43, 2: 12}))


def everyday(library: Library) -> Clip:
    """Real things that touch, each of which sways by itself."""
    picture = dice.one_of(dice.one_of((library.things, library.walkers)))
    back, width = framed([picture], dice.between(1.05, 1.3))
    pieces = [instance(picture, number) for number in dice.rng.permutation(sizeable(picture) or [1])[:3]]
    front = [Layer([piece], chained(bending(0.004), back.warp), colours=back.colours) for piece in pieces]
    clip, cutout = (
        Clip([back, *front], width, chained(handheld(0.08), bending(0.01)), is_staged=False),
        Cutout.of(pieces[-1:]),
    )
    return joined(library, clip, cutout, *found_in(back, cutout), dice.one_of({0: 60, 1: 40}))


def street(library: Library) -> Clip:
    """People of much the same height and dress, who walk side by side and past each other."""
    size, pace, gloom = dice.ratio(0.15, 0.75), dice.ratio(0.015, 0.13), dice.one_of((1, 0.75, 0.5))
    fall = complex(dice.about(0.8), dice.one_of((-1, 1)) * dice.between(0.08, 0.4))
    depth, slope = dice.between(0.15, 0.5) * dice.chance(0.35), dice.one_of((0.05, 0.15, 0.4))
    back = backdrop(library, min(1.2, 3 * size))
    if library.fixed_camera and dice.chance(0.15):
        back = scenery(excerpt(dice.one_of(library.fixed_camera))[:60], min(1.2, 4 * size))
    back.frames = back.frames[:1] if dice.chance(0.5) else back.frames
    shadows, people, colours = [], [], recolouring(0.2)
    greying = np.float32(gloom * np.eye(3) + (1 - gloom) / 3) * np.float32(gloom)
    for nearness in np.sort(dice.rng.uniform(-1, 1, dice.one_of({2: 30, 3: 30, 4: 25, 6: 15}))):
        cutout, height = figure(library), size * (1 + 0.15 * nearness) * dice.ratio(0.92, 1.08)
        speed = size * pace * dice.one_of({-1: 4, 1: 5, 0.05: 1}) * dice.ratio(0.7, 1.3)
        place = size * complex(dice.about(0.6), slope * nearness)
        path = course(place, dice.between(0, 9), speed * complex(1, dice.about(slope)), 0.01 * size)
        warps = path, pose(height, 0, 0.25), striding(min(1.2, 0.2 + 10 * pace)), bending(0.012)
        tint = greying @ (colours if dice.chance(0.7) else recolouring(0.6))
        people.append(cutout.layer(*warps, colours=tint, flicker=0.08, smear=dice.one_of({1: 3, 3: 1})))
        shadows += [shadow(cutout, path, height, fall, depth)] if depth else []
    front = [obstacle(library, 0, size)] if dice.chance(0.25) else []
    width = any_width()
    aside = complex(width * dice.about(0.45), (1 - size) * dice.about(0.4))
    camera = chained(handheld(0.1 * size * dice.chance(0.25)), course(aside, 0, 0))
    return Clip([back, *shadows, *people, *front], width, camera)


def jumble(library: Library) -> Clip:
    """Things before any place. The first may carry another, and the camera may follow it."""
    size, cutout, width = dice.ratio(0.18, 0.75), anything(library), any_width()
    place = complex(width * dice.about(0.4), dice.about(0.25))
    path = course(place, 4, velocity(size), 0.05 * size * dice.rng.random())
    layers = [backdrop(library, min(1.3, 3 * size)), mover(cutout, size, path)]
    if dice.chance(0.3):
        beside = course(size * dice.between(0.25, 0.55) * np.exp(1j * dice.about(np.pi)), 0, 0)
        carried = mover(anything(library), size * dice.ratio(0.4, 1.1), chained(path, beside))
        layers.insert(dice.one_of((1, 2)), carried)
    following = dice.between(0.5, 1) * dice.chance(0.4)
    clip = Clip(layers, width, lambda points, time: points - following * (path(0, time) + place))
    clip.camera = chained(clip.camera, handheld(0.1 * dice.chance(0.4)))
    return joined(library, clip, cutout, place, size, dice.one_of({0: 15, 1: 55, 2: 22, 3: 8}))


def twins(library: Library) -> Clip:
    """Copies of one thing, which drift towards each other and apart. Only their places tell them apart."""
    size, width = dice.ratio(0.12, 0.4), any_width()
    cutout, colours = blob() if dice.chance(0.35) else anything(library), recolouring()
    layers = [scenery([wall()], 1.2) if dice.chance(0.3) else backdrop(library, min(1.3, 4 * size))]
    middle, way = complex(width * dice.about(0.2), dice.about(0.15)), dice.about(np.pi)
    for number in range(count := dice.one_of({2: 50, 3: 30, 5: 20})):
        away = np.exp(1j * (way + 2 * np.pi * number / max(count - 1, 2))) * (number > 0)
        place = middle + size * dice.between(0.85, 1.6) * away
        speed = velocity(size, 0.003, 0.04) - size * dice.ratio(0.005, 0.12) * away * dice.chance(0.7)
        warps = course(place, dice.between(3, 14), speed), pose(size * dice.ratio(0.9, 1.1), 0, 0.2)
        layers.append(cutout.layer(*warps, colours=colours, has_twin=True))
    return Clip(layers, width)


def sitters(library: Library) -> Clip:
    """People before a webcam, and at times a hand."""
    layers, count = [scenery([dice.one_of(library.rooms)], 1.3)], dice.one_of({1: 15, 2: 65, 3: 20})
    width = any_width()
    for seat in dice.rng.permutation(count):
        picture, height = dice.one_of(library.portraits), dice.between(0.6, 1)
        rows, columns = picture.shape[:2]
        place = complex(width * ((seat + 0.5 + dice.about(0.3)) / count - 0.5), 0.58 - height / 2)
        path = course(place, 4, velocity(height, 0.002, 0.05).real, 0.01)
        whole = Cutout([picture], [complex(columns, rows) / 2], rows, rows)
        layers.append(whole.layer(path, pose(height, 0, 0.3), bending(0.01), colours=recolouring(0.1)))
    if dice.chance(0.4):
        layers.append(
            mover(Cutout.of([dice.one_of(library.hands)]), dice.ratio(0.3, 0.7), passing(place, 0.6))
        )
    return Clip(layers, width)
