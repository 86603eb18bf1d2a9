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
_ENDINGS = {"frames": "-frames", "yolo": "-yolo", "coco": ".coco.json", "mot": ".mot.txt"}


def remove_unfinished(folder: Path) -> None:
    """Delete what a killed editor was exporting."""
    for path in folder.glob("*/"):
        if re.fullmatch(r"unfinished-\w{8}", path.name):
            shutil.rmtree(path, ignore_errors=True)


class Export:
    """Leaves NAME.EXT, and beside it NAME.EXT.yaml, which makes the same. A cancelled one leaves nothing."""

    def __init__(
        self,
        pipeline: Config,
        stem: Path,
        kind: str,
        check: Callable[[], None],
        each: bool = False,
        frames: int | None = None,
    ) -> None:
        """`stem` is where it goes, but for a number and an ending. With `each`, every object has an output.

        `check` raises UserError if the source has changed meanwhile.
        """
        self._check, self._frames, folder = check, frames, stem.parent
        ending = _ENDINGS.get(kind, f".{kind}")
        inside = ("/{object}" + ending.replace("-frames", "/")) if each else "/" * ending.startswith("-")
        name, ending = shortened(stem.name, LONGEST_NAME - 30), "-layers" if each else ending
        names = (folder / f"{name}{f'-{number}' * (number > 1)}{ending}" for number in count(1))
        self.path = next(path for path in names if not path.exists())
        self.error: str | None = None
        self.is_done = self._is_cancelled = False

        def written_to(path: Path) -> Config:
            return configure(pipeline, outputs=f"{path}{inside}", format="yolo" if kind == "yolo" else None)

        self._config = written_to(self.path)
        self._config.build()
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            self._draft = Path(tempfile.mkdtemp(prefix="unfinished-", dir=folder), self.path.name)
        self._runner = Runner(written_to(self._draft), frames)
        self._thread = threading.Thread(target=self._run, name="export", daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def state(self) -> dict[str, Any]:
        source, stream = self._runner.feeder.source, self._runner.feeder.stream
        total = source.streams() if source.many_streams else stream and stream.frames
        progress = {"frames": self._runner.totals.frames, "total": total, "is_file": self.path.is_file()}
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
                self._keep_config()
                with writing(self.path):
                    for path in self._draft.parent.iterdir():
                        path.rename(self.path.with_name(path.name))
                self.is_done = True
        except (UserError, StageError) as error:
            self.error = str(error)
        finally:
            shutil.rmtree(self._draft.parent, ignore_errors=True)

    def _keep_config(self) -> None:
        if self._config.source.kind == "capture":  # and not a folder's labels
            advice = f"# Run this with --frames {self._frames}\n" if self._frames else ""
            path = self.path.with_name(f"{self.path.name}.yaml")
            write_whole(path, (advice + self._config.to_yaml()).encode(), overwrite=True)
