"""The sink for piping video to another program."""

import os

from enhstream.errors import UserError
from enhstream.media import y4m
from enhstream.media.errors import writing
from enhstream.media.picture import Size, size_of
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.stage import Sink

_STDOUT = 1


class Stdout(Sink):
    """Write Y4M video to standard output."""

    _stream: Stream = Stream()
    _size: Size | None = None

    def check_input(self, many_streams: bool, transparent: bool) -> None:
        if transparent:
            raise UserError(
                "Y4M has no transparency for a cutout; write to a .webm, or use the style replace"
            )
        if many_streams:
            raise UserError("a folder of stills is not one video; add --sequence, or write to a folder")

    def open(self) -> None:
        self._size = None
        if os.isatty(_STDOUT):
            raise UserError("standard output is a terminal; pipe it to a program, as in '| ffplay -'")

    def begin(self, stream: Stream) -> None:
        self._stream = stream

    def process(self, frame: Frame) -> Frame:
        # A file of its own: what `sys.stdout` still held after a broken pipe would fail again at exit.
        with writing("standard output"), open(_STDOUT, "wb", closefd=False) as pipe:
            if self._size is None:
                self._size = size_of(frame.picture)
                pipe.write(y4m.header(self._size, self._stream.rate))
            pipe.write(y4m.frame(frame.picture, self._size))
        return frame
