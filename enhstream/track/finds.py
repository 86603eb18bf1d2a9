"""Take in what a finder has seen: each thing is an object that is already followed, or else a new one."""

from collections.abc import Mapping, Sequence

import numpy as np

from enhstream.track.memory import Memory
from enhstream.track.objects import State
from enhstream.track.prompt import HIGHEST_ID, MOST_OBJECTS, Prompt
from enhstream.track.prompting import Prompter
from enhstream.track.tracker import delayed
from enhstream.vision.view import WHOLE, View

_SAME, _GOOD = 0.25, 0.6
"""The IoU of two boxes from which they are of one thing, and from which the tracker's needs no mending."""
_MOST_MISSES = 4
_SEEN_BY_OTHERS = 0.1


def boxes_of(state: State) -> dict[str, View]:
    """Where each object is, or is expected."""
    tracks = {one.name: one.track for one in state.objects if not one.is_hidden}
    return {name: track.view.box(track.share > 0.5) or track.reach for name, track in tracks.items()}


def admitted(
    state: State, finds: Sequence[Prompt], then: Prompter, boxes: Mapping[str, View], delay: int
) -> State:
    """`finds` are of the frame of `then`, `delay` frames ago, when the objects had those `boxes`."""
    picks = {number: then.picked(find, None) for number, find in enumerate(finds) if not find.box}
    seen = [_box(find, then.image.shape, picks.get(number)) for number, find in enumerate(finds)]
    objects = {one.name: one for one in state.objects if not one.is_hidden}
    pairs = [
        (box.overlap(boxes[name]), number, name)
        for number, box in enumerate(seen)
        for name in boxes.keys() & objects.keys()
        if objects[name].kind in (None, finds[number].kind)
    ]
    matches: dict[int, tuple[str, float]] = {}
    for overlap, number, name in sorted(pairs, reverse=True):
        if overlap >= _SAME and number not in matches and all(name != taken for taken, _ in matches.values()):
            matches[number] = name, overlap
    confirmed, last_id = {name for name, _ in matches.values()}, state.last_id
    for name, one in objects.items():
        objects[name] = one._replace(misses=(one.misses + 1) * (one.is_found and name not in confirmed))
    for number, find in enumerate(finds):
        name, overlap = matches.get(number, ("", 0))
        is_clear = all(
            seen[number].overlap(other) < _SEEN_BY_OTHERS for other in seen if other is not seen[number]
        )
        if not name and len(objects) < MOST_OBJECTS:
            last_id = last_id % HIGHEST_ID + 1
            one = then.blank(f"{find.kind or 'object'}-{last_id}", last_id, find.kind)._replace(is_found=True)
            one = then.given(one, *(picks.get(number) or then.picked(find, None)), Memory())
            objects[one.name] = delayed(one, delay, one.share.shape) if delay else one
        elif name and objects[name].is_found and not delay and overlap < _GOOD and is_clear:
            one = objects[name]
            objects[name] = then.given(one, *(picks.get(number) or then.picked(find, None)), one.track.memory)
    kept = [one for one in objects.values() if one.misses <= _MOST_MISSES]
    return state._replace(objects=(*kept, *(one for one in state.objects if one.is_hidden)), last_id=last_id)


def _box(find: Prompt, shape: tuple[int, ...], pick: tuple[View, np.ndarray] | None) -> View:
    if pick:
        return pick[0].box(pick[1] > 0.5) or WHOLE
    assert find.corners
    return View.at(find.corners, shape)
