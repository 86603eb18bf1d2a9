"""The sink for measurements."""

import logging
from pathlib import Path
from typing import BinaryIO

from pydantic import Field

from enhstream.media.errors import writing
from enhstream.media.files import check_target, new_partial, publish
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

    _file: BinaryIO | None = None
    _stream: Stream = Stream()
    _complete: bool = True

    def open(self) -> None:
        check_target(self.path.expanduser(), self.overwrite)

    def begin(self, stream: Stream) -> None:
        self._stream = stream
        check_target(self.path.expanduser(), self.overwrite, stream.path)

    def process(self, frame: Frame) -> Frame:
        height, width = frame.image.shape[:2]
        line = {"stream": self._stream.name, "index": frame.index, "time": round(float(frame.time), 6)}
        line |= {"width": width, "height": height, "parts": frame.info.get("parts", [])}
        line |= {f"info.{key}" if key in line else key: value for key, value in frame.own_info.items()}
        with writing(self.path):
            self._file = self._file or new_partial(self.path.expanduser()).open("wb")
            self._file.write(as_json(line) + b"\n")
            self._file.flush()
        return frame

    def end(self, end: End) -> None:
        self._complete = end.complete or end.error is not None  # a folder's bad file spoils no other line

    def close(self) -> None:
        file, self._file = self._file, None
        if not file:
            return
        with writing(self.path):
            file.close()
            if self._complete and (self._stream.live or not self.stopping.is_set()):
                publish(Path(file.name), self.path.expanduser(), self.overwrite)
            else:
                log.warning("stopped early; the lines so far are in %s", file.name)
