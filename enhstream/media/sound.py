"""Carry an input's sound over to an output, in step with the pictures."""

import io
import logging
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Literal

import av
from av.audio.stream import AudioStream
from av.container import InputContainer, OutputContainer

from enhstream.errors import UserError
from enhstream.media.clock import Clock
from enhstream.media.container import has_flag, open_input
from enhstream.media.decoder import fraction
from enhstream.media.errors import cause
from enhstream.media.resampler import RATE, Resampler

log = logging.getLogger("enhstream")

# What players expect in each container, which is less than FFmpeg would put there.
_COMMON = ("aac", "mp3", "alac", "ac3", "eac3")
_COPIED = {
    "mp4": (*_COMMON, "opus", "flac"),
    "mov": (*_COMMON, "pcm_s16", "pcm_s24", "pcm_s32", "pcm_f32"),
    "webm": ("opus", "vorbis"),
    "matroska": (*_COMMON, "mp2", "opus", "vorbis", "flac", "dts", "pcm_s16le", "pcm_s24le", "pcm_f32le"),
}
_FAR = 10
"""Seconds. Sound is stored nearer than this to its pictures."""


def sound_tracks(source: Path, start: Fraction, output: OutputContainer) -> list[Track]:
    """Add to `output` each sound track of `source`, whose first picture is at `start` on its own clock."""
    try:
        with open_input(source) as container:
            indices = [track.index for track in playable(container)]
            for index in sorted({track.index for track in container.streams.audio} - set(indices)):
                log.warning("%s: sound track %d cannot be read, and is left out", source, index)
    except UserError as error:
        log.warning("%s; no sound is copied", error)
        return []
    return [Track(Sound(source, index, start), output) for index in indices]


def playable(container: InputContainer) -> list[AudioStream]:
    return [
        track for track in container.streams.audio if track.codec_context and track.codec_context.sample_rate
    ]


def usual_layout(track: AudioStream) -> str:
    return {1: "mono", 6: "5.1", 8: "7.1"}.get(track.codec_context.channels, "stereo")


class Sound:
    """One sound track of a file from `start` on, with times that count from there."""

    def __init__(self, source: Path, index: int, start: Fraction) -> None:
        self._name, self._start = source, start
        self._input = open_input(source)
        track = self._input.streams[index]
        assert isinstance(track, AudioStream)
        self.track, self.tick = track, fraction(track.time_base) or Fraction(1, RATE)
        # A broadcast's clock may restart, so that has to be read from its beginning.
        is_far = start - Fraction(self._input.start_time or 0, av.time_base) > _FAR
        if is_far and not has_flag(self._input, av.format.Flags.ts_discont):
            with suppress(av.FFmpegError):
                self._input.seek(round((start - _FAR) * av.time_base))

    def packets(self, may_repeat: bool = False) -> Iterator[av.Packet]:
        clock, tick, last = Clock(self._input, may_repeat), self.tick, None
        try:
            for packet in self._input.demux(self.track):
                if not packet.size or packet.is_corrupt:
                    continue
                duration = (packet.duration or 0) * tick
                time = clock.time(None if packet.pts is None else packet.pts * tick, duration) - self._start
                stamp = round(time / tick)
                # The packet just before the start stays: a decoder needs it to play the first one.
                if time + duration >= 0 and (last is None or may_repeat or stamp > last):
                    packet.pts = packet.dts = last = stamp
                    yield packet
        except av.FFmpegError as error:
            log.warning("%s: the sound breaks off: %s", self._name, cause(error))

    def frames(self, sample_format: str, layout: str) -> Iterator[av.AudioFrame]:
        """From time zero on, without a gap."""
        resampler = Resampler(sample_format, layout, first=0)
        for packet in self.packets(may_repeat=True):
            with suppress(av.FFmpegError):  # the resampler fills the gap with silence
                for frame in self.track.decode(packet):
                    yield from resampler.resample(frame, self.tick)

    def close(self) -> None:
        self._input.close()


class Track:
    """One sound track of an output: copied if that takes its codec, and else encoded again."""

    def __init__(self, sound: Sound, output: OutputContainer) -> None:
        self._sound, self._output = sound, output
        self._track = track = sound.track
        self._tick = sound.tick
        self._next: av.Packet | None = None
        if track.codec_context.codec.canonical_name.startswith(_COPIED[output.format.name]) and self._fits():
            self._stream = output.add_stream_from_template(track, opaque=True)
            self._packets = self._copied()
            self._next = self._first_packet()
        else:
            codec: Literal["libopus", "aac"] = "libopus" if output.format.name == "webm" else "aac"
            self._stream = output.add_stream(codec, RATE, layout=usual_layout(track))
            self._stream.codec_context.bit_rate = 80_000 * self._stream.codec_context.channels
            self._packets = self._encoded()
        self._stream.metadata.update({k: v for k, v in track.metadata.items() if k in ("language", "title")})
        self._stream.disposition = track.disposition

    def write_until(self, time: Fraction) -> None:
        """Write the sound that starts before `time`."""
        while (packet := self._next or next(self._packets, None)) is not None:
            if packet.pts is not None and packet.pts * float(packet.time_base) >= time:
                self._next = packet
                return
            self._next, packet.stream = None, self._stream
            self._output.mux(packet)

    def close(self) -> None:
        self._sound.close()

    def _first_packet(self) -> av.Packet | None:
        """An edit list counts all that it hides as padding. What is left out must not be skipped again."""
        first, codec = next(self._packets, None), self._stream.codec_context
        if first is not None and first.pts is not None and hasattr(codec, "initial_padding"):
            lead = max(0, round(-first.pts * self._tick * codec.sample_rate))
            codec.initial_padding = min(codec.initial_padding, lead)
        return first

    def _fits(self) -> bool:
        """A muxer may refuse a track for its details, and only says so once it is too late to change."""
        try:
            with av.open(io.BytesIO(), "w", self._output.format.name) as trial:
                trial.add_stream_from_template(self._track, opaque=True)
                trial.start_encoding()
        except av.FFmpegError, ValueError:
            return False
        return True

    def _copied(self) -> Iterator[av.Packet]:
        # Broadcast AAC has a header on every packet, which a fragmented MP4 does not remove by itself.
        is_aac = self._track.codec_context.name == "aac"
        strip = av.BitStreamFilterContext("aac_adtstoasc" if is_aac else "null", self._track)
        for packet in self._sound.packets():
            with suppress(av.FFmpegError):
                for stripped in strip.filter(packet):
                    stripped.time_base = self._tick
                    yield stripped

    def _encoded(self) -> Iterator[av.Packet]:
        codec = self._stream.codec_context
        assert codec.format
        for frame in self._sound.frames(codec.format.name, codec.layout.name):
            yield from self._stream.encode(frame)
        yield from self._stream.encode(None)
