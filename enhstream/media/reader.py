"""Read a still, an animation or a video as a player would show it."""

import logging
from collections.abc import Generator, Iterator
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np

from enhstream.errors import UserError
from enhstream.media import stills
from enhstream.media.clock import Clock
from enhstream.media.container import STDIN, TIMEOUT, describe, is_url, open_input, picture_track
from enhstream.media.decoder import Decoder, fraction
from enhstream.media.display import Colours, deinterlaced, icc_profile, orientation, square_size, upright
from enhstream.media.errors import cause
from enhstream.media.feed import Feed
from enhstream.media.picture import MAX_STILL_PIXELS, MAX_VIDEO_PIXELS, Picture, check_size, resize
from enhstream.media.profiles import in_srgb, tags_of
from enhstream.media.sound_spool import SoundSpool
from enhstream.media.transparency import Backdrop

log = logging.getLogger("enhstream")


def read_picture(path: Path | str) -> np.ndarray:
    """A still, or a video's first frame, as upright H×W×3 uint8 RGB."""
    with Reader(Path(path)) as reader:
        return next(iter(reader)).image


class Reader(Feed):
    """The pictures of a file, a URL or `-`. Raises UserError at once unless the first can be read.

    with Reader("clip.mp4") as reader:
        for picture in reader: ...
    """

    def __init__(
        self,
        source: Path | str,
        timeout: float = TIMEOUT,
        live: bool = False,
        sound: SoundSpool | None = None,
    ) -> None:
        self.name = describe(source)
        if not is_url(source) and source != STDIN and Path(source).is_file():
            self.path = Path(source)
        self._container = open_input(source, timeout, live, with_sound=sound is not None)
        self._on_sound = sound.add if sound else lambda packet: None
        self._profile: bytes | None = None
        self.live = live or (is_url(source) and self._endless())
        self._rest = self._pictures()
        try:
            if sound:
                sound.connect(self._container)
            self._first = [next(self._rest)]
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Picture]:
        if self._first:
            yield self._first.pop()
        yield from self._rest

    def close(self) -> None:
        self._rest.close()
        self._container.close()

    def _endless(self) -> bool:
        sized = self._container.format.name not in ("rtsp", "hls") and self._container.size
        return not (self._container.duration or sized)

    def _pictures(self) -> Generator[Picture]:
        backdrop = Backdrop()
        try:
            for pixels, time, duration in self._decoded():
                image, opacity = backdrop.split(in_srgb(pixels, self._profile, self.path))
                yield Picture(image, time, opacity, duration)
        except (av.FFmpegError, OSError) as error:
            raise UserError(f"{self.name}: cannot be decoded: {cause(error)}") from None

    def _decoded(self) -> Iterator[stills.Timed]:
        track = picture_track(self._container, self.name)
        kind = self._container.format.name
        photo = stills.is_photo(self._container, self.path)
        maybe_still = photo or stills.is_picture_format(kind)
        limit = MAX_STILL_PIXELS if maybe_still else MAX_VIDEO_PIXELS
        check_size(self.name, (track.codec_context.width, track.codec_context.height), limit)
        if self.path and maybe_still and not stills.is_heif(self._container):
            self._profile, self.dpi, self.loops = tags_of(self.path)
        if photo and self.path and (pixels := stills.decode_photo(self._container, self.path)) is not None:
            self.still, self.frames = True, 1
            yield pixels, Fraction(0), None
            return

        # Half of the cores at most: the stages and the encoder need the rest.
        threads = 1 if maybe_still else min(8, max(1, cv2.getNumberOfCPUs() // 2))
        decoder = Decoder(self._container, track, threads, self.live, self._on_sound)
        frames = deinterlaced(decoder)
        head = list(islice(frames, 2 if maybe_still and not photo else 1))
        self.still = maybe_still and len(head) == 1
        if not head or (self.still and self.path and stills.is_cut_off_gif(self.path)):
            raise stills.undecodable(self.name, sized=track.codec_context.width > 0)
        self.timed = decoder.timed and not stills.is_picture_format(kind) and kind != "mpjpeg"
        if self.still:
            self.frames, frames = 1, iter(())
        else:
            self.rate = decoder.rate
            self.frames = track.frames or round((decoder.seconds or 0) * decoder.rate) or None

        size = square_size(head[0], fraction(track.sample_aspect_ratio) or Fraction(1))
        check_size(self.name, size, MAX_STILL_PIXELS if self.still else MAX_VIDEO_PIXELS)
        self._profile = self._profile or icc_profile(head[0])
        turn, colours, clock = orientation(head[0]), Colours(self.still, threads), Clock(self._container)
        tick = fraction(track.time_base) or 1 / decoder.rate
        for index, frame in enumerate(chain(head, frames)):
            stamp = frame.best_effort_timestamp if decoder.timed else None
            duration = frame.duration * tick if decoder.timed and frame.duration else None
            time = clock.time(None if stamp is None else stamp * tick, duration or 1 / decoder.rate)
            if index == 0:
                self.start = time
            yield upright(resize(colours.convert(frame), size), turn), time - self.start, duration
        if decoder.fault and not self.live and not self.still:
            if not self.path and decoder.fault.startswith("truncated"):  # the rest exists, but has not come
                raise UserError(f"{self.name}: {decoder.fault}")
            log.warning("%s: %s; the good frames are used", self.name, decoder.fault)
