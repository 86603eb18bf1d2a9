"""The sink for a folder of PNG files."""

import logging
import re
from pathlib import Path

from pydantic import Field

from enhstream.errors import UserError
from enhstream.media.files import check_folder, check_target, same_file
from enhstream.media.folders import list_pictures
from enhstream.media.writer import write_picture
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.stage import Sink

log = logging.getLogger("enhstream")


class Folder(Sink):
    """Write a PNG for each frame. A video's frames are numbered from 00000, and a still keeps its name."""

    path: Path = Field(description="The folder. It is made if it is missing.")
    overwrite: bool = Field(False, description="Replace existing files.")
    skip_existing: bool = Field(False, description="Keep existing files, and write only the missing ones.")

    _stream: Stream = Stream()
    _written: int = 0
    _allowed_input: Path | None = None

    def target(self, name: str) -> Path:
        """Where the still, or the frame, of this name goes."""
        return self._folder() / Path(f"{name}.png").name  # a name from elsewhere cannot leave the folder

    def open(self) -> None:
        check_folder(self._folder())

    def begin(self, stream: Stream) -> None:
        self._stream, self._written = stream, 0
        folder = stream.path and (stream.path.parent if stream.still else stream.path)
        if folder and folder.is_dir():
            self._refuse_input_folder(folder)
        if not self.skip_existing:
            for path in [self.target(stream.name)] if stream.still else self._numbered():
                check_target(path, self.overwrite, stream.path)

    def process(self, frame: Frame) -> Frame:
        path = self.target(self._stream.name if self._stream.still else f"{self._written:05d}")
        if not (self.skip_existing and path.is_file()):
            write_picture(path, frame.picture, self.overwrite)
        self._written += 1
        return frame

    def end(self, end: End) -> None:
        if end.complete and not self._stream.still:
            older = [path for path in self._numbered() if int(path.stem) >= self._written]
            if older:
                log.warning("%s and %d more are left from an earlier run", older[0], len(older) - 1)

    def _folder(self) -> Path:
        return self.path.expanduser()

    def _numbered(self) -> list[Path]:
        return sorted(path for path in self._folder().glob("*.png") if re.fullmatch("[0-9]{5,}", path.stem))

    def _refuse_input_folder(self, folder: Path) -> None:
        """Results could replace the input pictures there, or be taken for them in the next run."""
        if folder == self._allowed_input:
            return
        linked = [path.resolve().parent for path in list_pictures(folder) if path.is_symlink()]
        if any(same_file(self._folder(), place) for place in {folder, *linked}):
            raise UserError(f"{self.path} holds the input pictures; write to another folder, or name a file")
        self._allowed_input = folder
