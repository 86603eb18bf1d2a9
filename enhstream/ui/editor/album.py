"""Label a folder of stills, the least certain first. What is saved is a data set."""

import logging
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from enhstream.api.shortcuts import read
from enhstream.errors import UserError
from enhstream.stream.config import Config
from enhstream.stream.frame import Frame
from enhstream.track.prompt import Prompt
from enhstream.ui.editor.edits import Edit, Place
from enhstream.ui.editor.identity import Stamp, stamp
from enhstream.ui.editor.job import Job
from enhstream.ui.editor.project import AlbumProject

log = logging.getLogger("enhstream")


class Album(Job[AlbumProject]):
    kind = "album"
    formats = ("png", "webp", "jpg", "tiff")

    def __init__(self, method: Config, source: Path, folder: Path) -> None:
        super().__init__(method, source, folder, AlbumProject)
        self._pictures = {path.name: path for path in self.project.pictures}
        self._labels = self.project.labels
        self._doubts: dict[Path, float] = {}
        self._visited: list[Path] = []  # the order holds still behind the user
        self._shown: dict[Path, Stamp] = {}
        self._frames = lru_cache(2)(lambda path, as_of: self._read(path))
        self._painter, self._rater = self.painter(), self.painter(self.segment)

    def work(self) -> None:
        for path in self._pictures.values():
            if self.closing.is_set():
                return
            try:
                prior = self._rater.drawn(self._read(path))["prior"]
                self._doubts[path] = 1 - (prior > 0.9).sum() / ((prior > 0.1).sum() + 1)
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

    def shown(self, index: int, style: str) -> tuple[Frame, dict[str, Any]]:
        path = self._path(index)
        self._shown.pop(path, None)
        frame = self._drawn(path, self.edits.choices.get(path.name), style)
        return frame, {"index": index, "name": path.name, "final": True}

    def check(self, index: int) -> None:
        self._check(self._path(index))

    def choose(self, index: int, prompt: Prompt) -> None:
        prompt.check(*self._frame(path := self._path(index)).image.shape[1::-1])
        edit = self.edits.after(path.name, prompt, lambda: Prompt(afresh=False))
        self._labels.add(edit, path, self._mask(path, edit.choice))

    def accept(self, index: int) -> None:
        """The mask that is shown becomes the label."""
        path = self._path(index)
        mask = self._mask(path, choice := self.edits.choices.get(path.name))
        if not self._labels.holds(path.name, mask):
            self._labels.add(Edit(place=path.name, choice=choice), path, mask)

    def leave_out(self, index: int) -> None:
        path = self._path(index)
        if self._labels.states().get(path.name) != "left out":
            edit = Edit(place=path.name, choice=self.edits.choices.get(path.name), left_out=True)
            self._labels.add(edit, path, None)

    def clear(self, index: int) -> None:
        path = self._path(index)
        if path.name in self._labels.states() or path.name in self.edits.choices:
            self._labels.add(Edit(place=path.name), path, None)

    def step(self, by: Literal[-1, 1]) -> int | None:
        if (place := self.edits.next_place(by)) is None:
            return None
        with self._labels.changing(name := str(place)):
            self.edits.step(by)
        if not (path := self._pictures.get(name)):
            return None
        if (choice := self.edits.choices.get(name)) and name not in self._labels.states():
            self._labels.supply(path, self._mask(path, choice))  # release 0.2.0 kept no earlier labels
        if path not in self._visited:
            self._visited.append(path)
        return self._visited.index(path)

    def exported(self, index: int) -> Config:
        choice = self.edits.choices.get(self.place(index))
        return self.pipeline(self._path(index), [choice] if choice else [])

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

    def _mask(self, path: Path, prompt: Prompt | None) -> np.ndarray:
        return self._drawn(path, prompt, "mask").picture

    def _drawn(self, path: Path, prompt: Prompt | None, style: str) -> Frame:
        return self._painter.drawn(self._frame(path), style, prompt.requests() if prompt else ())
