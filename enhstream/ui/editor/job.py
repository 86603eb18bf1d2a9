"""What editing a clip and editing a folder have in common."""

import logging
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, ClassVar, Literal

from enhstream.errors import StageError, UserError
from enhstream.stages.subject.choice import NO_CHOICE, Choice, Select
from enhstream.stages.subject.choosing import Choosing
from enhstream.stream.config import Config
from enhstream.stream.entry import Entry
from enhstream.stream.frame import Frame
from enhstream.ui.editor.edits import Place
from enhstream.ui.editor.project import Project

log = logging.getLogger("enhstream")

STYLES = ("overlay", "cutout", "mask", "blur", "replace")
_KINDS = ("resize", "segment", "align", "upscale", "render")


class Job[P: Project]:
    """Places are numbered from 0. The server calls from one thread, and `work` runs in another."""

    kind: ClassVar[str]
    formats: ClassVar[tuple[str, ...]]

    def __init__(
        self, method: Config, source: Path, folder: Path, project: Callable[[Path, Path], P]
    ) -> None:
        self.problem: str | None = None
        self.closing = threading.Event()
        # Without smoothing, a frame's picture follows from its scores alone, so a preview is exact.
        self._entries = [entry for entry in method.trunk() if entry.kind in _KINDS]
        self._stages = {entry.kind: entry.build() for entry in self._entries}
        if not isinstance(self._stages.get("segment"), Choosing):
            raise UserError(NO_CHOICE)
        self.project = project(source, folder)
        self.source, self.folder, self.edits = self.project.source, self.project.folder, self.project.edits
        self._thread = threading.Thread(target=self._work, name="editor", daemon=True)

    def start(self) -> None:
        for stage in self._stages.values():
            stage.open()
        self._thread.start()

    def close(self) -> None:
        self.closing.set()
        self._thread.join()
        for stage in self._stages.values():
            stage.close()
        self.project.close()

    def stage(self, kind: str) -> Any:
        return self._stages[kind]

    def drawn(self, frame: Frame, style: str) -> Frame:
        """A frame with scores, as it would be exported."""
        render = self.stage("render")
        render.style = style
        return render.process(self.stage("upscale").process(frame))

    def pipeline(self, source: Path, choices: Iterable[Choice]) -> Config:
        """The stages that make these masks. Their style is the output's own unless one is given."""
        stages = [
            Entry(
                "capture",
                "capture",
                {"source": str(source)} | ({"sequence": True} if source.is_dir() else {}),
            )
        ]
        for entry in self._entries:
            values = (
                {**entry.values, "choices": [self._placed(c).written() for c in choices]}
                if entry.kind == "segment"
                else entry.values
            )
            stages.append(Entry(entry.name, entry.kind, values, stages[-1].name))
        return Config(tuple(stages))

    def _placed(self, choice: Choice) -> Choice:
        """Edits name their masks from the folder, so that it can be moved."""
        return choice.model_copy(update={"mask": self.folder / choice.mask}) if choice.mask else choice

    def _work(self) -> None:
        try:
            self.work()
        except (UserError, StageError) as error:
            self.problem = str(error)
            log.error("%s", error)

    # What each kind writes

    def work(self) -> None:
        """Prepare what the user will want to see, until `closing`."""
        raise NotImplementedError

    def state(self) -> dict[str, Any]:
        raise NotImplementedError

    def place(self, index: int) -> Place:
        """Raises UserError unless there is one."""
        raise NotImplementedError

    def check(self, index: int) -> None:
        """Raise UserError unless the file is still what was shown there."""
        raise NotImplementedError

    def shown(self, index: int, style: str) -> tuple[Frame, dict[str, Any]]:
        """The picture, and what the page is to know of it."""
        raise NotImplementedError

    def choose(self, index: int, choice: Select) -> None:
        raise NotImplementedError

    def clear(self, index: int) -> None:
        raise NotImplementedError

    def step(self, by: Literal[-1, 1]) -> int | None:
        """Undo or redo. Returns where that shows."""
        raise NotImplementedError

    def exported(self, index: int) -> Config:
        """The pipeline, without sinks, that Export runs."""
        raise NotImplementedError
