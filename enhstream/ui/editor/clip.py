"""Edit a video: each choice is followed both ways in the background, from the frame in view outwards."""

import secrets
import threading
from pathlib import Path
from typing import Any, Literal

import numpy as np

from enhstream.errors import UserError
from enhstream.media.files import write_whole
from enhstream.media.writer import write_picture
from enhstream.stages.segment import rig_for
from enhstream.stream.config import Config
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.stage import Source
from enhstream.track.objects import with_objects
from enhstream.track.prompt import Prompt
from enhstream.track.timeline import Timeline
from enhstream.ui.editor.edits import Edit, Place
from enhstream.ui.editor.job import Job
from enhstream.ui.editor.project import ClipProject
from enhstream.vision.change import is_blank
from enhstream.vision.resample import fitted, resized


class Clip(Job[ClipProject]):
    kind = "clip"
    formats = ("mp4", "webm", "mov", "mkv", "gif", "webp", "apng", "frames", "jsonl")

    def __init__(self, method: Config, source: Path, folder: Path, stream: Stream) -> None:
        super().__init__(method, source, folder, ClipProject)
        config = self.pipeline(self.source, [])
        capture = config.source.build()
        assert isinstance(capture, Source)
        self._stream, self._rig = stream, rig_for(config, self.segment, capture, stream)
        self._timeline = Timeline(self._rig)
        self._prompts: list[Prompt] | None = None
        self._painter = self.painter(is_still=False)
        self._in_view = 0
        self._woken = threading.Event()

    def close(self) -> None:
        super().close()
        self._timeline.close()

    def work(self) -> None:
        self._rig.reel.find_end(near=self._stream.frames or 0)
        while not self.closing.is_set():
            self._woken.clear()
            if unfinished := [run for run, _ in self._present().unfinished(self._count)]:
                min(unfinished, key=lambda run: abs(run.reached - self._in_view)).advance()
            else:
                self._woken.wait(0.2)

    def state(self) -> dict[str, Any]:
        return {
            "count": self._count,
            "rate": float(self._stream.rate or 25),
            "keys": sorted(self.edits.choices | self.edits.lost),
            "problem": self.project.problem() or self.problem,
            "left": [sorted((run.reached, end)) for run, end in self._present().unfinished(self._count)],
        }

    def place(self, index: int) -> Place:
        return self._frame(index).index

    def check(self, index: int) -> None:
        self.project.footage.check(thoroughly=True)

    def shown(self, index: int, style: str) -> tuple[Frame, dict[str, Any]]:
        frame, self._in_view = self._frame(index), index
        layers, is_final = self._present().known(index)
        if layers:
            frame = self._painter.drawn(with_objects(frame, layers, self._present().prompts_at(index)), style)
        return frame, {"final": is_final}

    def choose(self, index: int, prompt: Prompt) -> None:
        self.project.footage.check()
        image = self._frame(index).image
        prompt.check(*image.shape[1::-1])
        if is_blank(resized(image, fitted(image.shape, 200))):
            raise UserError("this frame shows nothing to choose; go to another")

        def to_mend() -> Prompt:
            layers = [layer for layer in self._present().known(index)[0] if layer.name == prompt.object]
            if not layers:
                raise UserError("the mask has not reached this frame yet. Wait for it, or use Choose")
            mask = Path("keys", f"{index:05d}-{secrets.token_hex(4)}.png")
            write_picture(self.folder / mask, (resized(layers[0].share, image.shape) > 127) * np.uint8(255))
            return Prompt(frame=index, object=prompt.object, mask=mask)

        self.edits.add(self.edits.after(index, prompt, to_mend))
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
        return self.pipeline(self.source, self._in_force())

    @property
    def _count(self) -> int:
        """The header's, until the end has been found."""
        return self._rig.reel.count or self._stream.frames or 1

    def _frame(self, index: int) -> Frame:
        if index < 0 or (frame := self._rig.reel.get(index, -1 if index == self._in_view - 1 else 1)) is None:
            raise UserError(f"there is no frame {index}")
        return frame

    def _changed(self, index: int) -> None:
        self._in_view = index
        self._woken.set()
        config = self.exported(index).with_stage("web", {}, "render")
        write_whole(self.folder / "config.yaml", config.to_yaml().encode(), overwrite=True)

    def _in_force(self) -> list[Prompt]:
        return sorted(self.edits.choices.values(), key=lambda prompt: prompt.frame or 0)

    def _present(self) -> Timeline:
        with self.lock:
            if (prompts := self._in_force()) != self._prompts:
                self._timeline.update(map(self.placed, prompts))
                self._prompts = prompts
        return self._timeline
