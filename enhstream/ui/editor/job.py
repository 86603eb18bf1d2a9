"""What editing a clip and editing a folder have in common."""

import logging
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar, Literal

from enhstream.errors import StageError, UserError
from enhstream.stages.segment import Segment
from enhstream.stream.config import Config
from enhstream.stream.entry import Entry
from enhstream.stream.frame import Frame, Stream
from enhstream.track.prompt import NO_PROMPTS, Prompt
from enhstream.ui.editor.edits import Place
from enhstream.ui.editor.painter import Painter, below
from enhstream.ui.editor.project import Project

log = logging.getLogger("enhstream")

STYLES = ("overlay", "cutout", "mask", "blur", "replace")


class Job[P: Project]:
    """Places are numbered from 0. The server calls from one thread, and `work` runs in another."""

    kind: ClassVar[str]
    formats: ClassVar[tuple[str, ...]]

    def __init__(
        self, method: Config, source: Path, folder: Path, project: Callable[[Path, Path], P]
    ) -> None:
        self.problem: str | None = None
        self.closing = threading.Event()
        self.lock = threading.Lock()
        self._method, self._painters, self._opened = method, list[Painter](), ExitStack()
        self.segment = next((entry.name for entry in method.trunk() if issubclass(entry.cls, Segment)), "")
        """The name of the stage that takes prompts."""
        if not self.segment:
            raise UserError(NO_PROMPTS)
        self.project = project(source, folder)
        self.source, self.folder, self.edits = self.project.source, self.project.folder, self.project.edits
        self._thread = threading.Thread(target=self._work, name="editor", daemon=True)

    def start(self) -> None:
        for painter in self._painters:
            self._opened.enter_context(painter)
        self._thread.start()

    def close(self) -> None:
        self.closing.set()
        self._thread.join()
        self._opened.close()
        self.project.close()

    def painter(self, last: str = "render", is_still: bool = True) -> Painter:
        """Of the stages down to `last`. For a video, whose objects are known, only those that draw them."""
        config = self.pipeline(self.source, [])
        entries = config.feeding(last) if is_still else below(config, self.segment)
        self._painters.append(Painter(config, entries, Stream(still=is_still)))
        return self._painters[-1]

    def pipeline(self, source: Path, prompts: Iterable[Prompt]) -> Config:
        """The stages that make these masks. Their style is the output's own unless one is given."""
        values = {"source": str(source)} | ({"sequence": True} if source.is_dir() else {})
        stages = [Entry("capture", "capture", values)]
        # Without smoothing, a frame's picture follows from its own masks alone, so a preview is exact.
        for entry in (entry for entry in self._method.feeding("render") if entry.kind != "smooth"):
            choices = (
                {"choices": [self.placed(one).written() for one in prompts]}
                if entry.name == self.segment
                else {}
            )
            stages.append(Entry(entry.name, entry.kind, {**entry.values, **choices}, stages[-1].name))
        return Config(tuple(stages))

    def placed(self, prompt: Prompt) -> Prompt:
        """Edits name their masks from the folder, so that it can be moved."""
        return prompt.changed(mask=self.folder / prompt.mask) if isinstance(prompt.mask, Path) else prompt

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

    def choose(self, index: int, prompt: Prompt) -> None:
        raise NotImplementedError

    def clear(self, index: int) -> None:
        raise NotImplementedError

    def step(self, by: Literal[-1, 1]) -> int | None:
        """Undo or redo. Returns where that shows."""
        raise NotImplementedError

    def exported(self, index: int) -> Config:
        """The pipeline, without sinks, that Export runs."""
        raise NotImplementedError
