"""Edit a video: each choice is followed both ways in the background, from the frame in view outwards."""

import secrets
import threading
from contextlib import closing
from pathlib import Path
from typing import Any, Literal

import numpy as np

from enhstream.api.shortcuts import read
from enhstream.errors import UserError
from enhstream.media.files import write_whole
from enhstream.media.writer import write_picture
from enhstream.models.network import as_bytes
from enhstream.stages.subject.choice import Choice, Select
from enhstream.stages.subject.spread import Key, Reel, Run, runs_at
from enhstream.stream.config import Config
from enhstream.stream.frame import Frame, Stream
from enhstream.ui.editor.edits import Edit, Place
from enhstream.ui.editor.job import Job
from enhstream.ui.editor.project import ClipProject
from enhstream.vision.change import is_blank
from enhstream.vision.resample import resized


class Clip(Job[ClipProject]):
    kind = "clip"
    formats = ("mp4", "webm", "mov", "mkv", "gif", "webp", "apng", "frames", "jsonl")

    def __init__(self, method: Config, source: Path, folder: Path, stream: Stream) -> None:
        super().__init__(method, source, folder, ClipProject)
        self._stream = stream
        self._frames = read(self.source, sequence=source.is_dir())
        self._reel = Reel(first := self.stage("resize").process(next(self._frames)))
        self._reel.add(first)
        self._is_read = False
        self._keys: dict[Choice | None, Key] = {}
        self._keying = threading.Lock()
        self._in_view = 0
        self._woken = threading.Event()

    def work(self) -> None:
        reader = threading.Thread(target=self._read, name="reader", daemon=True)
        reader.start()
        while not self.closing.is_set():
            self._woken.clear()
            if unfinished := [run for run, end in self._spans() if run.reached != end]:
                min(unfinished, key=lambda run: abs(run.reached - self._in_view)).advance()
            else:
                self._woken.wait(0.2)
        reader.join()

    def state(self) -> dict[str, Any]:
        spans, read = self._spans(), len(self._reel)
        return {
            "count": read if self._is_read else max(read + 1, self._stream.frames or 0),
            "ready": read,
            "rate": float(self._stream.rate or 25),
            "keys": sorted(self.edits.choices | self.edits.lost),
            "problem": self.project.problem() or self.problem,
            "left": [sorted((run.reached, end)) for run, end in spans if run.reached != end],
        }

    def place(self, index: int) -> Place:
        if not 0 <= index < len(self._reel):
            raise UserError(f"frame {index} has not been read")
        return index

    def check(self, index: int) -> None:
        self.project.footage.check(thoroughly=True)

    def shown(self, index: int, style: str) -> tuple[Frame, dict[str, Any]]:
        frame, self._in_view = self._reel[int(self.place(index))], index
        scores, is_final = self._scores(index)
        facts = {"width": self._reel.shape[1], "height": self._reel.shape[0], "final": is_final}
        return (frame if scores is None else self.drawn(frame.with_layers(scores=scores), style)), facts

    def choose(self, index: int, choice: Select) -> None:
        self.project.footage.check()
        choice.check(*self._reel.shape[::-1])
        if is_blank(self._reel[int(self.place(index))]["small"]):
            raise UserError("this frame shows nothing to choose; go to another")

        def to_mend() -> Choice:
            if (scores := self._scores(index)[0]) is None:
                raise UserError("the mask has not reached this frame yet. Wait for it, or use Choose")
            mask = Path("keys", f"{index:05d}-{secrets.token_hex(4)}.png")
            write_picture(
                self.folder / mask, (resized(as_bytes(scores), self._reel.shape) > 127) * np.uint8(255)
            )
            return Choice(frame=index, mask=mask)

        self.edits.add(self.edits.after(index, choice, to_mend))
        self._changed(index)

    def clear(self, index: int) -> None:
        if self.place(index) in self.edits.choices | self.edits.lost:
            self.edits.add(Edit(place=index))
            self._changed(index)

    def step(self, by: Literal[-1, 1]) -> int | None:
        if (place := self.edits.next_place(by)) is None:
            return None
        self.edits.step(by)
        self._changed(int(place))
        return int(place)

    def exported(self, index: int) -> Config:
        return self.pipeline(
            self.source, sorted(self.edits.choices.values(), key=lambda choice: choice.frame)
        )

    def _changed(self, index: int) -> None:
        self._in_view = index
        self._woken.set()
        config = self.exported(index).with_stage("web", {}, "render")
        write_whole(self.folder / "config.yaml", config.to_yaml().encode(), overwrite=True)

    def _read(self) -> None:
        try:
            with closing(self._frames):
                for frame in self._frames:
                    if self.closing.is_set():
                        return
                    self._reel.add(frame)
                    self._woken.set()
        except (UserError, RuntimeError) as error:
            self.problem = str(error)
        self._is_read = True

    def _present_keys(self) -> list[Key]:
        """In order. A key that has not changed keeps what has been worked out from it."""
        with self._keying:
            choices = [choice for choice in self.edits.choices.values() if choice.frame < len(self._reel)]
            wanted: list[Choice | None] = [*sorted(choices, key=lambda choice: choice.frame)] or [None]
            self._keys = {choice: self._keys.get(choice) or self._key(choice) for choice in wanted}
            return list(self._keys.values())

    def _key(self, choice: Choice | None) -> Key:
        select = self._placed(choice).selected() if choice else None
        return Key(self.stage("segment").twin(), self._reel, choice.frame if choice else 0, select)

    def _spans(self) -> list[tuple[Run, int]]:
        """Each run, with the last frame that it serves."""
        keys = self._present_keys()
        bounds = [-1, *(key.index for key in keys), len(self._reel)]
        spans = []
        for before, key, after in zip(bounds, keys, bounds[2:], strict=False):
            spans.append((key.backward, min(before + 1, key.backward.reached)))
            spans.append((key.forward, max(after - 1, key.forward.reached)))
        return spans

    def _scores(self, index: int) -> tuple[np.ndarray | None, bool]:
        """The best that is known, and whether it will stay so."""
        ahead = [choice.frame for choice in self.edits.choices.values() if choice.frame >= index]
        if not self._is_read and min(ahead, default=0) >= len(self._reel):
            return None, False  # the next key frame has yet to be read
        runs = runs_at(self._present_keys(), index)
        known = [(run, weight) for run, weight in runs if index in run]
        if len(known) == len(runs):
            return np.sum([weight * run.at(index) for run, weight in runs], axis=0), True
        return (known[0][0].at(index) if known else None), False
