"""Kinds of video whose subject nobody has chosen: real ones, and ones that are staged from stills."""

import cv2
import numpy as np

from training import dice
from training.scenes.actors import Actor, Scene, Studio, paste, placed, reaching
from training.scenes.calls import arms_alone, arriving, call, group, nobody, seated, signer
from training.scenes.crowds import emptied
from training.scenes.drawings import blob, cartoon
from training.scenes.figures import FINGERTIPS, any_arm, any_sitter
from training.scenes.places import any_place, cluttered_wall, furnished, grainy_wall, view
from training.scenes.sprites import any_colour, lifted, painted
from training.scenes.takes import Mover, Take, any_mover, any_velocity, followed, staged
from training.teachers import salient_of

SHAPES = {(112, 200): 50, (150, 200): 35, (176, 176): 5, (200, 128): 10}


def unaided(studio: Studio) -> Take:
    studio = studio.sized(dice.one_of(SHAPES))
    kinds = {
        lambda studio: real(studio, fixed=False): 15,
        lambda studio: real(studio, fixed=True): 7,
        lambda studio: followed(studio, with_scenery(studio, photograph_in_motion(studio))): 17,
        lambda studio: followed(studio, passing(studio)): 9,
        lambda studio: followed(studio, still_life(studio, company=0)): 3,
        photograph_in_motion: 3,
        passing: 12,
        traffic: 17,
        still_life: 8,
        at_a_desk: 15,
        in_sunlight: 30,
    }
    return dice.one_of(kinds)(studio)


def moving_hands(studio: Studio) -> Take:
    studio = studio.sized(dice.one_of(SHAPES))
    if dice.chance(0.2):
        return puppets(studio)
    return (
        at_a_desk(studio, hands_only=True) if dice.chance(0.85) else dice.one_of((passing, traffic))(studio)
    )


def real(studio: Studio, fixed: bool) -> Take:
    videos = (studio.library.fixed_camera if fixed else None) or studio.library.moving_camera
    video = dice.one_of(videos)
    rows, columns = video.shape[1:3]
    high, wide = int(rows * dice.between(0.7, 1)), int(columns * dice.between(0.6, 1))
    top, left = dice.rng.integers(rows - high + 1), dice.rng.integers(columns - wide + 1)
    video = video[:, top : top + high, left : left + wide][:, :, :: dice.one_of((1, -1))]
    take = Take(video, True, is_filmed_by_hand=videos is studio.library.moving_camera)
    take.time, take.step = dice.rng.integers(2 * len(video)), dice.one_of({1: 65, 2: 25, 3: 10})
    take.recolouring = (*dice.rng.permutation(3), 3) if dice.chance(0.4) else take.recolouring
    return take


def photograph_in_motion(studio: Studio) -> Take:
    """A photograph's subject sets off from where it stood."""
    shelf = studio.library.evenly_salient if dice.chance(0.9) else studio.library.bodies
    picture = view(studio, dice.one_of(shelf), 0.5, 1.1)
    parts, labels, boxes, _ = cv2.connectedComponentsWithStats((picture[..., 3] > 127).view(np.uint8))
    if parts < 2:
        return photograph_in_motion(studio)
    x, y, wide, high, _ = boxes[largest := 1 + boxes[1:, cv2.CC_STAT_AREA].argmax()]
    sprite = lifted(cv2.copyTo(picture, cv2.dilate((labels == largest).view(np.uint8), None)))
    sprite = sprite[:-2] if y + high == studio.shape[0] else sprite
    actor = Actor(sprite, np.array([wide, high]) / 2 + 2, np.array([x + wide / 2, y + high / 2]), 1, 0, True)
    actor.scale = dice.ratio(0.45, 1) if dice.chance(0.3) and y + high < studio.shape[0] else 1
    velocity = any_velocity(0.2, 6) * (1, 0.4)
    backdrop = emptied(picture)
    backdrop[..., 3] = 0
    return staged(studio, backdrop, False, [Mover(actor, velocity, dice.one_of((0.2, 1, 2)))])


def with_scenery(studio: Studio, take: Take) -> Take:
    for _ in range(dice.one_of({0: 50, 1: 35, 2: 15})):
        paste(
            take.backdrops[0], any_mover(studio, dice.ratio(0.2, 0.7), False).actor.layer(studio.shape), True
        )
    return take


def passing(studio: Studio) -> Take:
    """Something moves before something else that stands out as much."""
    if dice.chance(0.7):
        backdrop = view(studio, salient_of(studio.library, "nobody"), 0.6, 1.3)
    else:
        backdrop = dice.one_of({any_place: 6, cluttered_wall: 4})(studio)
    movers = [any_mover(studio, dice.ratio(0.2, 1), True) for _ in range(dice.one_of({1: 9, 2: 1}))]
    return staged(studio, backdrop, False, movers)


def traffic(studio: Studio) -> Take:
    """A place, as a security camera sees it."""
    size, count = dice.ratio(0.12, 0.8), dice.one_of({0: 8, 1: 35, 2: 27, 3: 20, 6: 10})
    movers = [any_mover(studio, size * dice.ratio(0.7, 1.4), True) for _ in range(count)]
    return staged(studio, furnished(studio, 12).backdrop, False, movers)


def still_life(studio: Studio, company: float = 0.3) -> Take:
    """What stands out never moves. When something else does, only a person remains the subject too."""
    is_person = dice.chance(0.35)
    if is_person and dice.chance(0.5):
        picture = dice.one_of(studio.library.portraits)
    else:
        picture = salient_of(studio.library, "people" if is_person else "nobody")
    movers = [any_mover(studio, dice.ratio(0.2, 0.6), True)] if dice.chance(company) else []
    if dice.chance(company):
        movers.append(Mover(reaching(studio, any_arm(studio.library), 0.4, 0.9), any_velocity(), 1))
    return staged(studio, view(studio, picture, 0.8, 1.2), is_person or not movers, movers)


def at_a_desk(studio: Studio, hands_only: bool = False) -> Take:
    """Sitters hardly move, or not at all. Their arms do."""
    kinds = {call: 45, arms_alone: 30, seated: 10, arriving: 7, nobody: 8}
    if hands_only:
        kinds |= {signer: 70, group: 10}
    scene, movers = dice.one_of(kinds)(studio), []
    for actor in scene.actors:
        is_arm = actor.pace > 0.3
        if is_arm:
            movers.append(Mover(actor, any_velocity(0.5, 9), 1))
        elif actor.is_subject or not actor.pace:
            sway = any_velocity(0.03, 1) * (actor.is_subject and dice.chance(0.6)) * (1, 0)
            movers.append(Mover(actor, sway, 0.15 * sway.any()))
        actor.is_subject &= is_arm or not hands_only
    return Take(scene.backdrop[None], not hands_only, movers)


def in_sunlight(studio: Studio) -> Take:
    """Plain things on plain ground, where only the ground's grain tells a hard shadow from a thing."""
    is_sunny, movers = dice.chance(0.6), []
    ground = grainy_wall(studio) if dice.chance(0.7) else any_place(studio)
    away = any_velocity(0.25, 0.7)
    for _ in range(dice.one_of({1: 50, 2: 40, 3: 10})):
        size = dice.ratio(0.18, 0.55)
        mover = any_mover(studio, size, True, blob() if dice.chance(0.6) else None)
        mover.liveliness *= dice.chance(0.5)
        mover.actor.shadow = (
            (*away * size * studio.shape[0], dice.between(0.35, 0.75), dice.one_of((1, 1, 3)))
            if is_sunny
            else None
        )
        movers.append(mover)
    return staged(studio, ground, False, movers)


def puppets(studio: Studio) -> Take:
    """Arms of one flat colour, whose motion shows only at their edges, before a body that rests."""
    scene = Scene(grainy_wall(studio) if dice.chance(0.7) else any_place(studio))
    body = cartoon(creatures=0.2)[:-2] if dice.chance(0.6) else any_sitter(studio.library)
    sitter = placed(studio, body, (0.5, 1), (dice.between(0.3, 0.7), 1.03), dice.between(0.6, 0.95), False)
    paste(scene.backdrop, sitter.layer(studio.shape), False)
    movers = []
    for _ in range(dice.one_of((1, 2))):
        cover = any_arm(studio.library)[..., 3].copy()
        if dice.chance(0.5):  # a mitten
            cover[:], middle, radius = 0, cover.shape[1] // 2, int(dice.between(25, 45))
            cv2.circle(cover, (middle, FINGERTIPS + radius), radius, 255, cv2.FILLED)
            cv2.line(cover, (middle, FINGERTIPS + radius), (middle, len(cover)), 255, int(radius * 1.2))
        arm = reaching(studio, painted(cover, any_colour()), 0.45, 0.9)
        movers.append(Mover(arm, any_velocity(0.4, 6), dice.one_of((0, 0.5))))
    return Take(scene.backdrop[None], False, movers)
