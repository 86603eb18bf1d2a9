"""Write a GIF, an animated WebP or an APNG, with its transparency and each frame's delay."""

from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from enhstream.errors import UserError
from enhstream.media.decoder import DEFAULT_RATE
from enhstream.media.files import partial_name, whole_file

MAX_PIXELS = 300_000_000
"""Of all frames together. Pillow needs them at once."""
_CLEAR, _CLEAR_COLOUR = 255, (1, 2, 3)
_TOO_SHORT = 10
"""Milliseconds. Browsers would show such a frame for 100, so it takes the time of the next one too."""


def check_length(path: Path, frames: int, pixels: np.ndarray) -> None:
    if frames * pixels.shape[0] * pixels.shape[1] > MAX_PIXELS:
        raise UserError(
            f"{path}: an animation may have {MAX_PIXELS // 10**6} megapixels in all. Write to a video, "
            f"such as {path.stem}.webm, or to a folder, such as {path.stem}/, or add --frames N"
        )


class AnimationWriter:
    """Nothing is written until `finish`."""

    def __init__(self, path: Path, rate: Fraction | None, loops: int = 0) -> None:
        self._path, self._period, self._loops = path, 1 / (rate or DEFAULT_RATE), loops
        self._frames: list[Image.Image] = []
        self._tick = 10 if path.suffix.lower() == ".gif" else 1  # milliseconds
        self._stamps: list[int] = []
        self._end = Fraction(0)

    def write(self, pixels: np.ndarray, time: Fraction, duration: Fraction | None = None) -> None:
        self._end = time + (duration or self._period)
        if self._stamps and self._stamp(time) - self._stamps[-1] <= _TOO_SHORT:
            return
        check_length(self._path, len(self._frames) + 1, pixels)
        frame = Image.fromarray(pixels)
        if self._frames:
            frame = frame.resize(self._frames[0].size).convert(self._frames[0].mode)
        self._frames.append(frame)
        self._stamps.append(self._stamp(time))

    def finish(self, complete: bool = True, overwrite: bool = False) -> Path:
        """Returns where the file is: under its own name if `complete`, and else NAME.partial.EXT."""
        suffix = self._path.suffix.lower()
        end = max(self._stamp(self._end), self._stamps[-1] + _TOO_SHORT + self._tick)
        delays = [later - earlier for earlier, later in pairwise([*self._stamps, end])]
        first, *rest = map(_paletted, self._frames) if suffix == ".gif" else self._frames
        options: dict[str, object] = {"format": "PNG", "loop": self._loops}
        if suffix == ".webp":
            options |= {"format": "WEBP", "lossless": True, "method": 1, "quality": 20}
        elif suffix == ".gif":
            options = {"format": "GIF", "disposal": 2, "transparency": _CLEAR, "optimize": False}
            options |= {} if self._loops == 1 else {"loop": max(0, self._loops - 1)}
        path = self._path if complete else partial_name(self._path)
        with whole_file(path, overwrite) as draft:
            first.save(draft, save_all=True, append_images=rest, duration=delays, **options)  # type: ignore[arg-type]
        return path

    def _stamp(self, time: Fraction) -> int:
        """Rounding the times keeps the delays from drifting."""
        return self._tick * round(1000 * time / self._tick)


def _paletted(frame: Image.Image) -> Image.Image:
    """A GIF has 255 colours, and pixels that are either opaque or clear."""
    indexed = frame.convert("RGB").quantize(_CLEAR, Image.Quantize.FASTOCTREE)
    palette, colours = np.zeros((256, 3), np.uint8), indexed.getpalette() or []
    palette.flat[: len(colours)] = colours
    # Pillow crops a frame to what differs from the colour of the clear index, so no other may have that.
    palette[(palette == _CLEAR_COLOUR).all(axis=1), 0] += 1
    palette[_CLEAR] = _CLEAR_COLOUR
    indexed.putpalette(palette.tobytes())
    if frame.mode == "RGBA":
        indexed.paste(_CLEAR, mask=frame.getchannel("A").point(lambda alpha: 255 * (alpha < 128)))
    return indexed
