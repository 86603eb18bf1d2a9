"""The sink for piping video to another program."""

import os
from time import monotonic

from enhstream.errors import UserError
from enhstream.media import y4m
from enhstream.media.cadence import Cadence
from enhstream.media.decoder import stated_rate
from enhstream.media.errors import writing
from enhstream.media.picture import Size, size_of
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.stage import Sink

_STDOUT = 1
_STALL, _LONGEST_GAP = 1, 5  # seconds


class Stdout(Sink):
    """Write Y4M video to standard output. It has no clock, so a frame that is dropped live is repeated."""

    _stream: Stream = Stream()
    _size: Size | None = None
    _cadence: Cadence | None = None
    _last: bytes = b""
    _stalled: bool = False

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
        self._cadence = Cadence(stated_rate(stream.rate)) if stream.live else None

    def process(self, frame: Frame) -> Frame:
        count, began = self._count(frame), monotonic()
        # A file of its own: what `sys.stdout` still held after a broken pipe would fail again at exit.
        with writing("standard output"), open(_STDOUT, "wb", closefd=False) as pipe:
            if self._size is None:
                self._size = size_of(frame.picture)
                pipe.write(y4m.header(self._size, self._stream.rate))
            data = y4m.frame(frame.picture, self._size)
            for slot in range(count):
                pipe.write(data if slot == count - 1 else self._last)
        self._last, self._stalled = data, monotonic() - began > _STALL
        return frame

    def _count(self, frame: Frame) -> int:
        if not (cadence := self._cadence):
            return 1
        # Repeats for the time that a reader was paused would hold it up as long again, and so for ever.
        is_far = cadence.place(frame.time) - cadence.filled > _LONGEST_GAP * cadence.rate
        if (self._stalled or is_far) and not self._stream.frames:
            cadence.resume(frame.time)
        return cadence.advance(frame.time)
