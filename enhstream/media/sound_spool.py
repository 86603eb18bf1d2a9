"""Keep the sound of an input that cannot be read twice, such as a pipe, for the outputs that want it."""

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
from enhstream.media.resampler import RATE, Resampler
from enhstream.media.samples import FORMAT, RingSamples, main_track, samples_of
from enhstream.media.sound import playable, usual_layout

START = Fraction(100)
"""The first picture's time in the spool. Sound may begin before it."""
_COPIED = ("aac", "mp2", "mp3", "ac3", "eac3", "dts", "opus", "vorbis", "flac", "pcm_s16le", "pcm_s24le")
"""What NUT is known to give back. Any other codec is decoded, and kept as PCM."""


def ring_beside(spool: Path) -> Path:
    return spool.with_suffix(".ring")


class SoundSpool:
    """`whole` keeps every track for a recording, and `recent` the last of one for a broadcast.

    The files go when this object does. They can be read at any time.
    """

    def __init__(self, whole: bool, recent: bool) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="enhstream-", ignore_cleanup_errors=True)
        self.path = Path(self._folder.name, "sound.nut")
        self._is_whole, self._is_recent = whole, recent
        self._output: Any = None
        self._tracks: dict[int, _Track] = {}
        self._early: list[av.Packet] = []
        self._shift: Fraction | None = None
        self._lock = threading.Lock()

    def connect(self, container: InputContainer) -> None:
        """Packets now come from this input, and wait for `place`."""
        tracks = playable(container)
        with self._lock:
            if self._is_whole and self._output is None and tracks:
                self._begin(tracks)
            self._tracks = {track.index: _Track(container, track) for track in tracks}
            for track, stream in zip(
                self._tracks.values(), self._output.streams if self._output else (), strict=False
            ):
                track.stream = stream
            if self._is_recent and tracks:
                self._tracks[main_track(tracks).index].ring = RingSamples(ring_beside(self.path))
            self._early, self._shift = [], None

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
        # One may be damaged, or go back in time.
        with self._lock, suppress(av.InvalidDataError, av.ArgumentError):
            if (track := self._tracks.get(packet.stream_index)) and (kept := track.add(packet, self._shift)):
                self._output.mux(kept)

    def close(self) -> None:
        with self._lock:
            if self._output:
                self._output.close()
            self._tracks = {}

    def _begin(self, tracks: list[AudioStream]) -> None:
        self._output = av.open(f"file:{self.path}", "w", "nut", container_options={"flush_packets": "1"})
        for track in tracks:
            if _is_copied(track):
                stream = self._output.add_stream_from_template(track, opaque=True)
            else:
                stream = self._output.add_stream("pcm_s24le", RATE, layout=usual_layout(track))
            stream.metadata.update(track.metadata)
            stream.disposition = track.disposition
        self._output.start_encoding()


class _Track:
    stream: Any = None
    ring: RingSamples | None = None

    def __init__(self, container: InputContainer, track: AudioStream) -> None:
        self._track, self._is_copied = track, _is_copied(track)
        self._clock = Clock(container, may_repeat=not self._is_copied)
        self._for_spool, self._for_ring = Resampler("s32", usual_layout(track)), Resampler(*FORMAT)

    def add(self, packet: av.Packet, shift: Fraction) -> list[av.Packet]:
        """Returns what goes into the spool."""
        tick = fraction(packet.time_base) or Fraction(1)
        time = self._clock.time(
            None if packet.pts is None else packet.pts * tick, (packet.duration or 0) * tick
        )
        packet.pts = packet.dts = round((time + shift) / tick)
        is_decoded, kept = self.stream is not None and not self._is_copied, []
        for frame in self._track.decode(packet) if self.ring or is_decoded else ():
            if self.ring:
                for plain in self._for_ring.resample(frame, tick):
                    self.ring.add(plain.pts or 0, samples_of(plain))
            if is_decoded:
                for plain in self._for_spool.resample(frame, tick):
                    kept += self.stream.encode(plain)
        if self.stream is not None and self._is_copied:
            packet.stream = self.stream
            return [packet]
        return kept


def _is_copied(track: AudioStream) -> bool:
    return track.codec_context.codec.canonical_name in _COPIED
