"""Decode one picture track, through any damage."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, dropwhile
from typing import Any, NamedTuple, Self, cast

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from enhstream.media.clock import Clock
from enhstream.media.container import DECODER_LIMITS, has_flag
from enhstream.media.errors import cause
from enhstream.media.numbering import REORDER, Tally
from enhstream.media.position import Position, is_before

DEFAULT_RATE = Fraction(25)
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own ignore WebM's alpha


def fraction(rational: Any) -> Fraction | None:
    """PyAV has a rational type of its own, which is falsy where the value is unknown."""
    return Fraction(rational.numerator, rational.denominator) if rational else None


def stated_rate(rate: Fraction | None) -> Fraction:
    """The rate as an output's header has it."""
    return (rate or DEFAULT_RATE).limit_denominator(1001) or DEFAULT_RATE


def new_decoder(name: str) -> av.VideoCodecContext:
    return cast(av.VideoCodecContext, av.CodecContext.create(name, "r"))


class Decoded(NamedTuple):
    frame: av.VideoFrame
    index: int  # type: ignore[assignment]
    time: Fraction
    """Seconds since the first frame."""
    duration: Fraction | None


class KeyFrame(NamedTuple):
    before: int
    """How many frames are stored before it."""
    stamp: int
    byte: int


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
        self._tick = fraction(track.time_base) or 1 / self.rate
        self._tally = Tally(container, track)
        self._unshown = 0  # packets that come before the first frame, as in a broadcast that is joined late
        self._frames = self._placed(self._decoded(container.demux()), self._tally)
        self.start: Fraction | None = None
        """The first frame's time on the file's own clock."""
        self.last: Decoded | None = None
        self.hurry_until = 0
        """Frames before this number may be left out, if no other needs them."""

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Decoded:
        self.last = next(self._frames)
        return self.last

    def jump(self, key: KeyFrame) -> Decoded | None:
        """Go on from this key frame, and give the first frame. None if that fails."""
        self.close()
        try:
            self._container.seek(key.stamp, stream=self._track)
            packets = self._container.demux()
            own = (packet for packet in packets if packet.stream_index == self._track.index)
            found = next((packet for packet in own if (packet.pos or 0) >= key.byte), None)
        except av.FFmpegError:
            return None
        if found is None or found.pos != key.byte or (shown := found.pts) is None:
            return None
        self._codec.flush_buffers()
        self._tally = Tally(self._container, self._track, key.before)
        # Those that are shown before a key frame may be drawn from frames that have been passed over.
        frames = dropwhile(lambda frame: (frame.pts or 0) < shown, self._decoded(chain([found], packets)))
        self._frames = self._placed(frames, self._tally, key.before - self._unshown)
        first, self._skipped = next(self, None), 0
        return first

    def close(self) -> None:
        self.last, self._frames = None, iter(())

    def is_past(self, key: KeyFrame, position: Position) -> bool:
        if isinstance(position, int):
            return key.before - self._unshown > position
        return key.stamp * self._tick - (self.start or 0) > position

    def precedes(self, frame: Decoded, position: Position) -> bool:
        """Whether `position` can be read from this frame on. Deinterlacing needs the frame before."""
        is_it = isinstance(position, int) and frame.index == position and not frame.frame.interlaced_frame
        return is_it or is_before(frame.index, frame.time, self.rate, position)

    def _placed(self, frames: Iterable[av.VideoFrame], tally: Tally, index: int = 0) -> Iterator[Decoded]:
        clock = Clock(self._container)
        for frame in frames:
            stamp = frame.best_effort_timestamp if self.timed else None
            duration = frame.duration * self._tick if self.timed and frame.duration else None
            time = clock.time(None if stamp is None else stamp * self._tick, duration or 1 / self.rate)
            place = tally.place(frame) or 0
            if self.start is None:
                self.start, self._unshown = time, place
            index = max(index, place - self._unshown)  # a frame that cannot be decoded keeps its number
            yield Decoded(frame, index, time - self.start, duration)
            index += 1

    def _decoded(self, packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
        suspect = None  # a corrupt packet is worth decoding, unless it is where the file was cut off
        try:
            for packet in packets:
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
        if packet is not None:
            self._tally.add(packet)
        if self._codec.name == "h264":  # in HEVC, a "non-reference" frame may serve another layer
            is_early = self._tally.count + REORDER < self.hurry_until
            self._codec.skip_frame = "NONREF" if is_early else "DEFAULT"
        try:
            return self._codec.decode(packet)
        except av.FFmpegError:
            if self._codec.name == "png" and packet is not None and b"eXIf" in (data := bytes(packet)):
                # FFmpeg refuses a sound picture for bad EXIF, but passes over a chunk that it does not know.
                with suppress(av.FFmpegError):
                    return self._codec.decode(av.Packet(data.replace(b"eXIf", b"exIf", 1)))
            self._skipped += 1
            return []

    def _nominal_rate(self) -> Fraction:
        guessed, average = fraction(self._track.guessed_rate), fraction(self._track.average_rate)
        uneven = self.timed and guessed and average and abs(average / guessed - 1) > 0.02
        rate = average if uneven else guessed or average
        return rate if rate and rate < 1000 else DEFAULT_RATE
