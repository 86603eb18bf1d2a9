"""Scenes of people before a camera."""

import cv2
import numpy as np

from training import dice
from training.hints import Who
from training.scenes.actors import Scene, Studio, paste, placed, reaching, whole
from training.scenes.drawings import blob
from training.scenes.figures import any_arm, any_figure, any_sitter, holding
from training.scenes.places import any_place, furnished, inset, view
from training.scenes.sprites import any_thing, chair, cushion
from training.teachers import salient_of


def any_scene(studio: Studio) -> Scene:
    tall = studio.shape[0] >= studio.shape[1]
    kinds = {
        portrait: 46 if tall else 14,
        passer_by: 10 if tall else 6,
        snapshot: 12 if tall else 17,
        everyday: 2 if tall else 4,
        nobody: 8 if tall else 13,
        call: 15 if tall else 28,
        group: 3 if tall else 7,
        arms_alone: 4 if tall else 11,
        seated: 10 if tall else 22,
        showing: 3 if tall else 9,
        arriving: 1 if tall else 4,
    }
    return dice.one_of(kinds)(studio)


def portrait(studio: Studio) -> Scene:
    picture = dice.one_of(studio.library.portraits)
    wide = studio.shape[1] > studio.shape[0]
    scene = Scene(
        inset(studio, picture)
        if wide and dice.chance(0.5)
        else view(studio, picture, 0.85, 1.1 if wide else 1.35)
    )
    if dice.chance(0.12):
        scene.actors.append(reaching(studio, any_arm(studio.library), 0.4, 0.8))
    return scene


def passer_by(studio: Studio) -> Scene:
    picture = dice.one_of(studio.library.bodies)
    if studio.shape[1] > studio.shape[0] and dice.chance(0.4):
        return Scene(inset(studio, picture), unknown=(Who.EVERYONE,))
    return Scene(view(studio, picture, 0.75, 1.6), unknown=(Who.EVERYONE,))


def snapshot(studio: Studio) -> Scene:
    return Scene(view(studio, salient_of(studio.library, "people"), 0.7, 1.3), unknown=(Who.NEAREST,))


def everyday(studio: Studio) -> Scene:
    backdrop = view(studio, dice.one_of(studio.library.everyday), 0.95, 1.6)
    return Scene(backdrop, unknown=(Who.NEAR, Who.NEAREST) if backdrop[..., 3].any() else ())


def nobody(studio: Studio) -> Scene:
    return furnished(studio, 8) if dice.chance(0.4) else Scene(any_place(studio, 4))


def call(studio: Studio) -> Scene:
    scene = furnished(studio)
    count = dice.one_of({1: 75, 2: 22, 3: 3})
    for seat in dice.rng.permutation(count):
        x = (seat + 0.5 + dice.about(0.3 if dice.chance(0.85) else 0.55)) / count
        height = dice.ratio(0.5, 1.15) * min(1, 1.25 * studio.shape[1] / studio.shape[0])
        if dice.chance(0.2):
            scene.actors.append(
                placed(
                    studio,
                    chair(),
                    (0.5, 1),
                    (x + dice.about(0.05), 1.05),
                    height * dice.between(0.6, 1.15),
                    False,
                )
            )
        sitter = placed(
            studio, any_sitter(studio.library), (0.5, 1), (x, 1 + height * dice.between(0.02, 0.15)), height
        )
        sitter.pace = 0.1
        scene.actors.append(sitter)
    for _ in range(dice.one_of({0: 55, 1: 37, 2: 8})):
        arm = (
            holding(studio.library, any_arm(studio.library)) if dice.chance(0.35) else any_arm(studio.library)
        )
        scene.actors.append(reaching(studio, arm, 0.4, 0.9))
    return scene


def seated(studio: Studio) -> Scene:
    """A sitter who touches furniture, cushions and clutter."""
    scene = Scene(view(studio, dice.one_of(studio.library.rooms), 1, 2.6, 5))
    x, height = (
        dice.between(0.25, 0.75),
        dice.ratio(0.5, 1) * min(1, 1.25 * studio.shape[1] / studio.shape[0]),
    )
    width = height * studio.shape[0] / studio.shape[1]
    for _ in range(dice.one_of({0: 45, 1: 25, 2: 20, 3: 10})):
        place = (
            x + dice.one_of((-1, 1)) * width * dice.between(0.2, 0.55),
            1 - height * dice.between(0, 0.6),
        )
        sprite = cushion(studio.library) if dice.chance(0.7) else any_thing(studio.library)
        beside = whole(studio, sprite, place, height * dice.ratio(0.25, 0.6), is_subject=False)
        paste(scene.backdrop, beside.layer(studio.shape), False)
    scene.actors.append(
        placed(
            studio, any_sitter(studio.library), (0.5, 1), (x, 1 + height * dice.between(0.01, 0.08)), height
        )
    )
    scene.actors[0].pace = 0.03
    return scene


def showing(studio: Studio) -> Scene:
    """A sitter who holds something up to the camera."""
    scene = seated(studio)
    scene.actors.append(reaching(studio, holding(studio.library, any_arm(studio.library), 70, 140), 0.5, 1))
    return scene


def arriving(studio: Studio) -> Scene:
    """A hand that has only begun to come in."""
    scene = seated(studio) if dice.chance(0.4) else furnished(studio, walls=60)
    arm, depth = (
        reaching(studio, any_arm(studio.library), 0.5, 1.2),
        dice.between(0.06, 0.25) * studio.shape[0],
    )
    if dice.chance(0.7):
        arm.place[1], arm.turn = studio.shape[0] - depth, dice.about(35)
    else:
        side = dice.one_of((-1, 1))
        arm.place = np.array([(side * -depth) % studio.shape[1], dice.between(0.3, 0.9) * studio.shape[0]])
        arm.turn = side * dice.between(45, 100)
    scene.actors.append(arm)
    return scene


def group(studio: Studio) -> Scene:
    scene = furnished(studio)
    count, height = dice.one_of((1, 1, 2, 3, 4, 5)), dice.ratio(0.35, 1.7)
    gap, middle = dice.between(0.2, 0.45) * height * studio.shape[0] / studio.shape[1], dice.between(0.3, 0.7)
    top = dice.between(0.02, max(0.3, 0.95 - height))
    for place in dice.rng.permutation(count) - (count - 1) / 2:
        figure = whole(
            studio,
            any_figure(studio.library),
            (middle + gap * place, top + height / 2 + dice.about(0.04)),
            height * dice.ratio(0.85, 1.1),
        )
        figure.pace = 0.15
        scene.actors.append(figure)
    return scene


def arms_alone(studio: Studio) -> Scene:
    scene = furnished(studio, walls=110)
    behind = np.array(cv2.mean(scene.backdrop)[:3])
    for _ in range(dice.one_of({1: 85, 2: 15})):
        alike = (behind * dice.ratio(0.75, 1.35) + dice.rng.normal(0, 12, 3)).clip(0, 255)
        arm = any_arm(studio.library, alike if dice.chance(0.22) else None)
        scene.actors.append(
            reaching(studio, holding(studio.library, arm) if dice.chance(0.1) else arm, 0.5, 1.3, 0.3)
        )
        scene.actors[-1].is_away = dice.chance(0.05)
    return scene


def signer(studio: Studio) -> Scene:
    """Hands before a body."""
    scene = dice.one_of((portrait, passer_by, snapshot, call))(studio)
    for _ in range(dice.one_of({0: 1, 1: 4, 2: 5})):
        hand = (any_arm(studio.library) if dice.chance(0.9) else blob())[: dice.rng.integers(165, 230)].copy()
        hand[-1] = 0
        scene.actors.append(
            whole(studio, hand, dice.rng.uniform((0.2, 0.3), (0.8, 0.85)), dice.ratio(0.22, 0.6))
        )
        scene.actors[-1].turn, scene.actors[-1].pace = dice.about(100), 0.35
    return scene
