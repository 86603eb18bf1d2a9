"""The sink for measurements."""

import logging
import os
from pathlib import Path

from pydantic import Field

from enhstream.errors import StageError
from enhstream.media.errors import writing
from enhstream.media.files import Partial, check_target
from enhstream.stream.document import as_json
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.stage import Sink

log = logging.getLogger("enhstream")


class Jsonl(Sink):
    """Write one line of JSON for each frame: `stream`, `index`, `time`, `width`, `height` and `parts`.

    `parts` come from `measure`, and plugins' own values in `info` follow. Until the run is over, the file is
    NAME.partial.jsonl.
    """

    path: Path = Field(description="The file.")
    overwrite: bool = Field(False, description="Replace an existing file, once the new one is whole.")

    _file: Partial | None = None
    _stream: Stream = Stream()
    _complete: bool = True

    def open(self) -> None:
        self._complete = True
        check_target(self.path.expanduser(), self.overwrite, *self.inputs)

    def begin(self, stream: Stream) -> None:
        self._stream = stream
        check_target(self.path.expanduser(), self.overwrite, stream.path)

    def process(self, frame: Frame) -> Frame:
        height, width = frame.image.shape[:2]
        line = {"stream": self._stream.name, "index": frame.index, "time": round(float(frame.time), 6)}
        line |= {"width": width, "height": height, "parts": frame.info.get("parts", [])}
        line |= {f"info.{key}" if key in line else key: value for key, value in frame.own_info.items()}
        file, self._file = self._file or Partial(self.path.expanduser()), None
        length = file.tell()
        try:
            with writing(self.path):
                file.write(as_json(line) + b"\n")
                file.show()
        except StageError:
            if file.path:
                os.truncate(file.path, length)  # to its whole lines
            file.abandon(self._stream.live)
            raise
        self._file = file
        return frame

    def end(self, end: End) -> None:
        # A folder's bad file spoils no other line.
        self._complete &= end.complete or (self._stream.in_folder and end.error is not None)

    def close(self) -> None:
        file, self._file = self._file, None
        # A folder may also be stopped between two stills.
        complete = self._complete and not (self._stream.in_folder and self.stopping.is_set())
        if file and (kept := file.finish(complete, self.overwrite)) and not complete:
            log.warning("stopped early; the lines so far are in %s", kept)
