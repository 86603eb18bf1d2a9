"""The sink for HLS: a playlist and its segments, for any web server to serve."""

import logging
from pathlib import Path

import av
from pydantic import Field, PrivateAttr

from enhstream.errors import StageError
from enhstream.media.broadcast import Broadcast, Programme
from enhstream.media.errors import writing
from enhstream.media.files import check_target
from enhstream.media.pacer import Pacer
from enhstream.media.picture import Size, size_of
from enhstream.media.playlist import Playlist, check_place
from enhstream.stages.broadcasting import Broadcasting
from enhstream.stream.frame import End, Frame, Stream

log = logging.getLogger("enhstream")


class Hls(Broadcasting):
    """Write HLS, with H.264 and the input's sound: the whole of a file, or the last of a live stream."""

    path: Path = Field(description="The playlist, NAME.m3u8. The segments go beside it.")
    overwrite: bool = Field(False, description="Replace an existing playlist, and delete its segments.")
    seconds: int = Field(2, ge=1, le=60, description="The length of a segment.")
    window: int = Field(6, ge=3, le=10_000, description="How many segments a live playlist lists.")

    _playlist: Playlist = PrivateAttr()
    _shown: Programme = PrivateAttr()
    _pacer: Pacer | None = None
    _broadcast: Broadcast | None = None

    def open(self) -> None:
        check_place(self.path.expanduser())
        check_target(self.path.expanduser(), self.overwrite, *self.inputs)

    def begin(self, stream: Stream) -> None:
        check_target(self.path.expanduser(), self.overwrite, stream.path)
        self._shown = self._programme(stream, stream.live)
        self._playlist = Playlist(self.path.expanduser(), self.seconds, self.window if stream.live else None)
        if stream.live:
            self._pacer = Pacer(str(self.path), self._start, self._shown.rate, stream.patience, retries=False)

    def process(self, frame: Frame) -> Frame:
        self._follow(frame)
        if self._pacer:
            self._pacer.show(frame.picture, frame.time)
            self._check(self._pacer)
            return frame
        with writing(self.path, av.FFmpegError):
            self._broadcast = self._broadcast or self._start(size_of(frame.picture))
            self._broadcast.write(frame.picture, frame.time)
        return frame

    def end(self, end: End) -> None:
        pacer, broadcast, self._pacer, self._broadcast = self._pacer, self._broadcast, None, None
        if pacer:
            pacer.finish(None)
            self._check(pacer)
        if broadcast:
            with writing(self.path, av.FFmpegError):
                broadcast.finish()
        if broadcast or (pacer and pacer.has_sent):
            kept = self._playlist.finish(end.complete, self.overwrite)
            if kept != self.path.expanduser():
                log.warning("stopped early; the frames so far are in %s", kept)
        if self._sound:
            self._sound.close()

    def _start(self, size: Size) -> Broadcast:
        return Broadcast(self._playlist.opened(), self._shown, size)

    def _check(self, pacer: Pacer) -> None:
        if pacer.trouble:
            raise StageError(f"{self.path}: cannot write: {pacer.trouble}")
