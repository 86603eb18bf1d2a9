"""A user chooses with a box or with clicks (Sofiiuk, Petrov and Konushin, 2022)."""

import cv2
import numpy as np

from enhstream.models.subject import Marks, Query
from enhstream.vision.change import brightening
from enhstream.vision.resample import fitted, resized
from training import dice
from training.lessons import Lesson
from training.lessons.looking import ask, close
from training.scenes.actors import Studio
from training.scenes.camera import Camera
from training.scenes.mistakes import patch, spoiled
from training.scenes.things import (
    WORKING,
    crowded,
    drawn_things,
    few_things,
    gloved,
    laid_out,
    many_things,
    sizeable,
)

_AIMS = {"one": 44, "box": 11, "two": 8, "part": 5, "add": 10, "remove": 17, "mend": 5}
_AIMS_ALONE = {"one": 62, "box": 16, "part": 10, "mend": 12}


def choice(studio: Studio) -> Lesson:
    kinds = {
        few_things: 34,
        many_things: 22,
        crowded: 30,
        laid_out: 10,
        gloved: 2.5,
        drawn_things: 1.5,
    }
    scene = dice.one_of(kinds)(studio)
    numbers = np.ascontiguousarray(scene[..., 3])
    if (first := sizeable(numbers)) == 255:
        return
    image = Camera(is_good=dice.chance(0.7)).shoot(scene)
    shape = fitted(image.shape, WORKING)
    query = Query(image, np.zeros(shape, np.float32), brightening(image), is_chosen=True)
    thing, other = numbers == first, numbers == sizeable(numbers * (numbers != first))
    # What is wanted, and what must be understood until a click says more.
    wanted = understood = thing
    aim = dice.one_of(_AIMS if other.any() else _AIMS_ALONE)
    if aim == "box":
        query = query._replace(marks=Marks(box=loose_box(thing)))
    elif aim == "two":
        wanted = thing | other
    elif aim == "part":
        centre, reach = dice.one_of(np.argwhere(thing)), np.sqrt(thing.sum()) * dice.ratio(0.6, 1.5)
        part = cv2.medianBlur((patch(image, centre, reach) > 0.5).view(np.uint8), 5).view(bool)
        wanted = thing & (part if dice.chance(0.5) else ~part)
    elif aim != "one":
        wanted = understood = thing | other if aim == "add" else thing
        shown = resized({"add": other, "remove": thing | other, "mend": thing}[aim].astype(np.float32), shape)
        spoil = aim == "mend" or dice.chance(0.3)
        query = query._replace(rough=spoiled(shown, resized(image, shape)) if spoil else shown)
    if wanted.sum() < 30:
        return

    for turn in range(dice.one_of({1: 20, 2: 25, 3: 25, 4: 18, 6: 12})):
        clicks = (aim != "box") if turn == 0 else dice.one_of({0: 25, 1: 65, 2: 10})
        for _ in range(clicks):
            query, pixel = clicked(query, wanted)
            if pixel and wanted[pixel] != understood[pixel]:
                understood = wanted
        if turn == 0 and not query.rough.any():
            window = close(query) if aim == "box" else query.whole
        else:
            window = close(query) if dice.chance(0.75) else query.whole
        if turn and aim not in ("add", "remove", "mend") and dice.chance(0.15):  # all clicks at once
            query, window = query._replace(rough=query.rough * 0), query.whole
        chance, _ = yield from ask(query, window, understood * np.uint8(255))
        query = query._replace(rough=chance)


def clicked(query: Query, wanted: np.ndarray) -> tuple[Query, tuple[int, int] | None]:
    """With one more click, deep in the largest error; and its pixel."""
    found = cv2.resize(query.rough, wanted.shape[::-1]) > 0.5
    errors = (np.pad(error, 1).view(np.uint8) for error in (wanted & ~found, found & ~wanted))
    depth = cv2.add(*(cv2.distanceTransform(error, cv2.DIST_L2, 3) for error in errors))[1:-1, 1:-1]
    for x, y in (*query.marks.points, *query.marks.not_points):
        cv2.circle(depth, (int(x * depth.shape[1]), int(y * depth.shape[0])), 6, 0, cv2.FILLED)
    if not depth.any():
        return query, None
    deep = np.flatnonzero(depth >= depth.max() * dice.one_of({0.95: 45, 0.6: 40, 0.25: 15}))
    y, x = divmod(int(dice.one_of(deep)), depth.shape[1])
    side = "points" if wanted[y, x] else "not_points"
    points = (*getattr(query.marks, side), ((x + 0.5) / depth.shape[1], (y + 0.5) / depth.shape[0]))
    return query._replace(marks=query.marks._replace(**{side: points})), (y, x)


def loose_box(thing: np.ndarray) -> tuple[float, float, float, float]:
    x, y, wide, high = cv2.boundingRect(thing.view(np.uint8))
    slack = dice.rng.uniform(-0.02, 0.15, 4) * (-wide, -high, wide, high) * dice.one_of((0, 0.3, 1))
    return tuple(np.add((x, y, x + wide, y + high), slack) / np.tile(thing.shape[::-1], 2))
