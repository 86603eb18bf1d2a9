"""The sink for a streaming server."""

import logging
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Literal
from urllib.parse import urlsplit

import av
from pydantic import Field

from enhstream.errors import HIDDEN, StageError, UserError, host_only
from enhstream.media import srt
from enhstream.media.broadcast import Broadcast, Programme
from enhstream.media.container import TIMEOUT, tls_options
from enhstream.media.pacer import Pacer
from enhstream.media.picture import Size
from enhstream.media.samples import Samples
from enhstream.stages.broadcasting import Broadcasting
from enhstream.stream.frame import End, Frame, Stream

log = logging.getLogger("enhstream")

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "srt")
_LAST_SECONDS = 3
_AT_ONCE = {"max_interleave_delta": "1", "flush_packets": "1"}


class Publish(Broadcasting):
    """Publish H.264 and the input's sound to a server, at a steady rate. It connects again after any loss."""

    secret_urls = ("url",)

    url: str = Field(description="An rtsp://, rtsps://, rtmp://, rtmps:// or srt:// address.", repr=False)
    sound_codec: Literal["auto", "aac", "opus"] = Field(
        "auto", description="Auto is Opus over RTSP, which a server can pass on to WebRTC, and else AAC."
    )
    timeout: float = Field(TIMEOUT, gt=0, le=600, description="Seconds after which a silent server is left.")

    _pacer: Pacer | None = None
    _link: srt.Srt | None = None
    _began: float | None = None
    _is_live: bool = False
    _failure: str | None = None

    def check(self, layers: set[str]) -> None:
        try:
            parts = urlsplit(self.url)
            is_whole = parts.scheme in SCHEMES and (parts.port or parts.scheme != "srt") and parts.netloc
        except ValueError:
            is_whole = False
        if not is_whole:
            raise UserError("write the address as rtsp://HOST/NAME, rtmp://HOST/APP/KEY or srt://HOST:PORT")

    def open(self) -> None:
        self._failure = None
        if HIDDEN in self.url:
            raise UserError(f"{self.url}: saved settings leave its secrets out. Give it whole, with --output")
        if self._scheme() == "srt":
            srt.check_program()

    def begin(self, stream: Stream) -> None:
        programme, scheme = self._programme(stream, live=True), self._scheme()
        if self.sound_codec == "opus" or (self.sound_codec == "auto" and scheme.startswith("rtsp")):
            programme = replace(programme, sound_codec="libopus")
        if self.sound and not programme.sound and scheme.startswith("rtmp"):
            programme = replace(programme, sound=Samples())  # the large services refuse a stream with none
        self._is_live, self._began = stream.live, None
        connect = partial(self._connect, programme)
        self._pacer = Pacer(self._name(), connect, programme.rate, stream.patience, retries=True)
        log.info("Publishing to %s", self._name())

    def process(self, frame: Frame) -> Frame:
        if not self._is_live:  # a server takes a file at its own pace too
            self._began = self._began or monotonic()
            self.stopping.wait(self._began + frame.time - monotonic())
        assert self._pacer
        self._follow(frame)
        self._pacer.show(frame.picture, frame.time)
        return frame

    def end(self, end: End) -> None:
        if pacer := self._pacer:
            pacer.finish(_LAST_SECONDS)
            if pacer.has_pictures and not pacer.has_sent:
                self._failure = pacer.trouble or "no answer"
        if self._link:
            self._link.close()

    def close(self) -> None:
        if self._failure:
            raise StageError(f"{self._name()}: nothing was published: {self._failure}")

    def _scheme(self) -> str:
        return urlsplit(self.url).scheme

    def _name(self) -> str:
        return host_only(self.url).removesuffix(f"/{HIDDEN}")

    def _connect(self, programme: Programme, size: Size) -> Broadcast:
        scheme, wait = self._scheme(), str(round(self.timeout * 10**6))
        url = scheme + self.url.strip()[len(scheme) :]
        if scheme == "srt":
            if self._link:
                self._link.close()
            self._link = srt.Srt(url)
            self._link.connect()
            options = _AT_ONCE | {"pes_payload_size": "0", "omit_video_pes_length": "0"}
            return Broadcast(av.open(self._link, "w", "mpegts", container_options=options), programme, size)
        if scheme.startswith("rtsp"):
            muxer, options = "rtsp", _AT_ONCE | {"rtsp_transport": "tcp", "timeout": wait}
        else:
            muxer = "flv"
            options = _AT_ONCE | {"flvflags": "no_duration_filesize", "rw_timeout": wait, "tcp_nodelay": "1"}
        options |= tls_options() if scheme.endswith("s") else {}
        return Broadcast(av.open(url, "w", muxer, container_options=options), programme, size)
