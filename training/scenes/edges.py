"""Square patches on an outline, with true alpha: hair, fur, products and blur, before any backdrop."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from training import dice
from training.data import Library, Shelf
from training.scenes.camera import Camera
from training.scenes.crowds import colour, recolouring


class Edge(NamedTuple):
    picture: np.ndarray
    alpha: np.ndarray
    is_exact: bool = True
    """False for a mask that someone traced."""


class Front(NamedTuple):
    """Both are uint8. The colours go on beyond the outline."""

    colours: np.ndarray
    alpha: np.ndarray


def any_edge(library: Library, side: int) -> Edge:
    return dice.one_of({true_matte: 22, traced: 14, pasted: 64})(library, side)


def true_matte(library: Library, side: int) -> Edge:
    index = dice.rng.integers(len(library.mattes))
    seen = _patch(library.mattes[index], _outline(library.mattes, index), side, _matte_zoom(side))
    picture = cv2.transform(seen[..., :3], _any_colours())
    return Edge(_shot(picture) if dice.chance(0.4) else picture, seen[..., 3])


def traced(library: Library, side: int) -> Edge:
    """Real people and things before their own backgrounds, so small that the tracing's errors hardly show."""
    if dice.chance(0.35):
        picture, zoom = dice.one_of(dice.one_of(library.moving_camera)), dice.ratio(0.3, 0.6)
    else:
        kinds = {library.portraits: 60, library.bodies: 15, library.hands: 10, library.salient: 15}
        picture, zoom = dice.one_of(dice.one_of(kinds)), dice.ratio(0.45, 0.8)
    seen = _patch(picture, _places(picture[..., 3]), side, zoom * (side / 80) ** 0.7, turn=0.3)
    picture = cv2.cvtColor(seen, cv2.COLOR_RGBA2RGB)
    return Edge(_shot(picture) if dice.chance(0.3) else picture, seen[..., 3], is_exact=False)


def pasted(library: Library, side: int) -> Edge:
    kind = dice.one_of({doll: 38, person: 14, hairy: 24, product: 24})
    colours, alpha = kind(library, side)
    behind = dice.one_of({photograph: 68, plain: 14, screen: 12, white: 18 if kind is product else 4})
    back = behind(library, side)
    if behind is white and dice.chance(0.6):
        strength = dice.ratio(0.04, 0.25)
        colours = cv2.convertScaleAbs(colours, alpha=strength, beta=int(back.max()) - 3 - 235 * strength)
    elif behind is screen:  # its light spills onto the rim
        lit = (255 - cv2.blur(alpha, (int(dice.ratio(3, 15)),) * 2)) * np.float32(dice.between(0, 0.4) / 255)
        colours = cv2.blendLinear(back, colours, lit, 1 - lit)
    if dice.chance(0.15):
        colours, alpha = (
            cv2.filter2D(one, -1, smear) for smear in [_smear(side)] for one in (colours, alpha)
        )
    elif dice.chance(0.5):
        focus = dice.ratio(0.4, 1.1) * dice.one_of({1: 9, 2: 1})
        colours, alpha = (cv2.GaussianBlur(one, (0, 0), focus) for one in (colours, alpha))
    cover = alpha * np.float32(1 / 255)
    picture = cv2.blendLinear(colours, back, cover, 1 - cover)
    is_clean = dice.chance(0.7 if behind is white else 0.15)
    return Edge(_compressed(picture, 0.5) if is_clean else _shot(picture), alpha)


# What is in front


def doll(library: Library, side: int) -> Front:
    index = dice.rng.integers(len(library.mattes))
    seen = _patch(_unmixed(library.mattes, index), _outline(library.mattes, index), side, _matte_zoom(side))
    return Front(cv2.transform(seen[..., :3], _any_colours()), seen[..., 3].copy())


def person(library: Library, side: int) -> Front:
    """A traced outline, drawn in a little, so that none of the old background is left."""
    picture = dice.one_of(dice.one_of({library.portraits: 60, library.bodies: 20, library.hands: 20}))
    zoom = dice.ratio(0.6, 2.2)
    seen = _patch(picture, _places(picture[..., 3]), side, zoom, turn=0.4)
    soft = cv2.GaussianBlur(seen[..., 3], (0, 0), 1.2 * zoom)
    alpha = cv2.addWeighted(soft, 4.5 * zoom, soft, 0, 128 - 4.5 * zoom * 205)
    return Front(cv2.cvtColor(seen, cv2.COLOR_RGBA2RGB), alpha)


def hairy(library: Library, side: int) -> Front:
    """Locks, frizz or fur, drawn strand by strand on a round head."""
    zoom, radius = side / 80, side * dice.ratio(0.4, 2.5)
    outward = np.exp(1j * dice.about(np.pi))
    middle = side * (0.5 + 0.5j) - outward * (radius + side * dice.between(0, 0.2))
    length, curl = zoom * dice.ratio(4, 60), dice.ratio(0.05, 0.7)
    lean = dice.one_of((-1, 1)) * dice.one_of((dice.between(0, 0.7), dice.between(1, 1.5)))
    tone = np.multiply(dice.one_of(((1, 0.8, 0.6), (1, 0.6, 0.4), (1, 1, 1))), dice.ratio(20, 230))
    tone = np.array(colour()) if dice.chance(0.2) else tone
    head = cv2.circle(np.zeros((side, side), np.uint8), _point(middle), round(radius), 255, -1, cv2.LINE_AA)
    clear, shade = 1 - head / np.float32(255), 1 + 0.15 * dice.noise(head.shape, 5)
    locks = int(dice.ratio(3, 25))
    for _ in range(3):  # layers, each of its own shade and thinness
        count, lock = int(dice.ratio(8, 110) * (25 * zoom / length) ** 0.5), dice.rng.normal(size=(locks, 12))
        own = lock[dice.rng.integers(locks, size=count)] + dice.rng.normal(
            0, dice.ratio(0.1, 0.8), (count, 12)
        )
        normal = outward * np.exp(1j * own[:, :1] * min(0.4 * side / radius, 1))
        roots = middle + normal * (radius - length * 0.5 * dice.rng.random((count, 1)))
        steps = (
            normal * np.exp(1j * (lean + curl * own[:, 2:].cumsum(1))) * length * np.exp(0.4 * own[:, 1:2])
        )
        points = 16 * (roots + steps.cumsum(1) / 10)
        lines = np.dstack([points.real, points.imag]).astype(np.int32)
        strands = cv2.polylines(np.zeros_like(head), lines, False, 255, 1, cv2.LINE_AA, 4)
        strands = strands * np.float32(dice.ratio(0.25, 1) / 255)
        clear *= 1 - strands
        shade += strands * (dice.ratio(0.6, 1.7) - shade)
    colours = cv2.convertScaleAbs(cv2.merge([shade * np.float32(level) for level in tone]))
    return Front(colours, cv2.convertScaleAbs(1 - clear, alpha=255))


def product(library: Library, side: int) -> Front:
    """Straight or round edges, with rods and holes. A pattern may run right up to them."""
    cover = np.zeros((3 * side, 3 * side), np.uint8)
    corners, reach = dice.one_of((3, 4, 4, 6, 60, 60)), 3 * side * dice.ratio(0.3, 1.5)
    ring = reach * np.exp(2j * np.pi * (np.arange(corners) + dice.rng.random()) / corners)
    ring = (ring.real + 1j * ring.imag * dice.ratio(0.3, 1)) * np.exp(
        1j * dice.about(np.pi) * dice.chance(0.7)
    )
    ring += side * (1.5 + 1.5j) - (ring[0] + (ring[1] - ring[0]) * dice.one_of((0, 0.3)))
    cv2.fillPoly(cover, [np.array([*map(_point, ring)])], 255)
    for _ in range(dice.one_of({0: 5, 1: 2, 3: 2, 8: 1})):
        start, end = dice.rng.integers(3 * side, size=(2, 2)).tolist()
        width, level = int(side * dice.ratio(0.03, 0.4)), dice.one_of({255: 3, 0: 1})
        if dice.chance(0.6):
            cv2.line(cover, start, end, level, width)
        else:
            cv2.circle(cover, start, int(side * dice.ratio(0.15, 1.2)), level, width)
    colours = dice.one_of({photograph: 6, plain: 4})(library, side)
    alpha = cv2.resize(cover, (side, side), interpolation=cv2.INTER_AREA)
    if dice.chance(0.4):  # it turns away from the light
        turned = 255 - cv2.blur(alpha, (int(side * dice.ratio(0.04, 0.3)),) * 2)
        colours = cv2.addWeighted(colours, 1, cv2.merge([turned] * 3), dice.between(-0.7, 0.3), 0)
    return Front(colours, alpha)


# What is behind


def photograph(library: Library, side: int) -> np.ndarray:
    picture = dice.one_of(dice.one_of({library.rooms: 3, library.things: 3, library.salient: 4}))
    middle = dice.rng.uniform(0.2, 0.8, (1, 2)) * picture.shape[1::-1]
    seen = _patch(picture, middle, side, dice.ratio(0.8, 4) * side / 80, turn=dice.one_of((0, np.pi)))
    return cv2.transform(seen[..., :3], recolouring())


def plain(library: Library, side: int) -> np.ndarray:
    return _lit(colour(), side, 0.15)


def screen(library: Library, side: int) -> np.ndarray:
    tone = dice.one_of(((20, 180, 60), (70, 220, 50), (10, 70, 200), (30, 170, 225)))
    return _lit(tone * dice.rng.uniform(0.6, 1.15, 3), side, 0.1)


def white(library: Library, side: int) -> np.ndarray:
    return _lit([dice.one_of((255, dice.between(225, 255)))] * 3, side, 0.02 * dice.chance(0.4))


def _lit(tone: np.ndarray | list[float], side: int, unevenness: float) -> np.ndarray:
    light = 1 + dice.between(0, unevenness) * dice.noise((side, side), dice.one_of((2, 2, 4)))
    return cv2.convertScaleAbs(cv2.merge([light * np.float32(level) for level in tone]))


# Parts


def _patch(
    picture: np.ndarray, places: np.ndarray, side: int, zoom: float, turn: float = np.pi
) -> np.ndarray:
    """A square about one of the N×2 `places`, enlarged, turned and perhaps mirrored."""
    x, y = dice.one_of(places) + dice.rng.uniform(-0.2, 0.2, 2) * side / zoom
    finer = 1 if zoom > 0.8 else 2 if zoom > 0.35 else 4  # or it would alias
    across = np.exp(1j * dice.about(turn)) / (zoom * finer)
    across, down = across * dice.one_of((-1, 1)), 1j * across
    corner = complex(x, y) - (across + down) * side * finer / 2
    matrix = np.array([[across.real, down.real, corner.real], [across.imag, down.imag, corner.imag]])
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    seen = cv2.warpAffine(picture, matrix, (side * finer,) * 2, flags=flags, borderMode=cv2.BORDER_REFLECT)
    return cv2.resize(seen, (side, side), interpolation=cv2.INTER_AREA)


def _matte_zoom(side: int) -> float:
    return dice.ratio(*dice.one_of({(0.7, 1.3): 7, (0.3, 0.7): 3} if side < 100 else {(0.5, 1.4): 1}))


def _places(alpha: np.ndarray) -> np.ndarray:
    """N×2: x and y on the outline, or the middle if there is none."""
    points = cv2.findNonZero(cv2.morphologyEx(alpha[::3, ::3] >> 7, cv2.MORPH_GRADIENT, None))
    return np.divide([alpha.shape[::-1]], 2) if points is None else 3 * points.reshape(-1, 2)


@cache
def _outline(mattes: Shelf, index: int) -> np.ndarray:
    """Places where alpha is soft, so that hair is seen more often than a plain edge."""
    return np.argwhere(cv2.inRange(mattes[index][..., 3], 30, 220))[:, ::-1]


@cache
def _unmixed(mattes: Shelf, index: int) -> np.ndarray:
    """RGBA in the subject's own colours (blur fusion; Forte, 2021)."""
    picture, alpha = np.split(mattes[index].astype(np.float32), [3], 2)
    alpha, front, back = np.repeat(alpha / 255, 3, 2), picture, picture
    for size in ((91, 91), (21, 21), (7, 7)):
        cover = cv2.blur(alpha, size)
        near = (cv2.blur(front * alpha, size) + 1e-3 * front) / (cover + 1e-3)
        far = (cv2.blur(back * (1 - alpha), size) + 1e-3 * back) / (1 - cover + 1e-3)
        rest = picture - alpha * near - (1 - alpha) * far
        front, back = (near + alpha * rest).clip(0, 255), far
    return np.dstack([front.round().astype(np.uint8), mattes[index][..., 3]])


def _any_colours() -> np.ndarray:
    """3×4. The dolls are all warm and vivid."""
    saturation = dice.between(0.25, 1.15) if dice.chance(0.4) else 1
    return (saturation * np.eye(3) + (1 - saturation) / 3) @ recolouring(0.6) * dice.ratio(0.7, 1.5)


def _smear(side: int) -> np.ndarray:
    reach = max(1, round(side * dice.ratio(0.015, 0.09)))
    end = reach * np.exp(1j * dice.about(np.pi))
    ends = (_point(reach * (1 + 1j) + way * end) for way in (1, -1))
    path = cv2.line(np.zeros((2 * reach + 1,) * 2, np.uint8), *ends, 255, 1, cv2.LINE_AA)
    return path / np.float32(path.sum())


def _shot(picture: np.ndarray) -> np.ndarray:
    camera = Camera(is_good=dice.chance(0.7))
    camera.blur = camera.quality = 0
    return _compressed(camera.shoot(cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA)), 0.5)


def _compressed(picture: np.ndarray, share: float) -> np.ndarray:
    """That share of the time through JPEG, which also halves the resolution of colour, as video does."""
    if not dice.chance(share):
        return picture
    _, coded = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, int(101 - dice.ratio(4, 50))))
    return cv2.imdecode(coded, cv2.IMREAD_COLOR)


def _point(place: complex) -> tuple[int, int]:
    return round(place.real), round(place.imag)
