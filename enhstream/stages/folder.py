"""The sink for a folder of pictures."""

import logging
import re
from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from enhstream.errors import UserError
from enhstream.media.encodings import DEEP_PICTURES
from enhstream.media.files import LONGEST_NAME, check_folder, check_target, same_file, shortened
from enhstream.media.folders import list_pictures
from enhstream.media.indexed import write_objects
from enhstream.media.transparency import flatten
from enhstream.media.writer import write_picture
from enhstream.stages.deep import DEEP_LAYERS, deep_picture
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.stage import Sink

log = logging.getLogger("enhstream")


class Folder(Sink):
    """Write a picture for each frame. A video's are numbered from 00000, and a still keeps its name."""

    path: Path = Field(description="The folder. It is made if it is missing.")
    format: Literal["png", "webp", "jpg", "tiff"] = Field(
        "png", description="In a JPEG, a cutout is laid on white."
    )
    overwrite: bool = Field(False, description="Replace existing files.")
    skip_existing: bool = Field(False, description="Keep existing files, and write only the missing ones.")
    deep: bool = Field(True, description="Keep more than eight bits, in PNG and TIFF.")

    @field_validator("format", mode="before")
    @classmethod
    def _as_typed(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        return {"jpeg": "jpg", "tif": "tiff"}.get(name := value.lower().lstrip("."), name)

    _stream: Stream = Stream()
    _written: int = 0
    _allowed_input: Path | None = None

    @property
    def wants(self) -> tuple[str, ...]:
        return DEEP_LAYERS if self.deep and f".{self.format}" in DEEP_PICTURES else ()

    def target(self, name: str) -> Path:
        """Where the still, or the frame, of this name goes."""
        file = f"{shortened(name, LONGEST_NAME - len(self.format) - 1)}.{self.format}"
        return self._folder() / Path(file).name  # a name from elsewhere cannot leave the folder

    def open(self) -> None:
        check_folder(self._folder())

    def begin(self, stream: Stream) -> None:
        self._stream, self._written = stream, 0
        folder = stream.path and (stream.path.parent if stream.still else stream.path)
        if folder and folder.is_dir():
            self._refuse_input_folder(folder)
        if not self.skip_existing:
            for path in [self.target(stream.name)] if stream.still else self._numbered():
                check_target(path, self.overwrite, stream.path, *self.inputs)

    def process(self, frame: Frame) -> Frame:
        path = self.target(self._stream.name if self._stream.still else f"{self._written:05d}")
        if not (self.skip_existing and path.is_file()):
            self._write(path, frame)
            if self._stream.still and path.stem != self._stream.name:
                log.warning("the name of %s was shortened to fit", path)
        self._written += 1
        return frame

    def end(self, end: End) -> None:
        if end.complete and not self._stream.still:
            older = [path for path in self._numbered() if int(path.stem) >= self._written]
            if older:
                log.warning("%s and %d more are left from an earlier run", older[0], len(older) - 1)

    def _write(self, path: Path, frame: Frame) -> None:
        if self.format == "png" and frame.info.get("rendered") == "ids":
            return write_objects(path, frame.picture, self.overwrite)
        is_flattened = self.format == "jpg" and frame.picture.shape[2:] == (4,)
        picture = flatten(frame.picture, (255, 255, 255)) if is_flattened else frame.picture
        write_picture(
            path, picture, self.overwrite, self._stream.dpi, deep_picture(frame) if self.wants else None
        )

    def _folder(self) -> Path:
        return self.path.expanduser()

    def _numbered(self) -> list[Path]:
        return sorted(
            path for path in self._folder().glob(f"*.{self.format}") if re.fullmatch("[0-9]{5,}", path.stem)
        )

    def _refuse_input_folder(self, folder: Path) -> None:
        """Results could replace the input pictures there, or be taken for them in the next run."""
        if folder == self._allowed_input:
            return
        linked = [path.resolve().parent for path in list_pictures(folder) if path.is_symlink()]
        if any(same_file(self._folder(), place) for place in {folder, *linked}):
            raise UserError(f"{self.path} holds the input pictures; write to another folder, or name a file")
        self._allowed_input = folder
