"""Carry objects from one frame to the next, by the tracker network and the cut."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from enhstream.models.network import ours
from enhstream.track.cut import Cut
from enhstream.track.memory import Appearance, Memory
from enhstream.track.objects import Object
from enhstream.track.track import NEARBY, Shot, Track
from enhstream.vision.blobs import grown
from enhstream.vision.resample import nearest, resized
from enhstream.vision.view import WHOLE, View, around

MARGIN = 0.4
"""What the network sees around an object, as a share of that object's size."""
_SIDE, _GROWTH = 208, 0.25
"""The side of one object's view, in pixels; and the share by which each further object enlarges its area."""
_FURTHER_VIEW = 0.3
"""The area of each view after the first, before its objects add theirs."""
_MOST_SHRINKING = 4
"""Objects share a view unless that leaves one under a quarter of the pixels that it would have alone."""
_SEARCH_EVERY = 3
"""An object that has long been lost is sought everywhere, in every n-th frame."""


@dataclass
class Look:
    """What the network has made of one view."""

    members: list[int]
    """The objects that it was asked about, by their places in the list."""
    picture: np.ndarray
    shot: Shot
    logits: np.ndarray
    keys: np.ndarray

    @cached_property
    def claim(self) -> np.ndarray:
        """The logit of its objects and the background together, which another view's must beat."""
        return np.log1p(np.exp(self.logits.clip(-30, 30)).sum(0))


def advanced(
    objects: Sequence[Object], image: np.ndarray, shape: tuple[int, ...], cut: Cut
) -> tuple[Object, ...]:
    """The objects in the next `image`, with shares of the working `shape`."""
    result = [
        one._replace(
            track=one.track.missed(), share=np.zeros(shape[:2], np.float32), picture=None, is_key=False
        )
        for one in objects
    ]
    looks = [_look(objects, image, *plan) for plan in _views([one.track for one in objects], image.shape)]
    for look in looks:
        shot, view, size = look.shot, look.shot.view, look.picture.shape[1::-1]
        # The network counts on competition, so the objects of other views take part too.
        claims = [
            view.taken(other.claim, other.shot.view, shot.bins.shape)
            for other in looks
            if other is not look and view.meets(other.shot.view)
        ]
        logits = look.logits - np.max(claims, axis=0) if claims else look.logits
        # Enlarged as logits, so that the outlines stay between pixels.
        fine = _competed(np.stack([cv2.resize(one, size) for one in logits]))
        half = cv2.resize(look.picture, shot.bins.shape[::-1], interpolation=cv2.INTER_AREA)
        for number, prior, share in zip(
            look.members, _competed(logits), cut.shares(shot.picture, fine, look.keys), strict=True
        ):
            track = objects[number].track.found(view, Appearance(look.keys, shot.bins), prior)
            share = result[number].share if track.lost else WHOLE.taken(share, view, shape)
            result[number] = result[number]._replace(track=track, share=share, picture=(view, half))
    return tuple(result)


def _look(
    objects: Sequence[Object], image: np.ndarray, view: View, side: tuple[int, int], members: list[int]
) -> Look:
    picture, own = view.of(image, side), [objects[number] for number in members]
    rivals = [one.track for n, one in enumerate(objects) if n not in members and view.meets(one.track.view)]
    shot = Shot.of(view, picture)
    inputs = shot.inputs([one.track for one in own], _before(own, shot), rivals)
    return Look(members, picture, shot, *ours("tracker").run(None, inputs))


def begun(one: Object, image: np.ndarray, region: View, plane: np.ndarray, memory: Memory) -> Object:
    """The object once it is given `plane` for its share of a `region` of the image. It adds to `memory`."""
    share, box = WHOLE.taken(plane, region, one.share.shape), region.box(plane > 0.5)
    if box is None:
        return one._replace(track=one.track._replace(memory=memory).missed(), share=0 * share, is_key=True)
    # The whole picture shows what else there is, and how the object looks when it is sought everywhere.
    near = around([box], image.shape, MARGIN)
    is_new = not memory.frames
    for view in (WHOLE, near) if near != WHOLE and is_new else (near,):
        picture = view.of(image, (_SIDE, _SIDE))
        shot = Shot.of(view, picture)
        own = view.taken(plane, region, shot.bins.shape)
        _, keys = ours("tracker").run(None, shot.inputs([Track(view, own, own)], None))
        memory = memory.prompted_with(Appearance(keys, shot.bins), own)
    has_twin = (
        _has_twin(image, WHOLE.taken(plane, region, own.shape), memory) if is_new else one.track.has_twin
    )
    track = Track(near, own, own, memory, one.track.velocity, has_twin=has_twin)
    return one._replace(track=track, share=share, is_key=True, picture=(near, resized(picture, own.shape)))


def _has_twin(image: np.ndarray, share: np.ndarray, memory: Memory) -> bool:
    """Whether a search of the whole image would find half as much again, were the object itself gone."""
    picture, inside = WHOLE.of(image, (_SIDE, _SIDE)), grown(share > 0.5, 2)
    gone = cv2.copyTo(
        np.full_like(picture, np.median(picture[::8, ::8], axis=(0, 1))),
        nearest(inside.view(np.uint8), picture.shape),
        picture.copy(),
    )
    logits, _ = ours("tracker").run(
        None, Shot.of(WHOLE, gone).inputs([Track(WHOLE, 0 * share, 0 * share, memory)], None)
    )
    return bool(np.count_nonzero((logits[0] > 0) & ~inside) > share.sum() / 2)


def delayed(one: Object, frames: int, shape: tuple[int, ...]) -> Object:
    """An object of an earlier frame, to be sought from now on as if it had been hidden meanwhile."""
    track = one.track.missed()._replace(lost=frames)
    return one._replace(track=track, share=np.zeros(shape[:2], np.float32), picture=None, is_key=False)


def _views(
    tracks: Sequence[Track], shape: tuple[int, ...]
) -> Iterator[tuple[View, tuple[int, int], list[int]]]:
    """Where to look, at what height and width, and for which objects. Most often one view serves all."""
    near = {
        number: track.reach for number, track in enumerate(tracks) if track.lost <= NEARBY or track.has_twin
    }
    areas = {number: around([reach], shape, MARGIN).size.prod() for number, reach in near.items()}
    groups: list[list[int]] = []
    for number in sorted(near, key=areas.__getitem__, reverse=True):
        for group in groups:
            joint = around([near[one] for one in (*group, number)], shape, MARGIN)
            if joint.size.prod() <= _MOST_SHRINKING * (1 + _GROWTH * len(group)) * areas[number]:
                group.append(number)
                break
        else:
            groups.append([number])
    for order, group in enumerate(groups):
        view = around([near[number] for number in group], shape, MARGIN)
        wanted = view.size.prod() / areas[group[-1]]
        allowed = _GROWTH * len(group) + (_FURTHER_VIEW if order else 1 - _GROWTH)
        yield view, _sides(view, shape, min(wanted, allowed)), group
    far = [number for number in range(len(tracks)) if number not in near]
    if far and (not near or min(tracks[number].lost for number in far) % _SEARCH_EVERY == 0):
        yield WHOLE, _sides(WHOLE, shape, 1), far


def _sides(view: View, shape: tuple[int, ...], area: float) -> tuple[int, int]:
    """Multiples of 16, for `area` times the pixels of one object's view. Only a very oblong view stays so."""
    width, height = view.size * shape[1::-1]
    oblong = np.sqrt(np.clip(width / height / np.clip(width / height, 1 / 1.8, 1.8), 1 / 4, 4))
    side = _SIDE * np.sqrt(area) / 16
    return 16 * round(side / oblong), 16 * round(side * oblong)


def _before(objects: Sequence[Object], shot: Shot) -> np.ndarray | None:
    """The last frame in the shot's view, pieced together from the views in which it was seen."""
    pictures = {id(one.picture[1]): one.picture for one in objects if one.picture}
    before = None
    for view, picture in sorted(pictures.values(), key=lambda seen: -seen[0].size.prod()):
        piece = shot.view.taken(picture, view, shot.bins.shape, cv2.BORDER_REPLICATE)
        covers = shot.view.taken(np.ones(picture.shape[:2], np.uint8), view, shot.bins.shape)
        before = piece if before is None else cv2.copyTo(piece, covers, before)
    return before


def _competed(logits: np.ndarray) -> np.ndarray:
    """A softmax over the objects and the background, whose logit is 0."""
    weights = np.exp(logits.clip(-30, 30))
    return weights / (1 + weights.sum(0))
