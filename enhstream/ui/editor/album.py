"""Label a folder of stills, the least certain first. What is saved is a data set."""

import logging
from collections.abc import Collection
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from enhstream.api.shortcuts import read
from enhstream.errors import UserError
from enhstream.media.review import doubt
from enhstream.stream.commands import Request
from enhstream.stream.config import Config
from enhstream.stream.entry import Entry
from enhstream.stream.frame import Frame, Stream
from enhstream.track.objects import RECALL
from enhstream.track.prompt import Prompt
from enhstream.track.prompting import Picks
from enhstream.ui.editor.edits import Edit, Edits, Options, Place
from enhstream.ui.editor.identity import Stamp, stamp
from enhstream.ui.editor.job import Job, with_nothing
from enhstream.ui.editor.labelled import Labelled
from enhstream.ui.editor.painter import Painter
from enhstream.ui.editor.project import AlbumProject
from enhstream.ui.editor.things import FIRST

log = logging.getLogger("enhstream")


class Album(Job[AlbumProject]):
    kind = "album"
    formats = ("png", "webp", "jpg", "tiff", "coco", "yolo")

    def __init__(self, method: Config, source: Path, folder: Path, only: Collection[str] = ()) -> None:
        """With `only`, the other pictures of the folder are not shown."""
        super().__init__(method, source, folder, AlbumProject)
        self._pictures = {path.name: path for path in self.project.pictures if path.name in only or not only}
        self._labels = self.project.labels
        self._doubts: dict[Path, float] = {}
        self._visited: list[Path] = []  # the order holds still behind the user
        self._shown: dict[Path, Stamp] = {}
        self._frames = lru_cache(2)(lambda path, as_of: self._read(path))
        self._last: tuple[Frame, list[Prompt], Frame] | None = None  # what was last segmented, and the result
        self._recall = Request(RECALL, {"picks": Picks()})
        config = self.stages.plain
        self._cutter, self._rater = (
            self._opened.enter_context(
                Painter(config, config.feeding(self.stages.segment), Stream(still=True))
            )
            for _ in range(2)
        )

    def work(self) -> None:
        for path in self._pictures.values():
            if self.closing.is_set():
                return
            try:
                self._doubts[path] = doubt(self._rater.drawn(self._read(path))["prior"])
            except UserError as error:
                self._doubts[path] = -1
                log.warning("%s", error)

    def state(self) -> dict[str, Any]:
        known = self._labels.states()
        states = {index: known[path.name] for index, path in enumerate(self._order()) if path.name in known}
        return {
            "count": len(self._pictures),
            "rated": len(self._doubts),
            "keys": [index for index, state in states.items() if state != "left out"],
            "states": {str(index): state for index, state in states.items()},
        }

    def place(self, index: int) -> Place:
        return self._path(index).name

    def shown(self, index: int, view: str) -> tuple[Frame, dict[str, Any]]:
        path = self._path(index)
        self._shown.pop(path, None)
        frame, facts = super().shown(index, view)
        return frame, facts | {"index": index, "name": path.name}

    def check(self, index: int) -> None:
        self._check(self._path(index))

    def segmented(self, index: int, to_edit: bool = False) -> tuple[Frame, bool]:
        return self._segmented(self._path(index), self.edits), True

    def commit(self, index: int, edit: Edit) -> None:
        path = self._path(index)
        self._labels.add(edit, path, self._label(path, self.edits.trying(edit)))

    def accept(self, index: int) -> None:
        """The mask that is shown becomes the label."""
        path = self._path(index)
        if not self._labels.holds(path.name, label := self._label(path, self.edits)):
            self._labels.add(Edit(place=path.name), path, label)

    def leave_out(self, index: int) -> None:
        path = self._path(index)
        if self._labels.states().get(path.name) != "left out":
            self._labels.add(Edit(place=path.name, left_out=True), path, None)

    def clear(self, index: int, name: str) -> None:
        """The whole picture, whatever object is named."""
        path = self._path(index)
        if path.name in self._labels.states() or self.edits.is_edited(path.name):
            self._labels.add(Edit(place=path.name, clears=(FIRST[0].id,), objects=FIRST), path, None)

    def step(self, by: Literal[-1, 1]) -> int | None:
        if (place := self.edits.next_place(by)) is None:
            return None
        with self._labels.changing(name := str(place)):
            self.edits.step(by)
        if not (path := self._pictures.get(name)):
            return None
        if name in self.edits.choices and name not in self._labels.states():
            self._labels.supply(path, self._label(path, self.edits))  # release 0.2.0 kept no earlier labels
        if path not in self._visited:
            self._visited.append(path)
        return self._visited.index(path)

    def adjust(self, options: Options) -> None:
        if options.first or options.last is not None:
            raise UserError("only a video has in and out points")
        super().adjust(options)

    def exported(self, index: int, view: str) -> Config:
        capture = Entry("capture", "capture", {"source": str(self._path(index))})
        return super().exported(index, view).with_entry(capture)

    def labelled(self) -> Labelled:
        """A source of the labels as they now stand."""
        saved = [
            (path, mask) for name, path in self._pictures.items() if (mask := self._labels.mask_of(name))
        ]
        if not saved:
            raise UserError("no picture has a label yet. Correct or accept some first")
        return Labelled.of([(path, mask, self.in_force(path.name) or ()) for path, mask in saved])

    def _order(self) -> list[Path]:
        rest, done = set(self._pictures.values()) - set(self._visited), self._labels.states()
        return self._visited + sorted(rest, key=lambda p: (p.name in done, -self._doubts.get(p, 0), p))

    def _path(self, index: int) -> Path:
        if not 0 <= index < len(self._pictures):
            raise UserError(f"there is no picture {index + 1}")
        if index >= len(self._visited):
            self._visited = self._order()[: index + 1]
        return self._visited[index]

    def _check(self, path: Path) -> Stamp:
        """Raises UserError unless the file is still the one that was shown, and the one that was labelled."""
        if path not in self._shown:
            self._labels.check(path)
        if self._shown.setdefault(path, now := stamp(path)) != now:
            raise UserError(f"{path} has changed since it was shown; look at it again")
        return now

    def _frame(self, path: Path) -> Frame:
        return self._frames(path, self._check(path))

    def _read(self, path: Path) -> Frame:
        with closing(read(path)) as frames:
            return next(frames)

    def _segmented(self, path: Path, edits: Edits) -> Frame:
        frame, prompts = self._frame(path), self.in_force(path.name, edits)
        if prompts is None:
            return with_nothing(frame)
        if not self._last or self._last[:2] != (frame, prompts):
            requests = [request for prompt in prompts for request in prompt.requests()]
            self._last = frame, prompts, self._cutter.drawn(frame, [self._recall, *requests])
        return self._last[2]

    def _label(self, path: Path, edits: Edits) -> np.ndarray:
        """255 on a lone object, or else each one's id. The edge is as it was found."""
        frame = self._easel.drawn(self._segmented(path, edits), self.stages.drawing("mask", Options()))
        return frame["ids"].astype(np.uint8) if len(frame.info.get("objects", ())) > 1 else frame.picture
