"""Write pictures and videos."""

import base64
import logging
from contextlib import suppress
from fractions import Fraction
from math import ceil
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from enhstream.errors import StageError, UserError
from enhstream.media.decoder import stated_rate
from enhstream.media.depth import Deep, Depth
from enhstream.media.encodings import DEEP_PICTURES, GREY, MUXERS, PICTURES, RGB, RGBA, Encoding
from enhstream.media.errors import writing
from enhstream.media.extras import has_extras, with_extras
from enhstream.media.files import Partial, whole_file, write_whole
from enhstream.media.picture import resize, size_of
from enhstream.media.picture_files import encoded
from enhstream.media.profiles import Dpi
from enhstream.media.sound import Track, sound_tracks
from enhstream.media.timecode import editing_tags
from enhstream.media.transparency import flatten
from enhstream.media.yuv import to_yuv

log = logging.getLogger("enhstream")

_LONGEST_SIDE = {".webp": 16383, ".jpg": 65500, ".jpeg": 65500}
# Written in half-second pieces, a recording still plays if the process is killed.
_FRAGMENTS = {"movflags": "hybrid_fragmented+delay_moov", "frag_duration": "500000"}
_CLUSTERS = {"cluster_time_limit": "500"}
_FIRST_PIECE = dict.fromkeys(("mp4", "mov"), b"moof") | dict.fromkeys(
    ("matroska", "webm"), b"\x1f\x43\xb6\x75"
)


def channels_of(pixels: np.ndarray) -> int:
    return GREY if pixels.ndim == 2 else pixels.shape[2]


def with_channels(pixels: np.ndarray, channels: int) -> np.ndarray:
    """Grey, RGB or RGBA pixels as any of the three. Where transparency is lost, black shows through."""
    if channels_of(pixels) == channels:
        return pixels
    if channels_of(pixels) == RGBA:
        return with_channels(flatten(pixels, (0, 0, 0)), channels)
    if channels_of(pixels) == GREY:
        return with_channels(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB), channels)
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY if channels == GREY else cv2.COLOR_RGB2RGBA)


def write_picture(
    path: Path, pixels: np.ndarray, overwrite: bool = False, dpi: Dpi | None = None, deep: Deep | None = None
) -> None:
    """Store grey, RGB or RGBA pixels, whole or not at all, in the format that the suffix names.

    `deep` is the same picture, and is stored in its place if the format can hold it.
    """
    Encoding().check(path, transparent=False)
    suffix = path.suffix.lower()
    if max(pixels.shape) > _LONGEST_SIDE.get(suffix, 10**6):
        raise UserError(f"{path}: the picture is too large for {suffix}; use .tiff")
    if deep and deep.depth.fits_a_picture and suffix in DEEP_PICTURES:
        data = encoded(suffix, deep.as_picture(), dpi, base64.b64decode(deep.depth.profile))
    else:
        data = encoded(suffix, with_channels(pixels, min(channels_of(pixels), PICTURES[suffix])), dpi)
    if data is None:
        raise StageError(f"{path}: cannot encode the picture")
    write_whole(path, data, overwrite)


class VideoWriter:
    """Writes NAME.partial.EXT, which `finish` renames. The first picture fixes the size and the encoder.

    `source` is a file whose subtitles, chapters and timecode to copy, and `sound` one whose sound. The first
    picture is their frame `index`, at the time `start`. Sound that is not the source's may still be growing,
    and is added at the end. With a `depth` that the encoder can hold, it is the deep pixels that are stored.
    """

    def __init__(
        self,
        path: Path,
        first: np.ndarray,
        rate: Fraction | None = None,
        *,
        encoding: Encoding | None = None,
        live: bool = False,
        source: Path | None = None,
        sound: Path | None = None,
        start: Fraction = Fraction(0),
        index: int = 0,
        depth: Depth | None = None,
    ) -> None:
        self._path, self._live, self._size = path, live, size_of(first)
        encoding, channels = encoding or Encoding(), channels_of(first)
        self._depth = depth if depth and depth.fits_a_video and encoding.is_deep(path, channels) else None
        self._encoder = encoding.encoder(path, channels, self._size, live, self._depth)
        self._rate = stated_rate(rate)
        # Fine enough for uneven times, and exact for even ones.
        self._tick = Fraction(1, self._rate.numerator * ceil(60000 / self._rate.numerator))
        self._reformatter = VideoReformatter()
        self._durations: dict[int | None, int] = {}
        self._last, self._end = -1, Fraction(0)
        self._tracks: list[Track] = []
        self._warned = False
        self._source, self._late_sound, self._start = source, None if sound == source else sound, start
        self._muxer = muxer = MUXERS[path.suffix.lower()]
        options = _FRAGMENTS if muxer in ("mp4", "mov") else _CLUSTERS
        self._file = Partial(path)
        self._output = av.open(self._file, "w", muxer, container_options=options | {"flush_packets": "1"})
        try:
            with writing(path, av.FFmpegError):
                self._stream = self._add_video()
                self._stream.metadata.update(editing_tags(source, index, self._rate) if source else {})
                self._tracks = sound_tracks(sound, start, self._output) if sound and sound == source else []
                self._output.start_encoding()
        except BaseException:
            self.abandon()
            raise

    def write(
        self, pixels: np.ndarray, time: Fraction, duration: Fraction | None = None, deep: Deep | None = None
    ) -> None:
        """Add a picture that is shown from `time`. `duration` matters only for the last one."""
        try:
            with writing(self._path, av.FFmpegError):
                frame, codec = self._frame(pixels, deep), self._stream.codec_context
                for tag in ("colorspace", "color_primaries", "color_trc", "color_range"):
                    setattr(frame, tag, getattr(codec, tag))  # ProRes takes them from each frame
                duration = duration or 1 / self._rate
                frame.pts = self._last = max(round(time / self._tick), self._last + 1)
                frame.time_base = self._tick
                self._durations[frame.pts] = max(1, round(duration / self._tick))
                self._end = time + duration
                self._encode(frame, time)
                if self._file.holds(_FIRST_PIECE[self._muxer]):
                    self._file.show()
        except StageError:
            self.abandon()
            raise

    def finish(self, complete: bool = True, overwrite: bool = False) -> Path:
        """Close the file and return where it is: under its own name if `complete`, else still partial."""
        try:
            with writing(self._path, av.FFmpegError):
                self._encode(None, self._end)
                self._close()
                self._add_extras(self._file.show())
        except StageError:
            self.abandon()
            raise
        return self._file.finish(complete, overwrite)

    def abandon(self) -> None:
        with suppress(av.FFmpegError, OSError):
            self._close()
            if self._live and self._last >= 0:
                self._file.show()
        self._file.abandon(self._live)

    def _add_extras(self, partial: Path) -> None:
        sound = self._late_sound if self._late_sound and self._late_sound.exists() else None
        try:
            source = self._source if self._source and has_extras(self._source) else None
            if source or sound:
                self._file.close()
                with whole_file(partial, overwrite=True) as draft:
                    with_extras(
                        partial,
                        draft,
                        self._muxer,
                        source=source,
                        sound=sound,
                        start=self._start,
                        end=self._end,
                    )
        except (UserError, av.FFmpegError, ValueError) as error:
            log.warning("%s is without the input's subtitles, chapters or sound: %s", self._path, error)

    def _add_video(self) -> av.VideoStream:
        stream = self._output.add_stream(self._encoder.name, self._rate, self._encoder.options)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width, codec.height = self._size
        codec.pix_fmt = self._encoder.pixel_format
        codec.time_base = stream.time_base = self._tick
        codec.bit_rate = 0
        codec.gop_size = max(1, round(self._rate * (2 if self._live else 8)))
        codec.thread_type = "SLICE" if self._live else "AUTO"
        codec.thread_count = min(self._encoder.threads, cv2.getNumberOfCPUs())
        depth, is_yuv = self._depth or Depth(8), self._encoder.pixel_format.startswith("yuv")
        codec.color_range = ColorRange.MPEG if is_yuv else ColorRange.JPEG
        if is_yuv or self._depth:
            codec.colorspace = depth.matrix if is_yuv else 0
            codec.color_primaries, codec.color_trc = depth.primaries, depth.transfer
        return stream

    def _frame(self, pixels: np.ndarray, deep: Deep | None) -> av.VideoFrame:
        if channels_of(pixels) > self._encoder.channels and not self._warned:
            self._warned = True
            lost = "colour" if self._encoder.channels == GREY else "transparency"
            log.warning("%s was begun without %s, so the new style is stored without it", self._path, lost)
        pixels = with_channels(resize(pixels, self._size), self._encoder.channels)
        target = self._encoder.pixel_format
        if self._depth:
            if not (deep and deep.depth == self._depth and deep.pixels.shape == pixels.shape):
                deep = Deep(self._depth.lifted(pixels), self._depth)
            return deep.as_frame(target)
        if target in ("yuv420p", "yuv444p", "yuva420p"):
            return to_yuv(pixels, target)
        layout = {GREY: "gray", RGB: "rgb24", RGBA: "rgba"}[self._encoder.channels]
        frame = av.VideoFrame.from_ndarray(pixels, layout)
        if not target.startswith("yuv"):
            return self._reformatter.reformat(frame, format=target, threads=1)
        return self._reformatter.reformat(
            frame, format=target, dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG, threads=1
        )

    def _encode(self, frame: av.VideoFrame | None, time: Fraction) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._durations.pop(packet.pts, 0)
            self._output.mux(packet)
        for track in self._tracks:
            track.write_until(time)

    def _close(self) -> None:
        for track in self._tracks:
            track.close()
        self._output.close()
