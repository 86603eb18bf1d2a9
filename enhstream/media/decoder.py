"""Decode one picture track, through any damage."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, cast

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from enhstream.media.container import DECODER_LIMITS, has_flag
from enhstream.media.errors import cause

DEFAULT_RATE = Fraction(25)
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own ignore WebM's alpha


def fraction(rational: Any) -> Fraction | None:
    """PyAV has a rational type of its own, which is falsy where the value is unknown."""
    return Fraction(rational.numerator, rational.denominator) if rational else None


def new_decoder(name: str) -> av.VideoCodecContext:
    return cast(av.VideoCodecContext, av.CodecContext.create(name, "r"))


class Decoder:
    """Iterates over a track's frames. Afterwards, `fault` says what was wrong with the input."""

    def __init__(
        self,
        container: InputContainer,
        track: VideoStream,
        threads: int,
        eager: bool,
        on_sound: Callable[[av.Packet], None],
    ) -> None:
        self._container = container
        self._track, self._on_sound = track, on_sound
        self._codec = track.codec_context
        has_alpha = any(key.lower() == "alpha_mode" and value == "1" for key, value in track.metadata.items())
        if has_alpha and self._codec.name in _ALPHA_DECODERS:
            self._codec = new_decoder(_ALPHA_DECODERS[self._codec.name])
        self._codec.options = dict(DECODER_LIMITS)
        self._codec.thread_count = threads
        self._codec.thread_type = "SLICE" if eager else "AUTO"  # each frame thread delays by a frame
        self._skipped = 0
        self._broke_off: str | None = None
        self._reached = 0.0
        self.timed = not has_flag(container, av.format.Flags.no_timestamps)
        self.rate = self._nominal_rate()

    def __iter__(self) -> Iterator[av.VideoFrame]:
        suspect = None  # a corrupt packet is worth decoding, unless it is where the file was cut off
        try:
            for packet in self._container.demux():
                if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                    end = (stamp + (packet.duration or 0)) * float(packet.time_base)
                    self._reached = max(self._reached, end)
                if packet.stream_index != self._track.index:
                    self._on_sound(packet)
                elif packet.size:
                    if suspect is not None:
                        yield from self._decode(suspect)
                    suspect = packet if packet.is_corrupt else None
                    if suspect is None:
                        yield from self._decode(packet)
        except av.ExitError:
            self._broke_off = "no data in time"
        except av.FFmpegError as error:
            self._broke_off = cause(error)
        self._skipped += suspect is not None
        yield from self._decode(None)

    @property
    def seconds(self) -> float | None:
        """The length that the header states."""
        if self._container.format.name == "avi":  # FFmpeg shortens a cut-off AVI's duration to fit
            return float(self._track.frames / self.rate) or None
        return self._container.duration / av.time_base if self._container.duration and self.timed else None

    @property
    def fault(self) -> str | None:
        if self.seconds and self._reached < self.seconds - max(0.1, 1.5 / self.rate):
            return f"truncated: it ends after {self._reached:.1f} s of {self.seconds:.1f} s"
        if self._broke_off:
            return f"truncated: {self._broke_off}"
        return (
            f"damaged or truncated: {self._skipped} of its frames cannot be read" if self._skipped else None
        )

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            return self._codec.decode(packet)
        except av.FFmpegError:
            self._skipped += 1
            return []

    def _nominal_rate(self) -> Fraction:
        guessed, average = fraction(self._track.guessed_rate), fraction(self._track.average_rate)
        uneven = self.timed and guessed and average and abs(average / guessed - 1) > 0.02
        rate = average if uneven else guessed or average
        return rate if rate and rate < 1000 else DEFAULT_RATE
