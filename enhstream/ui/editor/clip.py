"""Edit a video: each choice is followed both ways in the background, from the frame in view outwards."""

import threading
from itertools import groupby
from pathlib import Path
from time import monotonic
from typing import Any, Literal

from enhstream.errors import UserError
from enhstream.media.files import write_whole
from enhstream.stages.segment import rig_for
from enhstream.stream.config import Config
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.stage import Source
from enhstream.track.objects import with_objects
from enhstream.track.prompt import SUBJECT, Prompt
from enhstream.track.run import Run
from enhstream.track.timeline import Timeline
from enhstream.ui.editor.edits import Edit, Options, Place
from enhstream.ui.editor.job import Job, with_nothing
from enhstream.ui.editor.project import ClipProject
from enhstream.ui.editor.things import named
from enhstream.vision.change import is_blank
from enhstream.vision.resample import fitted, resized

_QUIET = 0.5
"""Seconds after a change until `config.yaml` is written. With many strokes, a click could not wait for it."""


class Clip(Job[ClipProject]):
    kind = "clip"
    formats = ("mp4", "webm", "mov", "mkv", "gif", "webp", "apng", "frames", "coco", "yolo", "mot", "jsonl")

    def __init__(self, method: Config, source: Path, folder: Path, stream: Stream) -> None:
        super().__init__(method, source, folder, ClipProject)
        capture = self.stages.plain.source.build()
        assert isinstance(capture, Source)
        self._stream, self._rig = stream, rig_for(self.stages.plain, self.stages.segment, capture, stream)
        self._timeline = Timeline(self._rig)
        self._opened.callback(self._timeline.close)
        self._opened.callback(lambda: self._write_config() if self._changed_at else None)
        self._given: tuple[int, list[Prompt]] | None = None  # the timeline's first frame and prompts
        self._in_view = 0
        # A killed editor's config may be behind.
        self._changed_at = monotonic() if self.edits.places else None
        self._lock, self._woken = threading.Lock(), threading.Event()

    def work(self) -> None:
        self._rig.cache.find_end(near=self._stream.frames or 0)
        while not self.closing.is_set():
            self._woken.clear()
            if self._changed_at and monotonic() > self._changed_at + _QUIET:
                self._write_config()
            if unfinished := [run for run, _ in self._unfinished()]:
                min(unfinished, key=lambda run: abs(run.reached - self._in_view)).advance()
            else:
                self._woken.wait(0.2)

    def state(self) -> dict[str, Any]:
        return {
            "count": self._count,
            "rate": float(self._stream.rate or 25),
            "keys": sorted(self.edits.choices),
            "lanes": {str(thing.id): self._lane(thing.id) for thing in self.edits.objects(0)},
            "left": [sorted((run.reached, end)) for run, end in self._unfinished()],
        }

    def place(self, index: int) -> Place:
        return self._frame(index).index

    def check(self, index: int) -> None:
        self.project.footage.check(thoroughly=True)

    def segmented(self, index: int, to_edit: bool = False) -> tuple[Frame, bool]:
        frame, self._in_view = self._frame(index), index
        if to_edit:
            self.project.footage.check()
        if not (timeline := self._present()):
            return with_nothing(frame), True
        (layers, is_final), things = timeline.known(index), {one.id: one for one in self.edits.objects(0)}
        layers = [
            layer._replace(name=things[layer.id].name, kind=things[layer.id].kind) if layer.id else layer
            for layer in layers
        ]
        prompts = [one.changed(object=things[int(one.object)].name) for one in timeline.prompts_at(index)]
        return with_objects(frame, layers, prompts) if layers else frame, is_final

    def commit(self, index: int, edit: Edit) -> None:
        image = self._frame(index).image
        if edit.prompts and is_blank(resized(image, fitted(image.shape, 200))):
            raise UserError("this frame shows nothing to choose; go to another")
        self.edits.add(edit)
        self._changed(index)

    def clear(self, index: int, name: str) -> None:
        id = named(self.edits.objects(index), name).id
        if id in self.edits.choices.get(index, {}):
            self.commit(index, Edit(place=index, clears=(id,)))

    def step(self, by: Literal[-1, 1]) -> int | None:
        if (place := self.edits.next_place(by)) is None:
            return None
        self.edits.step(by)
        self._changed(int(place))
        return int(place)

    def adjust(self, options: Options) -> None:
        self._frame(options.first)
        if options.last is not None and self._frame(options.last).index < options.first:
            raise UserError("the out point lies before the in point")
        super().adjust(options)
        self._changed(self._in_view)

    @property
    def _count(self) -> int:
        """The header's, until the end has been found."""
        return self._rig.cache.count or self._stream.frames or 1

    def _frame(self, index: int) -> Frame:
        if (
            index < 0
            or (frame := self._rig.cache.get(index, -1 if index == self._in_view - 1 else 1)) is None
        ):
            raise UserError(f"there is no frame {index}")
        return frame

    def _unfinished(self) -> list[tuple[Run, int]]:
        """Only between the in and out points, and as far beyond them as the frame in view."""
        options, timeline = self.edits.options, self._present()
        low = min(options.first, self._in_view)
        high = max(self._count if options.last is None else options.last, self._in_view)
        spans = (
            (run, sorted((run.start, end)), end)
            for run, end in (timeline.unfinished(self._count) if timeline else ())
        )
        ends = (
            (run, min(max(end, low), high)) for run, span, end in spans if span[0] <= high and span[1] >= low
        )
        return [(run, end) for run, end in ends if not run.has(end)]

    def _lane(self, id: int) -> dict[str, Any]:
        """An object's key frames, and its troubles as stretches: what, from and to."""
        timeline = self._present()
        troubles = timeline.troubles(str(id)) | timeline.troubles(SUBJECT) if timeline else {}
        stretches = groupby(enumerate(sorted(troubles)), lambda at: (at[1] - at[0], troubles[at[1]]))
        spans = ((what, [index for _, index in frames]) for (_, what), frames in stretches)
        return {
            "keys": sorted(place for place, choices in self.edits.choices.items() if id in choices),
            "troubles": [(what, frames[0], frames[-1]) for what, frames in spans],
        }

    def _changed(self, index: int) -> None:
        self._in_view, self._changed_at = index, monotonic()
        self._woken.set()

    def _write_config(self) -> None:
        path, self._changed_at = self.folder / "config.yaml", None
        if (prompts := self.in_force(0)) is None:
            return path.unlink(missing_ok=True)
        config = self.stages.drawing("overlay", self.edits.options, prompts)
        write_whole(path, config.with_stage("web", {}, config.last.name).to_yaml().encode(), overwrite=True)

    def _present(self) -> Timeline | None:
        """None while no object is shown. It knows them by their ids, so that a new name costs no work."""
        with self._lock:
            if (prompts := self.in_force(0)) is None:
                return None
            given = self.edits.options.first, [one.changed(object=str(one.id), kind=None) for one in prompts]
            if given != self._given:
                self._rig.cache.first = given[0]
                self._timeline.update(given[1])
                self._given = given
        return self._timeline
