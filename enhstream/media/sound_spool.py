"""Keep the sound of an input that cannot be read twice, such as a pipe, until its video is written."""

import tempfile
import threading
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.audio.stream import AudioStream
from av.container import InputContainer

from enhstream.media.clock import Clock
from enhstream.media.decoder import fraction

START = Fraction(100)
"""The first picture's time in the spool. Sound may begin before it."""
_COPIED = ("aac", "mp2", "mp3", "ac3", "eac3", "dts", "opus", "vorbis", "flac", "pcm_s16le", "pcm_s24le")
"""What the spool is known to give back. Any other codec is decoded, and kept as PCM."""


class SoundSpool:
    """The file goes when this object does. It can be read at any time."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="enhstream-", ignore_cleanup_errors=True)
        self.path = Path(self._folder.name, "sound.nut")
        self._output: Any = None
        self._tracks: dict[int, tuple[Any, Clock]] = {}
        self._early: list[av.Packet] = []
        self._shift: Fraction | None = None
        self._lock = threading.Lock()

    def connect(self, container: InputContainer) -> None:
        """Packets now come from this input, and wait for `place`."""
        tracks = [
            track
            for track in container.streams.audio
            if track.codec_context and track.codec_context.sample_rate
        ]
        with self._lock:
            if self._output is None and tracks:
                self._output = av.open(
                    f"file:{self.path}", "w", "nut", container_options={"flush_packets": "1"}
                )
                for track in tracks:
                    copy = self._added(track)
                    copy.metadata.update(track.metadata)
                    copy.disposition = track.disposition
                self._output.start_encoding()
            pairs = zip(tracks, self._output.streams if self._output else (), strict=False)
            self._tracks = {track.index: (copy, Clock(container)) for track, copy in pairs}
            self._early, self._shift = [], None

    def _added(self, track: AudioStream) -> Any:
        codec = track.codec_context
        if codec.codec.canonical_name in _COPIED:
            return self._output.add_stream_from_template(track, opaque=True)
        return self._output.add_stream("pcm_s24le", codec.sample_rate, layout=f"{codec.channels}c")

    def place(self, shift: Fraction) -> None:
        """`shift` takes the input's times to those of the pictures."""
        self._shift, early, self._early = START + shift, self._early, []
        for packet in early:
            self.add(packet)

    def add(self, packet: av.Packet) -> None:
        if packet.stream_index not in self._tracks or not packet.size or packet.is_corrupt:
            return
        if self._shift is None:
            return self._early.append(packet)
        (copy, clock), tick = self._tracks[packet.stream_index], fraction(packet.time_base) or Fraction(1)
        time = clock.time(None if packet.pts is None else packet.pts * tick, (packet.duration or 0) * tick)
        packet.pts = packet.dts = round((time + self._shift) / tick)
        # One may be damaged, or go back in time.
        with self._lock, suppress(av.InvalidDataError, av.ArgumentError):
            if self._tracks:
                self._output.mux(_stored(packet, copy))

    def close(self) -> None:
        with self._lock:
            if self._output:
                self._output.close()
            self._tracks = {}


def _stored(packet: Any, copy: Any) -> list[av.Packet]:
    if packet.stream.codec_context.codec.canonical_name in _COPIED:
        packet.stream = copy
        return [packet]
    return [plain for frame in packet.decode() for plain in copy.encode(frame)]
