"""Stills of things, as RGBA. From `few_things` on, alpha numbers each thing."""

import cv2
import numpy as np

from enhstream.vision.resample import fitted
from training import dice
from training.scenes.actors import Scene, Studio, anywhere, draw, paste, reaching, whole
from training.scenes.calls import passer_by, portrait, seated
from training.scenes.drawings import blob, cartoon, line_art, logo, outline
from training.scenes.figures import any_arm, any_sitter, anything
from training.scenes.places import any_place, any_wall, grainy_wall, view
from training.scenes.sprites import any_colour, any_thing, relit
from training.scenes.takes import any_mover, any_velocity

WORKING = 200


def any_photograph(studio: Studio) -> np.ndarray:
    kinds = {"evenly_salient": 86, "portraits": 8, "bodies": 4, "hands": 2}
    picture = dice.one_of(getattr(studio.library, dice.one_of(kinds)))
    studio = studio.sized(fitted(picture.shape, WORKING))
    return view(studio, picture, 1, 1.35)


def on_plain_backdrop(studio: Studio) -> np.ndarray:
    """RGBA. Thin strokes are marked wider than they are, so that they last at a low resolution."""
    studio = studio.sized(dice.one_of({(240, 320): 5, (280, 280): 3, (320, 240): 2}))
    colour = any_colour() if dice.chance(0.3) else [dice.one_of({255: 4, dice.between(225, 255): 3})] * 3
    canvas = any_wall(studio) if dice.chance(0.15) else np.full((*studio.shape, 4), (*colour, 0), np.uint8)
    kinds = {
        lambda: any_thing(studio.library): 25,
        lambda: outline(studio.library): 20,
        line_art: 20,
        logo: 30,
        cartoon: 5,
        blob: 8,
    }
    count, kind = dice.one_of({1: 85, 2: 10, 3: 5}), dice.one_of(kinds)
    for place in range(count):
        sprite, spot = kind(), ((place + 0.5 + dice.about(0.1)) / count, 0.5 + dice.about(0.1))
        size = dice.between(0.45, 0.9) * min(1, studio.shape[1] / studio.shape[0] / count)
        layer = whole(studio, sprite, spot, size * len(sprite) / max(sprite.shape)).layer(studio.shape)
        before = canvas.copy()
        paste(canvas, layer, True)
        if (
            cv2.absdiff(canvas, before)[..., :3].max(2)[layer[..., 3] > 127].sum()
            < 0.07 * layer[..., 3].sum()
        ):
            return on_plain_backdrop(studio)  # it cannot be seen
    thin = cv2.morphologyEx(canvas[..., 3], cv2.MORPH_TOPHAT, np.ones((4, 4), np.uint8))
    canvas[..., 3] = cv2.max(canvas[..., 3], cv2.dilate(cv2.multiply(thin, 2) * (thin > 60), None))
    return canvas


def in_the_sun(studio: Studio) -> np.ndarray:
    actor, ground = any_mover(studio, dice.ratio(0.25, 0.7), True).actor, grainy_wall(studio)
    away = any_velocity(0.2, 0.6) * len(actor.sprite) * actor.scale
    actor.shadow = *away, dice.between(0.3, 0.75), 3
    return draw(Scene(ground, [actor]))


def few_things(studio: Studio) -> np.ndarray:
    picture = any_photograph(studio)
    # Pieces that nearly touch are parts of one thing.
    mask = (picture[..., 3] > 127).view(np.uint8)
    picture[..., 3] = cv2.connectedComponents(cv2.dilate(mask, None, iterations=2))[1].clip(0, 200) * mask
    return picture


def many_things(studio: Studio) -> np.ndarray:
    """A view of an everyday scene."""
    size = dice.one_of(((320, 240), (320, 216), (240, 320)))
    picture = dice.one_of(studio.library.things)
    rows, columns = picture.shape[:2]
    high, wide = int(rows * dice.between(0.55, 1)), int(columns * dice.between(0.55, 1))
    top, left = dice.rng.integers(rows - high + 1), dice.rng.integers(columns - wide + 1)
    part = picture[top : top + high, left : left + wide][:, :: dice.one_of((1, -1))]
    colours = cv2.resize(part[..., :3], size, interpolation=cv2.INTER_AREA)
    numbers = cv2.resize(part[..., 3], size, interpolation=cv2.INTER_NEAREST_EXACT)
    return np.dstack([colours[..., dice.rng.permutation(3)] if dice.chance(0.3) else colours, numbers])


def crowded(studio: Studio) -> np.ndarray:
    """Things that touch and hide each other. Some are twins."""
    if dice.chance(0.55):
        picture = few_things(studio)
        studio = studio.sized(picture.shape[:2])
    else:
        studio = studio.sized(dice.one_of(((150, 200), (134, 200), (200, 150))))
        picture = any_place(studio)
    numbers, sprite, size = picture[..., 3].copy(), anything(studio.library), dice.ratio(0.25, 0.8)
    for number in range(201, 201 + dice.one_of((1, 2, 3, 5))):
        sprite = relit(sprite, 0.8, 1.15) if dice.chance(0.35) else anything(studio.library)
        actor = anywhere(studio, sprite, size * dice.ratio(0.7, 1.3), False)
        if numbers.any() and dice.chance(0.75):
            beside = dice.one_of(np.argwhere(numbers))[::-1]
            actor.place = beside + any_velocity(0.2, 0.5) * size * studio.shape[0]
        layer = (
            actor.layer(studio.shape)
            if dice.chance(0.93)
            else reaching(studio, any_arm(studio.library), 0.4, 1).layer(studio.shape)
        )
        if dice.chance(0.4):  # behind the others
            layer[numbers > 0] = 0
        paste(picture, layer, False)
        numbers[layer[..., 3] > 127] = number
    picture[..., 3] = numbers
    return picture


def laid_out(studio: Studio) -> np.ndarray:
    """Things in a row, which all stand out."""
    studio = studio.sized(dice.one_of(((150, 200), (112, 200))))
    picture, count = any_place(studio, walls=90), dice.one_of((2, 2, 3, 4))
    numbers, kind = picture[..., 3].copy(), dice.one_of({anything: 5, lambda _: blob(): 4, any_sitter: 1})
    for number in range(count):
        sprite = kind(studio.library)
        size = dice.between(0.5, 1.1) * min(0.9, studio.shape[1] / studio.shape[0] / count)
        place = (number + 0.5 + dice.about(0.15)) / count, 0.5 + dice.about(0.2)
        layer = whole(studio, sprite, place, size * len(sprite) / max(sprite.shape)).layer(studio.shape)
        paste(picture, layer, False)
        numbers[layer[..., 3] > 127] = number + 1
    picture[..., 3] = numbers
    return picture


def gloved(studio: Studio) -> np.ndarray:
    """A bright glove is a thing by itself, though it is before its wearer."""
    studio = studio.sized(dice.one_of(((150, 200), (112, 200))))
    picture = draw(dice.one_of((portrait, passer_by, seated))(studio))
    numbers = (picture[..., 3] > 127).astype(np.uint8)
    for number in (2, 3):
        glove = 255 * dice.rng.permutation([1, 0.6, 0.3]) * dice.rng.random(3) ** 0.5
        hand = any_arm(studio.library, glove)[:170].copy()
        hand[-1] = 0
        layer = whole(studio, hand, dice.rng.uniform(0.2, 0.8, 2), dice.ratio(0.3, 0.6)).layer(studio.shape)
        paste(picture, layer, False)
        numbers[layer[..., 3] > 127] = number
    picture[..., 3] = numbers
    return picture


def drawn_things(studio: Studio) -> np.ndarray:
    picture = on_plain_backdrop(studio)
    mask = (picture[..., 3] > 127).view(np.uint8)
    picture[..., 3] = cv2.connectedComponents(cv2.dilate(mask, None, iterations=4))[1].clip(0, 200) * mask
    return picture


def sizeable(numbers: np.ndarray) -> int:
    """The number of one of the things that are not specks, or 255 if there is none."""
    areas = np.bincount(numbers.ravel())[1:]
    found = np.flatnonzero(areas > 0.008 * numbers.size)
    return 1 + dice.one_of({number: areas[number] ** 0.3 for number in found}) if len(found) else 255
