"""An input's sound for a broadcast: N×2 int16 at 48 kHz, taken by its place on the pictures' clock."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.stream import Disposition

from enhstream.errors import UserError
from enhstream.media.container import open_input
from enhstream.media.resampler import RATE
from enhstream.media.sound import Sound, playable

FORMAT = "s16", "stereo"
_RING = 60 * RATE
_NEAR = 2 * RATE
"""So far ahead, reading on is quicker than seeking."""


def silence(count: int) -> np.ndarray:
    return np.zeros((max(0, count), 2), np.int16)


def samples_of(frame: av.AudioFrame) -> np.ndarray:
    return frame.to_ndarray().reshape(-1, 2)


def main_track(tracks: list[AudioStream]) -> AudioStream:
    return max(tracks, key=lambda track: bool(track.disposition & Disposition.default))


class Samples:
    """By itself, silence."""

    looped_at = Fraction(0)
    """When a file that plays again and again last began."""

    def between(self, first: int, last: int) -> np.ndarray:
        """Fewer than that if the rest has not come yet."""
        return silence(last - first)

    def close(self) -> None:
        """Release the input."""


class FileSamples(Samples):
    def __init__(self, path: Path, index: int, start: Fraction) -> None:
        self._path, self._index, self._start = path, index, start
        self._sound: Sound | None = None
        self._frames: Iterator[av.AudioFrame] = iter(())
        self._held, self._at = silence(0), 0

    @classmethod
    def of(cls, path: Path, start: Fraction) -> FileSamples | None:
        """None if the file has no sound. `start` is the first picture's time in it."""
        try:
            with open_input(path) as container:
                tracks = playable(container)
                return cls(path, main_track(tracks).index, start) if tracks else None
        except UserError:
            return None

    def between(self, first: int, last: int) -> np.ndarray:
        count, first = last - first, first - round(self.looped_at * RATE)
        if not (self._sound and self._at <= first <= self._at + _NEAR):
            self.close()
            self._sound = Sound(self._path, self._index, self._start + Fraction(first, RATE))
            self._frames, self._held, self._at = self._sound.frames(*FORMAT), silence(0), first
        needed = first + count - self._at
        while (missing := needed - len(self._held)) > 0:
            frame = next(self._frames, None)
            self._held = np.concatenate([self._held, samples_of(frame) if frame else silence(missing)])
        wanted, self._held, self._at = self._held[needed - count : needed], self._held[needed:], first + count
        return wanted

    def close(self) -> None:
        if self._sound:
            self._sound.close()


class RingSamples(Samples):
    """The last minute of an input that cannot be read twice, in a file that another process may read."""

    def __init__(self, path: Path, start: Fraction = Fraction(0)) -> None:
        layout = np.dtype([("end", np.int64), ("samples", np.int16, (_RING, 2))])
        file = np.memmap(path, layout, "r+" if path.exists() else "w+", shape=1)
        self._end, self._ring, self._start = file["end"], file["samples"][0], round(start * RATE)

    def add(self, first: int, samples: np.ndarray) -> None:
        self._ring[np.arange(max(self._end[0], first - _RING), first) % _RING] = 0
        self._ring[np.arange(first, first + len(samples)) % _RING] = samples
        self._end[0] = first + len(samples)

    def between(self, first: int, last: int) -> np.ndarray:
        end = int(self._end[0])
        places = np.arange(first + self._start, min(last + self._start, end))
        return np.where((places >= end - _RING)[:, None], self._ring[places % _RING], np.int16(0))
