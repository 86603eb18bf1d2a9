"""The base of sinks that describe each frame in one text file."""

import logging
import os
from pathlib import Path

from pydantic import Field

from enhstream.errors import StageError
from enhstream.media.errors import writing
from enhstream.media.files import Partial, check_target
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.stage import Sink

log = logging.getLogger("enhstream")


class Records(Sink):
    """Until the run is over, the file is NAME.partial.EXT. A subclass writes `record`."""

    path: Path = Field(description="The file.")
    overwrite: bool = Field(False, description="Replace an existing file, once the new one is whole.")

    _file: Partial | None = None
    _stream: Stream = Stream()
    _complete: bool = True

    def record(self, frame: Frame) -> bytes:
        raise NotImplementedError

    def ending(self) -> bytes:
        """What follows the last record, also if the run has stopped early."""
        return b""

    def kept(self, path: Path) -> None:
        """The file is finished, under this name."""

    def open(self) -> None:
        self._complete = True
        check_target(self.path.expanduser(), self.overwrite, *self.inputs)

    def begin(self, stream: Stream) -> None:
        self._stream = stream
        check_target(self.path.expanduser(), self.overwrite, stream.path)

    def process(self, frame: Frame) -> Frame:
        self._append(self.record(frame))
        return frame

    def end(self, end: End) -> None:
        # A folder's bad file spoils no other line.
        self._complete &= end.complete or (self._stream.in_folder and end.error is not None)

    def close(self) -> None:
        if self._file:
            self._append(self.ending())
        file, self._file = self._file, None
        # A folder may also be stopped between two stills.
        complete = self._complete and not (self._stream.in_folder and self.stopping.is_set())
        if file:
            self.kept(path := file.finish(complete, self.overwrite))
            if not complete:
                log.warning("stopped early; the frames so far are in %s", path)

    def _append(self, data: bytes) -> None:
        file, self._file = self._file or Partial(self.path.expanduser()), None
        length = file.tell()
        try:
            with writing(self.path):
                file.write(data)
                file.show()
        except StageError:
            if file.path:
                os.truncate(file.path, length)  # to its whole lines
            file.abandon(self._stream.live)
            raise
        self._file = file
