"""Follow some of the things in a clip, each frame from the network's own answer to the last."""

import cv2
import numpy as np

from enhstream.models.network import as_bytes, chance_of
from enhstream.track.memory import Appearance, Memory
from enhstream.track.track import Shot, Track
from enhstream.vision.view import WHOLE, View, around
from training import dice
from training.data import Library
from training.lessons import Lesson, Sample
from training.scenes.camera import Camera
from training.scenes.crowds import any_clip, backdrop, jumble, sitters, street, twins
from training.scenes.layers import Clip, chained, course
from training.scenes.mistakes import spoiled

SIDES = 144, 208
LARGER_FROM = 0.85  # of the training. Small views teach the same in less time.
TWINS_FROM = 0.59  # the hardest clips come once it has learnt the rest


def following(library: Library, progress: float) -> Lesson:
    is_restless = dice.chance(0.2)  # a short clip with many cuts and absences
    clip = dice.one_of({sitters: 45, street: 30, jumble: 25})(library) if is_restless else any_clip(library)
    clip = twins(library) if progress > TWINS_FROM and dice.chance(0.13) else clip
    camera, side = Camera(is_good=dice.chance(0.75)), SIDES[progress > LARGER_FROM]
    time = -int(dice.ratio(3, 40)) * dice.chance(0.55)
    boxes = _boxes(clip, time)
    chosen = dice.rng.permutation([*boxes])[: dice.one_of({1: 60, 2: 33, 3: 7})].tolist()
    if not chosen:
        return
    margin = dice.ratio(0.22, 0.7)

    def look(places: list[View]) -> tuple[Shot, np.ndarray, np.ndarray, np.ndarray]:
        """The shot, its half as it was taken, each chosen thing's share of that, and the layers' indices."""
        view = around(places, (480, round(480 * clip.width)), margin * dice.one_of({1: 90, 2.5: 7, 20: 3}))
        drawn = clip.drawn(time, view, side)
        picture, indices = camera.shoot(drawn), drawn[..., 3]
        truths = np.stack([_halved((indices == index).astype(np.float32)) for index in chosen])
        return Shot.of(view, picture), _halved(picture), truths, indices[::2, ::2]

    # With no memory yet, it only mends the mask that it is given.
    shot, taken, truths, _ = look([boxes[index] for index in chosen])
    rough = [spoiled(truth, taken) for truth in truths]
    inputs = shot.inputs([Track(shot.view, share, share) for share in rough], None)
    reply = yield Sample(inputs, [*map(as_bytes, truths)])
    seen, tracks = Appearance(reply.keys, shot.bins), []
    for truth, answer in zip(truths, chance_of(reply.odds), strict=True):
        share = answer if dice.chance(0.3) and _overlap(answer, truth) > 0.75 else truth
        tracks.append(Track(shot.view, share, share, Memory().prompted_with(seen, share)))

    if time:  # it passes unseen
        earlier, boxes, time = _boxes(clip, -1), _boxes(clip, 0), 0
        shot, taken, truths, indices = look([boxes.get(index, WHOLE) for index in chosen])
        for number, index in enumerate(chosen):
            share = _astray(truths[number], indices, taken) if dice.chance(0.6) else truths[number]
            moved = (
                np.subtract(boxes[index], earlier[index])
                if index in boxes and index in earlier
                else np.zeros(4)
            )
            velocity = (moved[:2] + moved[2:]) / 2
            tracks[number] = Track(shot.view, share, share, tracks[number].memory, velocity)

    for _ in range(6 if is_restless else dice.one_of({5: 25, 9: 45, 14: 30, 24: 14})):
        time, is_cut = time + 1, _surprised(library, clip, chosen, 9 if is_restless else 1)
        tracks = [track.after_a_cut() for track in tracks] if is_cut else tracks
        seeks_afar = any(track.lost for track in tracks) and dice.chance(0.35)
        if is_long_gone := seeks_afar and dice.chance(0.5):
            tracks = [_long_gone(track) if track.lost else track for track in tracks]
        old_view, old = shot.view, taken
        shot, taken, truths, indices = look([WHOLE] if seeks_afar else [track.reach for track in tracks])
        before = (
            None
            if is_cut or (is_long_gone and dice.chance(0.5))
            else shot.view.taken(old, old_view, taken.shape, cv2.BORDER_REPLICATE)
        )
        reply = yield Sample(shot.inputs(tracks, before), [*map(as_bytes, truths)])
        seen = Appearance(reply.keys, shot.bins)
        for number, (truth, share) in enumerate(zip(truths, chance_of(reply.odds), strict=True)):
            if _overlap(share, truth) < 0.4 and dice.chance(
                0.9 if clip.layers[chosen[number]].has_twin else 0.4
            ):
                share = truth  # or the rest of the clip could only be guessed
            elif dice.chance(0.07):
                share = _astray(share, indices, taken)
            tracks[number] = tracks[number].found(shot.view, seen, share)
        if min(track.lost for track in tracks) > 3:
            return


def _boxes(clip: Clip, time: int) -> dict[int, View]:
    """Those of the things that can be seen, by their layers' indices."""
    indices = clip.drawn(time, WHOLE, 96)[..., 3]
    areas = np.bincount(indices.ravel(), minlength=len(clip.layers))
    things = (index for index, layer in enumerate(clip.layers) if layer.is_thing and 18 < areas[index] < 7000)
    return {index: WHOLE.box(indices == index) for index in things}


def _halved(plane: np.ndarray) -> np.ndarray:
    return cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _overlap(share: np.ndarray, truth: np.ndarray) -> float:
    return (np.minimum(share, truth).sum() + 10) / (np.maximum(share, truth).sum() + 10)


def _long_gone(track: Track) -> Track:
    for _ in range(10):
        track = track.missed()
    return track


def _astray(share: np.ndarray, indices: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """The share with mistakes, or with a neighbour that has joined it."""
    neighbours = np.unique(indices[(indices > 0) & (share < 0.1)])
    if len(neighbours) and dice.chance(0.3):
        return np.maximum(share, indices == dice.one_of(neighbours))
    return spoiled(share, picture)


def _surprised(library: Library, clip: Clip, chosen: list[int], unrest: float) -> bool:
    """A thing may go, and come back elsewhere. True if the scene has cut, with everything in new places."""

    def displace(index: int, reach: float) -> None:
        layer = clip.layers[index]
        layer.warp = chained(course(complex(dice.about(reach), dice.about(reach / 8)), 0, 0), layer.warp)

    if not clip.is_staged:
        return False  # things that belong to their backdrop cannot leave it
    for index in chosen:
        layer = clip.layers[index]
        if dice.chance(0.35 * (not layer.has_twin) if layer.is_away else 0.015 * unrest):
            layer.is_away = not layer.is_away
            displace(index, 0.4)
    if any(clip.layers[index].has_twin for index in chosen) or not dice.chance(0.035 * unrest):
        return False
    clip.layers[0] = backdrop(library) if dice.chance(0.6) else clip.layers[0]
    camera, zoom = clip.camera, dice.ratio(0.75, 1.3)
    clip.camera = chained(lambda points, time: -zoom * points.conjugate(), camera)
    for index in range(1, len(clip.layers)):
        displace(index, 0.25)
    return True
