"""Calls with more in view than the caller: people who pass, faces on the wall, chairs and held things."""

from training import dice
from training.scenes import calls
from training.scenes.actors import Actor, Scene, Studio, paste, placed, whole
from training.scenes.crowds import instance
from training.scenes.figures import any_arm, any_figure, any_sitter
from training.scenes.places import furnished
from training.scenes.props import badge, framed_face, held_up, high_chair
from training.scenes.sprites import any_thing, lifted, relit


def any_call(studio: Studio) -> Scene:
    tall = studio.shape[0] >= studio.shape[1]
    kinds = {
        calls.portrait: 42 if tall else 15,
        calls.passer_by: 10 if tall else 5,
        calls.snapshot: 15 if tall else 16,
        calls.everyday: 1 if tall else 2,
        calls.nobody: 7 if tall else 11,
        calls.call: 15 if tall else 33,
        calls.group: 4 if tall else 7,
        calls.arms_alone: 3 if tall else 12,
        calls.seated: 10 if tall else 26,
        calls.arriving: 1 if tall else 4,
        standing: 4 if tall else 10,
    }
    scene = (kind := dice.one_of(kinds))(studio)
    is_close = kind in (calls.portrait, calls.call, calls.seated)
    sitters = [actor for actor in scene.actors if is_close and actor.is_subject and not actor.is_limb]
    for sitter in sitters:
        if dice.chance(0.22):
            scene.actors.insert(0, _chair_of(studio, sitter))
        if dice.chance(0.15):
            _pin(studio, sitter, 0.8, 0.95, 0.2)
    if (is_close or kind is standing) and dice.chance(0.08 if kind is calls.portrait else 0.2):
        _hold_up(studio, scene, 0.5 if kind is standing else 1)
    if is_close and dice.chance(0.22):
        reach = max((sitter.height for sitter in sitters), default=studio.shape[0]) / studio.shape[0]
        scene.actors[:0] = [_far_off(studio, 1.2 * reach) for _ in range(dice.one_of({1: 7, 2: 2, 3: 1}))]
    if (is_close or kind in (calls.nobody, standing)) and dice.chance(0.2):
        _hang_pictures(studio, scene)
    return scene


def standing(studio: Studio) -> Scene:
    """Somebody seen down to the waist or the knees, who may sign with their hands."""
    scene, height, x = furnished(studio, walls=35), dice.ratio(0.8, 2.2), dice.between(0.25, 0.75)
    body = relit(lifted(dice.one_of(studio.library.bodies)))
    figure = whole(studio, body, (x, (top := dice.between(0.02, 0.25)) + height / 2), height)
    figure.pace, figure.turn = 0.04, dice.about(3)
    if dice.chance(0.5):
        _pin(studio, figure, 0.25, 0.45, 0.09)
    far = [_far_off(studio, 0.38 * height) for _ in range(dice.one_of({0: 65, 1: 25, 2: 10}))]
    scene.actors += [*far, figure]
    for _ in range(dice.one_of({0: 5, 1: 3, 2: 2})):
        hand = any_arm(studio.library)[: dice.rng.integers(190, 250)].copy()
        aside = dice.about(0.12) * height * studio.shape[0] / studio.shape[1]
        place = x + aside, top + height * dice.between(0.12, 0.35)
        scene.actors.append(limb := whole(studio, hand, place, 0.24 * height))
        limb.turn, limb.pace, limb.is_limb = dice.about(70), 0.06, True
    return scene


def _far_off(studio: Studio, most: float) -> Actor:
    """Somebody behind the caller, who stands at most that high in the frame."""
    library = studio.library
    sprite, share = dice.one_of(
        {
            lambda: (relit(lifted(dice.one_of(library.bodies))), dice.between(0.25, 1)): 55,
            lambda: (relit(lifted(instance(dice.one_of(library.walkers)))), dice.between(0.25, 1)): 20,
            lambda: (any_figure(library), dice.between(0.15, 0.32)): 10,
            lambda: (any_sitter(library).copy(), dice.between(0.12, 0.27)): 15,
        }
    )()
    height = share * most
    place = dice.between(0, 1), height / 2 + dice.between(0.05, max(0.3, min(0.6, 1 - height)))
    actor = whole(studio, sprite, place, height)
    actor.is_far, actor.pace, actor.turn = True, 0.2, dice.about(4)
    return actor


def _chair_of(studio: Studio, sitter: Actor) -> Actor:
    (rows, columns), (x, y) = studio.shape, sitter.place
    height = sitter.height / rows * dice.between(0.65, 1.2)
    place = x / columns + dice.about(0.04), y / rows
    chair = placed(studio, high_chair(studio.library), (0.5, 1), place, height, is_subject=False)
    chair.turn = sitter.turn * dice.rng.random()
    return chair


def _pin(studio: Studio, person: Actor, low: float, high: float, size: float) -> None:
    """Put a badge or a print on their clothes, that far down the sprite."""
    rows, columns = person.sprite.shape[:2]
    place = 0.5 + dice.about(0.15), dice.between(low, high)
    mark = whole(studio.sized((rows, columns)), badge(studio.library), place, size * dice.ratio(0.4, 1.2))
    layer, cover = mark.layer((rows, columns)), person.sprite[..., 3]
    layer[cover < 250] = layer[-1] = 0
    person.sprite = person.sprite.copy()
    paste(person.sprite, layer, True)


def _hold_up(studio: Studio, scene: Scene, scale: float) -> None:
    sprite, middle, share = held_up(studio.library)
    height = dice.between(0.7, 1.7) * scale * min(1, 1.2 * studio.shape[1] / studio.shape[0])
    lowest = 1 - 0.3 * share * height
    place = dice.between(0.12, 0.88), dice.between(min(lowest, 1 - (1.15 - middle[1]) * height), lowest)
    actor = placed(studio, sprite, middle, place, height)
    actor.turn, actor.pace, actor.is_limb = dice.about(dice.one_of((6, 25))), 0.15, True
    scene.actors.append(actor)


def _hang_pictures(studio: Studio, scene: Scene) -> None:
    for _ in range(dice.one_of({1: 70, 2: 20, 4: 10})):
        sprite = framed_face(studio.library) if dice.chance(0.95) else any_thing(studio.library)
        height = dice.between(0.15, 0.65) * min(1, studio.shape[1] / studio.shape[0])
        place = dice.between(0.05, 0.95), dice.between(0.4 * height, 0.85 - 0.6 * height)
        picture = whole(studio, sprite, place, height, is_subject=False)
        picture.turn, picture.shadow, picture.is_far = dice.about(2), None, True
        picture.pace = 0.01 * dice.chance(0.3)  # as a screen's picture stirs
        scene.actors.insert(0, picture)
