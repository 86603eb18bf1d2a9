"""Encode H.264 and sound for people who watch as it is written."""

from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from math import ceil
from typing import Any, Literal

import av
import cv2
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange

from enhstream.media.encodings import RGB, Preset
from enhstream.media.picture import Size, resize, size_of
from enhstream.media.resampler import RATE
from enhstream.media.samples import FORMAT, Samples, silence
from enhstream.media.writer import with_channels
from enhstream.media.yuv import to_yuv

_TICK = Fraction(1, 90000)
_BT709 = 1
_BITS_A_PIXEL = 0.15
_STEP = RATE // 100
_LATEST = RATE
"""In a live broadcast, sound that is later than this gives way to silence."""


@dataclass(frozen=True)
class Programme:
    """What is the same for every connection."""

    rate: Fraction
    live: bool
    sound: Samples | None
    sound_codec: Literal["aac", "libopus"] = "aac"
    preset: Preset = "veryfast"
    crf: int = 23
    bitrate: int | None = None
    """The most, in kbit/s."""


class Broadcast:
    """Takes over `output`. Times count from its beginning, and `origin` is that moment in the input."""

    def __init__(self, output: OutputContainer, programme: Programme, size: Size) -> None:
        self._output, self._programme, self._size = output, programme, size
        self._last: tuple[np.ndarray, av.VideoFrame] | None = None
        self._stamp, self._sounded, self._sent = -1, 0, -1  # samples that are encoded, and the last packet's
        self._end = self._origin = Fraction(0)
        try:
            self._video = self._add_video()
            self._audio: Any = programme.sound and output.add_stream(
                programme.sound_codec, RATE, layout=FORMAT[1], bit_rate=128_000
            )
            output.start_encoding()
        except BaseException:
            self.abandon()
            raise

    def write(self, pixels: np.ndarray, time: Fraction, origin: Fraction = Fraction(0)) -> None:
        if not self._last or self._last[0] is not pixels:
            self._last = pixels, self._converted(pixels)
        frame = self._last[1]
        frame.pts = self._stamp = max(round(time / _TICK), self._stamp + 1)
        self._end, self._origin = time + 1 / self._programme.rate, origin
        self._mux(self._video.encode(frame))
        # The muxer holds a picture until later sound has come. A server may go by when sound arrives, so each
        # picture takes along that of the half period on either side of it, and no more.
        due = ceil((time + 1 / (2 * self._programme.rate)) * RATE)
        at_least = due - _LATEST if self._programme.live else 0
        while self._audio and self._sent <= due and self._sound(max(due, self._sounded + _STEP), at_least):
            pass

    def finish(self) -> None:
        self._mux(self._video.encode(None))
        if self._audio:
            end = round(self._end * RATE)
            while self._sounded < end:
                self._sound(end, end)
            self._output.mux(self._audio.encode(None))
        self._output.close()

    def abandon(self) -> None:
        with suppress(av.FFmpegError, OSError):
            self._output.close()

    def _add_video(self) -> av.VideoStream:
        programme, (width, height) = self._programme, (side + side % 2 for side in self._size)
        most = programme.bitrate or max(500, round(_BITS_A_PIXEL * width * height * programme.rate / 1000))
        # WebRTC has no B-frames. A key frame every second lets a viewer join soon.
        options = {"preset": programme.preset, "crf": str(programme.crf), "bf": "0"}
        options |= {"maxrate": f"{most}k", "bufsize": f"{most}k", "x264-params": "scenecut=0:force-cfr=1"}
        stream = self._output.add_stream(
            "libx264", programme.rate, options | ({"tune": "zerolatency"} if programme.live else {})
        )
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        codec.time_base = stream.time_base = _TICK
        codec.bit_rate, codec.gop_size = 0, max(1, round(programme.rate))
        codec.thread_type = "SLICE" if programme.live else "AUTO"
        codec.thread_count = 1 if width * height <= 1280 * 720 else min(8, cv2.getNumberOfCPUs())
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = ColorRange.MPEG
        return stream

    def _converted(self, pixels: np.ndarray) -> av.VideoFrame:
        pixels = with_channels(resize(pixels, self._size), RGB)
        across, down = (side % 2 for side in size_of(pixels))
        if across or down:  # which 4:2:0 cannot have
            pixels = cv2.copyMakeBorder(pixels, 0, down, 0, across, cv2.BORDER_REPLICATE)
        frame = to_yuv(pixels, "yuv420p")
        frame.time_base = _TICK
        return frame

    def _mux(self, packets: list[av.Packet]) -> None:
        for packet in packets:
            packet.duration = round(1 / self._programme.rate / _TICK)
            self._output.mux(packet)

    def _sound(self, until: int, at_least: int) -> bool:
        """Encode more, with silence for what is missing before `at_least`. False if there is none yet."""
        assert self._programme.sound
        until, shift = min(until, self._sounded + RATE), round(self._origin * RATE)
        samples = self._programme.sound.between(self._sounded + shift, until + shift)
        if not len(samples) and not len(samples := silence(min(until, at_least) - self._sounded)):
            return False
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples).reshape(1, -1), *FORMAT)
        frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), self._sounded
        self._sounded += len(samples)
        for packet in self._audio.encode(frame):
            self._sent = packet.pts
            self._output.mux(packet)
        return True
