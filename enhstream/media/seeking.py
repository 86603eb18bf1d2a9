"""Go to any frame of a file, by decoding from the key frame before it."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from enhstream.media.container import open_input, picture_track
from enhstream.media.decoder import Decoded, Decoder, KeyFrame
from enhstream.media.numbering import Tally
from enhstream.media.position import Position


class Seeker:
    """Lists a file's key frames as far as they are needed. Nothing is decoded for that."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._keys: list[KeyFrame] = []
        self._unlisted = self._key_frames()
        self._is_sure_to_the_end = False

    def approach(self, decoder: Decoder, position: Position) -> Iterator[Decoded] | None:
        """The decoder's frames from one that is not after `position`, or None to read from the beginning."""
        while not (self._keys and decoder.is_past(self._keys[-1], position)):
            if (key := next(self._unlisted, None)) is None:
                break
            self._keys.append(key)
        earlier = [key for key in self._keys if not decoder.is_past(key, position)]
        is_sure = self._is_sure_to_the_end or len(earlier) < len(self._keys)
        decoder.hurry_until = 0
        first = decoder.last
        if (
            not first
            or not decoder.precedes(first, position)
            or (earlier and earlier[-1].before > first.index)
        ):
            first = self._jump(decoder, earlier, position)
        if first and is_sure and isinstance(position, int):
            decoder.hurry_until = position
        return first and chain([first], decoder)

    def close(self) -> None:
        self._unlisted.close()

    def _jump(self, decoder: Decoder, keys: list[KeyFrame], position: Position) -> Decoded | None:
        """A key frame may be shown later than it is stored, or only claim to be one. Then go further back."""
        step = 1
        while keys:
            if (first := decoder.jump(keys[-1])) and decoder.precedes(first, position):
                return first
            keys, step = keys[:-step], 2 * step
        return None

    def _key_frames(self) -> Generator[KeyFrame]:
        with open_input(self._path) as container, suppress(av.FFmpegError):
            track = picture_track(container, str(self._path))
            tally = Tally(container, track)
            if tally.is_sure:
                is_indexed = container.format.name.startswith("mov") and track.frames
                yield from self._indexed(track) if is_indexed else self._scanned(container, track, tally)

    def _indexed(self, track: VideoStream) -> Iterator[KeyFrame]:
        """An MP4's header lists its packets, so the rest need not be read."""
        count, last = 0, None
        for entry in track.index_entries:
            if last and (entry.timestamp < last.timestamp or entry.pos < last.pos):
                return
            if entry.is_keyframe:
                yield KeyFrame(count, entry.timestamp, entry.pos)
            count, last = count + (entry.size > 0 and not entry.is_discard), entry
        self._is_sure_to_the_end = True

    def _scanned(self, container: InputContainer, track: VideoStream, tally: Tally) -> Iterator[KeyFrame]:
        for packet in container.demux(track):
            if packet.size:
                count = tally.count
                tally.add(packet)
                if not tally.is_sure:
                    return
                if packet.is_keyframe and packet.pos is not None and packet.pts is not None:
                    yield KeyFrame(count, packet.pts if packet.dts is None else packet.dts, packet.pos)
        self._is_sure_to_the_end = True
