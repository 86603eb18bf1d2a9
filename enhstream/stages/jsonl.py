"""The sink for measurements."""

import json
import logging
from pathlib import Path
from typing import BinaryIO

from pydantic import Field

from enhstream.media.errors import writing
from enhstream.media.files import check_target, new_partial, publish
from enhstream.stages.media_errors import media_errors
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.stage import Sink

log = logging.getLogger("enhstream")


class Jsonl(Sink):
    """Write one line of JSON for each frame: `stream`, `index`, `time`, `width`, `height` and `parts`.

    `parts` come from `measure`. Until the run is over, the file is NAME.partial.jsonl.
    """

    path: Path = Field(description="The file.")
    overwrite: bool = Field(False, description="Replace an existing file, once the new one is whole.")

    _file: BinaryIO | None = None
    _stream: Stream = Stream()
    _complete: bool = True

    def open(self) -> None:
        with media_errors():
            check_target(self.path.expanduser(), self.overwrite)

    def begin(self, stream: Stream) -> None:
        self._stream = stream
        with media_errors():
            check_target(self.path.expanduser(), self.overwrite, stream.path)

    def process(self, frame: Frame) -> Frame:
        height, width = frame.image.shape[:2]
        line = {"stream": self._stream.name, "index": frame.index, "time": round(float(frame.time), 6)}
        line |= {"width": width, "height": height, "parts": frame.info.get("parts", [])}
        with media_errors(), writing(self.path):
            self._file = self._file or new_partial(self.path.expanduser()).open("wb")
            self._file.write(json.dumps(line, separators=(",", ":")).encode() + b"\n")
            self._file.flush()
        return frame

    def end(self, end: End) -> None:
        self._complete = end.complete or end.error is not None  # a folder's bad file spoils no other line

    def close(self) -> None:
        file, self._file = self._file, None
        if not file:
            return
        with media_errors(), writing(self.path):
            file.close()
            if self._complete and (self._stream.live or not self.stopping.is_set()):
                publish(Path(file.name), self.path.expanduser(), self.overwrite)
            else:
                log.warning("stopped early; the lines so far are in %s", file.name)
