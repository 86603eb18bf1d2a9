"""Spread prompts both ways through a file."""

import math
from collections.abc import Hashable, Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from enhstream.stream.commands import Request
from enhstream.track.objects import RECALL, Layer
from enhstream.track.prompt import SUBJECT, Prompt, merged, numbered
from enhstream.track.prompting import Picks
from enhstream.track.run import Rig, Run, blended
from enhstream.track.troubles import Trouble
from enhstream.vision.change import is_blank
from enhstream.vision.resample import resized

_FOUND = ""
"""Stands for all the objects that a finder gives."""


class Key(NamedTuple):
    """A frame with prompts, and the runs from it. Its objects are followed together, and compete."""

    frame: int
    prompts: tuple[Prompt, ...]
    forward: Run
    backward: Run


class Timeline:
    """Between two of an object's key frames, the nearer counts more. It is empty until `update`."""

    def __init__(self, rig: Rig, finds: bool = False) -> None:
        """With `finds`, the stages give objects of their own."""
        self._rig, self._finds = rig, finds
        self._keys: dict[Hashable, Key] = {}
        self._keys_of: dict[str, list[Key]] = {}
        self._ids: dict[str, int] = {}
        self._recall = Request(RECALL, {"picks": Picks()})

    def update(self, prompts: Iterable[Prompt]) -> None:
        """Take these prompts in place of the last. An unchanged key frame keeps what follows from it."""
        prompts, old = numbered(prompts), self._keys
        keys: dict[Hashable, Key] = {}
        keys_of: dict[str, list[Key]] = {}

        def key_at(index: int, prompts: list[Prompt], finds: bool = False) -> Key:
            name = index, finds, *map(_identity, prompts)
            return keys.setdefault(name, keys.get(name) or old.get(name) or self._key(index, prompts, finds))

        first = self._rig.cache.first
        for index, together in groupby(sorted(prompts, key=self._visible), self._visible):
            given, mending = merged(together), []
            for number, prompt in enumerate(given):
                earlier = keys_of.get(prompt.object, [])
                if prompt.mask is None and not prompt.is_fresh(is_chosen=bool(earlier)):
                    before = earlier[-1] if earlier else key_at(min(first, index), [])
                    given[number] = self._standing_alone(prompt, index, before)
                    mending.append(prompt.object)
            key = key_at(index, given, self._finds and index == first)
            for name in mending:
                while (earlier := keys_of.get(name, [])) and self._supersedes(key, earlier[-1], name):
                    earlier.pop()
            for prompt in given:
                keys_of.setdefault(prompt.object, []).append(key)
        if self._finds:
            at_first = (key for key in keys.values() if key.frame == first and key.prompts)
            keys_of[_FOUND] = [next(at_first, None) or key_at(first, [], finds=True)]
        self._keys_of = keys_of or {SUBJECT: [key_at(first, [])]}
        self._keys, self._ids = keys, {prompt.object: prompt.id or 0 for prompt in prompts}
        for gone in old.keys() - keys.keys():
            _close(old[gone])

    def at(self, index: int) -> list[Layer]:
        """The objects in a frame. It takes as long as it must."""
        if (count := self._rig.cache.count) and index >= count:
            index %= count  # the file is played again
        for _, runs in self._runs_at(index):
            for run, _ in runs:
                run.at(index)
        return self.known(index)[0]

    def known(self, index: int) -> tuple[list[Layer], bool]:
        """The objects as far as they have been worked out, and whether they will stay so."""
        layers, is_final, ids = [], True, self._ids
        read: dict[Run, list[Layer]] = {}
        for name, runs in self._runs_at(index):
            ready = [(run, weight) for run, weight in runs if run.has(index)]
            is_final &= len(ready) == len(runs)
            read |= {run: run.known(index) for run, _ in ready if run not in read}
            if name == _FOUND:
                found = (layer for run, _ in ready for layer in read[run] if layer.name not in ids)
                layers += [layer._replace(id=layer.id + max(ids.values(), default=0)) for layer in found]
            elif own := [
                (layer, weight) for run, weight in ready for layer in read[run] if layer.name == name
            ]:
                total = sum(weight for _, weight in own)
                layer = blended([(layer, weight / total) for layer, weight in own])
                layers.append(layer._replace(id=ids[name]) if layer.id else layer)
        return _shared_out(layers), is_final

    def prompts_at(self, index: int) -> list[Prompt]:
        keys = ((name, key) for name, keys in self._keys_of.items() for key in keys if key.frame == index)
        return [prompt for name, key in keys for prompt in key.prompts if prompt.object == name]

    def unfinished(self, count: int) -> list[tuple[Run, int]]:
        """In a file of so many frames, the runs that have further to go, each with its last frame."""
        ends: dict[Run, int] = {}
        for keys in self._keys_of.values():
            bounds = [-1, *(key.frame for key in keys), self._rig.cache.count or count]
            for before, key, after in zip(bounds, keys, bounds[2:], strict=False):
                ends[key.forward] = max(ends.get(key.forward, 0), after - 1)
                if before + 1 < key.frame:
                    ends[key.backward] = min(ends.get(key.backward, key.frame), before + 1)
        return [(run, end) for run, end in ends.items() if not run.has(end)]

    def troubles(self, name: str) -> dict[int, Trouble]:
        """The frames so far in which an object is lost or in doubt. Lost from one side only is in doubt."""
        found: dict[int, Trouble] = {}
        keys: list[Key | None] = [None, *self._keys_of.get(name, []), None]
        for before, after in pairwise(keys):
            runs = [*([before.forward] if before else []), *([after.backward] if after else [])]
            low, high = before.frame if before else -1, after.frame if after else math.inf
            sides = [run.troubles.of(name) for run in runs]
            for index in (index for side in sides for index in side if low < index < high):
                found[index] = "lost" if all(side.get(index) == "lost" for side in sides) else "doubt"
        return found

    def close(self) -> None:
        for key in self._keys.values():
            _close(key)
        self._rig.cache.close()

    def _runs_at(self, index: int) -> Iterator[tuple[str, list[tuple[Run, float]]]]:
        """For each object, the runs from its key frames on either side, with their weights."""
        for name, keys in self._keys_of.items():
            before = next((key for key in reversed(keys) if key.frame <= index), None)
            after = next((key for key in keys if key.frame > index), None)
            if before and after and before.frame < index:
                share = (index - before.frame) / (after.frame - before.frame)
                yield name, [(before.forward, 1 - share), (after.backward, share)]
            else:
                yield name, [(before.forward if before else keys[0].backward, 1)]

    def _key(self, index: int, prompts: list[Prompt], finds: bool) -> Key:
        requests = [request for one in prompts for request in one.requests()]
        forward = Run(self._rig, index, 1, [self._recall, *requests], finds)
        forward.advance()
        return Key(index, tuple(prompts), forward, Run.back_from(self._rig, index, forward.state))

    def _visible(self, prompt: Prompt) -> int:
        """Its frame, or the first after it that is not blank: a clip may fade in."""
        cache = self._rig.cache
        index = start = cache.first if prompt.frame is None else prompt.frame
        known = {key.frame for key in self._keys.values() if key.prompts}
        while (
            index not in known and (frame := cache.get(index)) and is_blank(resized(frame.image, (90, 160)))
        ):
            index += 1
        return index if index in known or cache.get(index) else start

    def _standing_alone(self, prompt: Prompt, index: int, before: Key) -> Prompt:
        """A prompt that mends an object, with the mask that it mends."""
        layer = next(layer for layer in before.forward.at(index) if layer.name == prompt.object)
        frame = self._rig.cache.get(index)
        if frame is None:
            return prompt
        return prompt.changed(mask=resized(layer.share, frame.image.shape) > 127, afresh=bool(layer.id))

    def _supersedes(self, later: Key, earlier: Key, name: str) -> bool:
        """Clicks that needed mending give way to the mended mask, if that satisfies them too."""
        clicks, frame = (
            next(one for one in earlier.prompts if one.object == name),
            self._rig.cache.get(earlier.frame),
        )
        if clicks.box or clicks.strokes or clicks.mask is not None or frame is None:
            return False
        share = next(layer.share for layer in later.backward.at(earlier.frame) if layer.name == name)
        mask = resized(share, frame.image.shape) > 127
        on, off = ([mask[int(y), int(x)] for x, y in group] for group in (clicks.points, clicks.not_points))
        return all(on) and not any(off)


def _identity(prompt: Prompt) -> Hashable:
    """An object's id has no effect on its mask."""
    mask = prompt.mask
    return prompt.changed(id=None, mask=None), hash(mask.tobytes()) if isinstance(mask, np.ndarray) else mask


def _close(key: Key) -> None:
    key.forward.close()
    key.backward.close()


def _shared_out(layers: list[Layer]) -> list[Layer]:
    """Objects of different runs have not yet competed. The smaller is the likelier to be right."""
    if len(layers) < 2:
        return layers
    shares = np.array([layer.share for layer in layers], np.float32)
    is_contested = shares.sum(0) > 255 + len(layers)
    if not is_contested.any():
        return layers
    weights = shares / (1 + shares.sum((1, 2), keepdims=True)) ** 0.25
    shares = np.where(is_contested, 255 * weights / (weights.sum(0) + 1e-9), shares)
    return [
        one._replace(share=np.rint(share).astype(np.uint8)) for one, share in zip(layers, shares, strict=True)
    ]
