"""Label a folder of stills, the least certain first. What is saved is a data set."""

import logging
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

from enhstream.api.shortcuts import read
from enhstream.errors import UserError
from enhstream.media.files import same_file, write_whole
from enhstream.media.folders import list_pictures, result_names
from enhstream.media.writer import write_picture
from enhstream.stages.subject.choice import Choice, Select
from enhstream.stream.config import Config
from enhstream.stream.frame import Frame, Stream
from enhstream.ui.editor.edits import Place
from enhstream.ui.editor.job import Job

log = logging.getLogger("enhstream")


class Album(Job):
    kind = "album"
    formats = ("png", "webp", "jpg", "tiff")

    def __init__(self, method: Config, source: Path, folder: Path) -> None:
        super().__init__(method, source, folder, source.absolute().name)
        pictures = list_pictures(self.source) if source.is_dir() else [self.source]
        if any(same_file(folder / part, pictures[0].parent) for part in ("", "images", "masks")):
            raise UserError(f"{folder} holds the input pictures; choose another --out")
        if not (folder / "edits.json").exists() and any((folder / "masks").glob("*")):
            raise UserError(f"{folder / 'masks'} holds masks that were not made here; choose another --out")
        self._names = result_names(pictures)
        self._doubts: dict[Path, float] = {}
        self._visited: list[Path] = []  # the order holds still behind the user
        self._frame = lru_cache(2)(self._read)

    def start(self) -> None:
        super().start()
        self.stage("upscale").begin(Stream(still=True))
        self.edits.save()

    def work(self) -> None:
        for path in self._names:
            if self.closing.is_set():
                return
            try:
                prior = self.stage("segment").twin().found(self._read(path))["prior"]
                self._doubts[path] = 1 - (prior > 0.9).sum() / ((prior > 0.1).sum() + 1)
            except UserError as error:
                self._doubts[path] = -1
                log.warning("%s", error)

    def state(self) -> dict[str, Any]:
        saved = [index for index, path in enumerate(self._order()) if self._mask(path).exists()]
        return {
            "count": len(self._names),
            "ready": len(self._names),
            "rated": len(self._doubts),
            "keys": saved,
        }

    def place(self, index: int) -> Place:
        return self._path(index).name

    def index(self, place: Place) -> int:
        return next((index for index, path in enumerate(self._order()) if path.name == place), 0)

    def shown(self, index: int, style: str) -> tuple[Frame, dict[str, Any]]:
        path = self._path(index)
        return self.drawn(self._segmented(path), style), {"index": index, "name": path.name, "final": True}

    def choose(self, index: int, choice: Select) -> None:
        choice.check(*self._frame(path := self._path(index)).image.shape[1::-1])
        self.edits.choose(path.name, choice, lambda: Choice(afresh=False))

    def changed(self, index: int) -> None:
        path = self._path(index)
        image = self.folder / "images" / f"{self._names[path]}{path.suffix}"
        mask = self.drawn(self._segmented(path), "mask").picture
        write_picture(self._mask(path), mask, overwrite=True)  # first: a picture without one would be refused
        if not image.exists():
            write_whole(image, path.read_bytes())

    def exported(self, index: int) -> Config:
        choice = self.edits.choices.get(self.place(index))
        return self.pipeline(self._path(index), [choice] if choice else [])

    def _order(self) -> list[Path]:
        rest = self._names.keys() - set(self._visited)
        return self._visited + sorted(
            rest, key=lambda p: (self._mask(p).exists(), -self._doubts.get(p, 0), p)
        )

    def _path(self, index: int) -> Path:
        if not 0 <= index < len(self._names):
            raise UserError(f"there is no picture {index + 1}")
        if index >= len(self._visited):
            self._visited = self._order()[: index + 1]
        return self._visited[index]

    def _mask(self, path: Path) -> Path:
        return self.folder / "masks" / f"{self._names[path]}.png"

    def _read(self, path: Path) -> Frame:
        with closing(read(path)) as frames:
            return self.stage("resize").process(next(frames))

    def _segmented(self, path: Path) -> Frame:
        method, choice = self.stage("segment").twin(), self.edits.choices.get(path.name)
        method.begin(Stream(still=True))
        for request in choice.selected().requests() if choice else ():
            method.obey(request)
        return method.process(self._frame(path))
