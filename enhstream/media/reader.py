"""Read a still, an animation or a video as a player would show it."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np

from enhstream.errors import UserError
from enhstream.media import stills
from enhstream.media.colours import Colours, DeepColours
from enhstream.media.container import STDIN, TIMEOUT, describe, is_url, open_input, picture_track
from enhstream.media.decoder import Decoded, Decoder, fraction
from enhstream.media.display import deinterlaced, icc_profile, orientation, square_size, upright
from enhstream.media.errors import cause
from enhstream.media.feed import Feed
from enhstream.media.picture import MAX_STILL_PIXELS, MAX_VIDEO_PIXELS, Picture, check_size, resize
from enhstream.media.position import Position, is_before
from enhstream.media.profiles import in_srgb, is_srgb, tags_of
from enhstream.media.seeking import Seeker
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
        reader.picture(9000)
    """

    def __init__(
        self,
        source: Path | str,
        timeout: float = TIMEOUT,
        live: bool = False,
        sound: SoundSpool | None = None,
        deep: bool = False,
    ) -> None:
        self.name = describe(source)
        if not is_url(source) and source != STDIN and Path(source).is_file():
            self.path = Path(source)
        self._container = open_input(source, timeout, live, with_sound=sound is not None)
        self._on_sound = sound.add if sound else lambda packet: None
        self._profile: bytes | None = None
        self.live = live or (is_url(source) and self._endless())
        self._backdrop = Backdrop()
        self._decoder: Decoder | None = None
        self._seeker = Seeker(self.path) if self.path else None
        self._colours: Colours | None = None
        self._keeps_depth = deep
        self._warned = False
        try:
            if sound:
                sound.connect(self._container)
            with self._decoding():
                self._rest = self._begin()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Picture]:
        with self._decoding():
            while picture := next(self._rest, None):
                yield picture

    def seek(self, position: Position) -> None:
        """Go back or ahead in a file: the next picture is exactly the one that reading it through gives."""
        if not (self.path and self._seeker):
            return
        with self._decoding():
            frames = self._seeker.approach(self._decoder, position) if self._decoder and self.timed else None
            if frames is None:
                self._container.close()
                self._container = open_input(self.path)
                self._rest = self._begin(position)
            else:
                self._rest = self._pictures(self._from(frames, position))

    def picture(self, index: int) -> Picture:
        """A file's frame of this number, or the next that can be read. Iteration goes on after it."""
        self.seek(index)
        for picture in self:
            return picture
        raise UserError(f"{self.name} ends before frame {index}")

    def close(self) -> None:
        self._rest = iter(())
        if self._decoder:
            self._decoder.close()
        self._container.close()
        if self._seeker:
            self._seeker.close()

    def _endless(self) -> bool:
        sized = self._container.format.name not in ("rtsp", "hls") and self._container.size
        return not (self._container.duration or sized)

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError) as error:
            raise UserError(f"{self.name}: cannot be decoded: {cause(error)}") from None

    def _begin(self, position: Position = 0) -> Iterator[Picture]:
        """Learn the facts from the first frames."""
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
            return iter([] if is_before(0, Fraction(0), None, position) else [self._picture(pixels)])

        # Half of the cores at most: the stages and the encoder need the rest.
        threads = 1 if maybe_still else min(8, max(1, cv2.getNumberOfCPUs() // 2))
        self._decoder = decoder = Decoder(self._container, track, threads, self.live, self._on_sound)
        head = list(islice(decoder, 2 if maybe_still and not photo else 1))
        self.still = maybe_still and len(head) == 1
        if not head or (self.still and self.path and stills.is_cut_off_gif(self.path)):
            raise stills.undecodable(self.name, sized=track.codec_context.width > 0)
        self.timed = decoder.timed and not stills.is_picture_format(kind) and kind != "mpjpeg"
        if self.still:
            self.frames = 1
            decoder.close()
        else:
            self.rate = decoder.rate
            self.frames = track.frames or round((decoder.seconds or 0) * decoder.rate) or None

        first, self.start = head[0].frame, decoder.start or Fraction(0)
        self._size = square_size(first, fraction(track.sample_aspect_ratio) or Fraction(1))
        check_size(self.name, self._size, MAX_STILL_PIXELS if self.still else MAX_VIDEO_PIXELS)
        self._profile = self._profile or icc_profile(first)
        self._turn, self._colours = orientation(first), self._colours or Colours(self.still, threads)
        pictures = self._pictures(self._from(chain(head, decoder), position))
        return chain(list(islice(pictures, 1)), pictures)

    def _from(self, frames: Iterable[Decoded], position: Position) -> Iterator[Decoded]:
        def is_early(one: Decoded) -> bool:
            return is_before(one.index, one.time, self.rate, position)

        return dropwhile(is_early, deinterlaced(frames))

    def _pictures(self, frames: Iterable[Decoded]) -> Iterator[Picture]:
        assert self._colours
        deep_colours = DeepColours(self.still, None if is_srgb(self._profile) else self._profile)
        for frame, index, time, duration in frames:
            picture = self._picture(self._shaped(self._colours.convert(frame)))
            if deep := deep_colours.convert(frame) if self._keeps_depth else None:
                deep = deep._replace(pixels=self._shaped(deep.pixels))
                if picture.opacity is not None:  # what is hidden is painted over here too
                    cv2.copyTo(
                        deep.depth.lifted(picture.image), cv2.bitwise_not(picture.opacity), deep.pixels
                    )
            yield replace(picture, index=index, time=time, duration=duration, deep=deep)
        if self._decoder and (fault := self._decoder.fault) and not (self.live or self.still or self._warned):
            if not self.path and fault.startswith("truncated"):  # the rest exists, but has not come
                raise UserError(f"{self.name}: {fault}")
            self._warned = True
            log.warning("%s: %s; the good frames are used", self.name, fault)

    def _shaped(self, pixels: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(upright(resize(pixels, self._size), self._turn))

    def _picture(self, pixels: np.ndarray) -> Picture:
        image, opacity = self._backdrop.split(in_srgb(pixels, self._profile, self.path))
        return Picture(image, opacity=opacity)
