"""Turn a box, clicks or a mask into a prior for one frame."""

from collections.abc import Callable, Iterable, Sequence

import cv2
import numpy as np

from enhstream.errors import UserError
from enhstream.stages.subject import network
from enhstream.stages.subject.choice import Select
from enhstream.stream.frame import Frame
from enhstream.vision.blobs import grown
from enhstream.vision.network import chance_of, log_odds
from enhstream.vision.resample import resized

_BOX_HINT = 0.5
"""The level at which the network was taught to see a box."""
_ALIKE = (45, 14, 14)
"""How far L, a and b may be from a clicked pixel's within the same patch."""

Pixel = tuple[int, int]


def pick(frame: Frame, choice: Select, current: np.ndarray, cut: Callable[..., np.ndarray]) -> np.ndarray:
    """The scores once `choice` is obeyed. `current` are the scores that it corrects or chooses among."""
    small = frame["small"]
    on, off = (_pixels(frame, points) for points in (choice.points, choice.not_points))
    pins = np.zeros(current.shape, np.float32)
    if choice.mask is not None:
        if choice.mask.shape != frame.image.shape[:2]:
            raise UserError(
                f"the first mask is {_size(choice.mask)}, but the picture is {_size(frame.image)}"
            )
        current = resized(choice.mask.astype(np.float32), current.shape)
        if not (on or off or choice.box):
            return current
    if choice.box is not None:
        inside = _box(frame, choice.box)
        pins[~inside] = -1
        current = cut(small, current if choice.mask is not None else _in_box(frame, inside), pins)
    lab = cv2.cvtColor(cv2.medianBlur(small, 3), cv2.COLOR_RGB2Lab)
    mask = current > 0.5
    adds = choice.correct or choice.box is not None or choice.mask is not None
    prior = current if adds or not on else np.zeros_like(current)
    for pixel in on:
        if adds and mask[pixel]:
            pins[_patch(lab, pixel) & _dot(mask, pixel, 6)] = 1
            continue
        chosen, is_part = _thing_at(frame, lab, pixel, current)
        prior = np.maximum(prior, chosen)
        if is_part and len(on) == 1 and not adds:
            pins[~grown(chosen > 0.5, 2)] = -1
    for pixel in off:
        pins[_unwanted(lab, pixel, prior > 0.5, on)] = -1
    for pixels, side in ((on, 1), (off, -1)):
        for pixel in pixels:
            pins[_dot(mask, pixel, 2)] = side
    return cut(small, prior, pins)


def _in_box(frame: Frame, inside: np.ndarray) -> np.ndarray:
    hint = inside * np.float32(_BOX_HINT)
    mirrored = network.follow(np.fliplr(frame.image), np.fliplr(hint), None)
    found = (network.follow(frame.image, hint, None) + np.fliplr(mirrored)) / 2 * inside
    # A box says that something is there, however little stands out, and favours what is in doubt.
    return chance_of(log_odds(found / max(float(found.max()), 1e-6)) + 0.5)


def _thing_at(frame: Frame, lab: np.ndarray, pixel: Pixel, current: np.ndarray) -> tuple[np.ndarray, bool]:
    """The prior of the thing under a click, and whether it is only a part of something larger."""
    patch, mask = _patch(lab, pixel), current > 0.5
    if not mask[pixel]:
        if patch.mean() > 0.4:
            patch = patch & _dot(mask, pixel, max(mask.shape) // 10)
        hint = (patch & ~mask | _dot(mask, pixel, 3)).astype(np.float32)
        whole = network.follow(frame.image, network.follow(frame.image, hint, None).clip(hint), None)
        return grown(_component((whole > 0.5) & ~mask | (hint > 0), pixel)) * np.maximum(
            whole, 0.9 * hint
        ), False
    thing = _component(mask, pixel)
    # A patch of its own colour that sticks out, as a glove does, is meant by itself. An eye or a logo is not.
    rim = grown(patch, 3) & ~grown(patch, 2)
    if 0.01 < patch.sum() / thing.sum() < 0.3 and thing[rim].mean() < 0.35:
        rest = lab[thing & ~grown(patch, 2)].astype(np.int16)
        if (np.abs(rest - lab[pixel]) <= _ALIKE).all(axis=1).sum() < 1.2 * patch.sum():
            return np.where(patch, np.float32(0.99), 0.4 * current * grown(patch, 2)), True
    return current * grown(thing, 2), False


def _unwanted(lab: np.ndarray, pixel: Pixel, mask: np.ndarray, wanted: list[Pixel]) -> np.ndarray:
    """What a click off the subject rules out: a whole separate thing, or else the patch of colour there."""
    patch = grown(_patch(lab, pixel))
    if mask[pixel]:
        thing = grown(_component(mask, pixel))
        if (mask & ~thing).sum() > 0.1 * thing.sum() and not any(thing[at] for at in wanted):
            return thing
    rows, columns = np.indices(mask.shape)
    for y, x in (at for at in wanted if patch[at]):  # one patch, clicked both ways: the nearer click wins
        patch &= np.hypot(rows - pixel[0], columns - pixel[1]) < np.hypot(rows - y, columns - x)
    return patch


def _patch(lab: np.ndarray, pixel: Pixel) -> np.ndarray:
    filled = np.zeros((lab.shape[0] + 2, lab.shape[1] + 2), np.uint8)
    flags = 4 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY | 1 << 8
    cv2.floodFill(lab, filled, pixel[::-1], 0, _ALIKE, _ALIKE, flags)
    return ~grown(~grown(filled[1:-1, 1:-1] > 0))  # without pinholes


def _component(mask: np.ndarray, pixel: Pixel) -> np.ndarray:
    _, parts = cv2.connectedComponents(mask.view(np.uint8))
    return parts == parts[pixel]


def _dot(like: np.ndarray, pixel: Pixel, radius: int) -> np.ndarray:
    return cv2.circle(np.zeros(like.shape, np.uint8), pixel[::-1], radius, 1, cv2.FILLED).view(bool)


def _pixels(frame: Frame, points: Iterable[Sequence[float]]) -> list[Pixel]:
    (height, width), (rows, columns) = frame.image.shape[:2], frame["small"].shape[:2]
    for x, y in points:
        if not (0 <= x < width and 0 <= y < height):
            raise UserError(f"the point {x:g},{y:g} is outside the {_size(frame.image)} picture")
    return [(int(y * rows / height), int(x * columns / width)) for x, y in points]


def _box(frame: Frame, box: Sequence[float]) -> np.ndarray:
    (height, width), (rows, columns) = frame.image.shape[:2], frame["small"].shape[:2]
    x, y, wide, high = box
    if not (0 < wide < np.inf and 0 < high < np.inf and -wide < x < width and -high < y < height):
        raise UserError(
            f"the box {x:g},{y:g},{wide:g},{high:g} covers none of the {_size(frame.image)} picture"
        )
    inside = np.zeros((rows, columns), bool)
    top, left = max(0, int(y * rows / height)), max(0, int(x * columns / width))
    inside[
        top : int(np.ceil((y + high) * rows / height)), left : int(np.ceil((x + wide) * columns / width))
    ] = True
    return inside


def _size(picture: np.ndarray) -> str:
    return f"{picture.shape[1]}×{picture.shape[0]}"
