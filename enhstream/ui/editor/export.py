"""Run an export in the background, into the editor's own folder."""

import re
import shutil
import tempfile
import threading
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

from enhstream.api.configs import configure
from enhstream.errors import StageError, UserError
from enhstream.media.errors import writing
from enhstream.media.files import LONGEST_NAME, shortened, write_whole
from enhstream.stream.config import Config
from enhstream.stream.runner import Runner

HAS_ALPHA = dict.fromkeys(("mp4", "jpg"), False) | dict.fromkeys(
    ("webm", "mov", "mkv", "gif", "webp", "apng", "png", "tiff", "frames"), True
)
"""Of the formats that hold pictures."""


def remove_unfinished(folder: Path) -> None:
    """Delete what a killed editor was exporting."""
    for path in folder.glob("*/"):
        if re.fullmatch(r"unfinished-\w{8}", path.name):
            shutil.rmtree(path, ignore_errors=True)


class Export:
    """Leaves NAME.EXT, and beside it NAME.EXT.yaml, which makes the same. A cancelled one leaves nothing."""

    def __init__(
        self, pipeline: Config, folder: Path, kind: str, style: str, check: Callable[[], None]
    ) -> None:
        """`check` raises UserError if the source has changed meanwhile."""
        self._check = check
        stem = shortened(Path(pipeline.source.values["source"]).stem, LONGEST_NAME - 30)
        ending = "-frames" if kind == "frames" else f".{kind}"
        names = (folder / f"{stem}{f'-{number}' * (number > 1)}{ending}" for number in count(1))
        self.path = next(path for path in names if not path.exists())
        self.error: str | None = None
        self.is_done = self._is_cancelled = False

        def written_to(path: Path) -> Config:
            return configure(pipeline, outputs=f"{path}{'/' * (kind == 'frames')}", render=style)

        self._config = written_to(self.path)
        self._config.build()
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            self._draft = Path(tempfile.mkdtemp(prefix="unfinished-", dir=folder), self.path.name)
        self._runner = Runner(written_to(self._draft))
        self._thread = threading.Thread(target=self._run, name="export", daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def state(self) -> dict[str, Any]:
        stream = self._runner.feeder.stream
        progress = {"frames": self._runner.totals.frames, "total": stream and stream.frames}
        return progress | {
            "running": self.is_running,
            "done": self.is_done,
            "error": self.error,
            "path": self.path,
        }

    def cancel(self) -> None:
        self._is_cancelled = True
        self._runner.stop()
        self._thread.join()

    def _run(self) -> None:
        try:
            self.error = next(iter(self._runner.run().failures), None)
            if not (self.error or self._is_cancelled):
                self._check()
                write_whole(
                    self.path.with_name(f"{self.path.name}.yaml"), self._config.to_yaml().encode(), True
                )
                with writing(self.path):
                    self._draft.rename(self.path)
                self.is_done = True
        except (UserError, StageError) as error:
            self.error = str(error)
        finally:
            shutil.rmtree(self._draft.parent, ignore_errors=True)
