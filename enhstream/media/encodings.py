"""Choose how pictures are stored in each kind of file."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from enhstream.errors import UserError
from enhstream.media.depth import Depth
from enhstream.media.picture import Size

Codec = Literal["auto", "h264", "vp9", "prores", "ffv1"]
Preset = Literal["ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow"]

GREY, RGB, RGBA = 1, 3, 4

MUXERS = {".mp4": "mp4", ".m4v": "mp4", ".mkv": "matroska", ".mov": "mov", ".webm": "webm"}
ANIMATIONS = (".gif", ".png", ".apng", ".webp")
PICTURES = dict.fromkeys((*ANIMATIONS, ".tif", ".tiff"), RGBA) | dict.fromkeys((".jpg", ".jpeg", ".bmp"), RGB)
"""The most channels that each kind of picture file takes."""
DEEP_PICTURES = (".png", ".tif", ".tiff")

_CODECS: dict[str, tuple[Codec, ...]] = {
    "mp4": ("h264",),
    "matroska": ("h264", "ffv1", "vp9"),
    "mov": ("h264", "prores"),
    "webm": ("vp9",),
}


@dataclass(frozen=True)
class Encoder:
    name: str
    pixel_format: str
    channels: int
    options: dict[str, str] = field(default_factory=dict)
    threads: int = 16
    """The most that are worth having."""


@dataclass(frozen=True)
class Encoding:
    """A user's choices for a video."""

    codec: Codec = "auto"
    preset: Preset = "veryfast"
    crf: int = 23

    def check(self, path: Path, transparent: bool) -> None:
        """Refuse a kind of file that is unknown, or that cannot hold what is asked of it."""
        suffix = path.suffix.lower()
        if suffix in MUXERS:
            self._codec(path, RGBA if transparent else RGB)
        elif suffix not in PICTURES:
            known = ", ".join([*MUXERS, *PICTURES])
            raise UserError(f"{path}: unknown kind of output. End it in {known}, or in / for a folder")
        elif transparent and PICTURES[suffix] != RGBA:
            raise UserError(f"{path}: {suffix} has no transparency for a cutout; use .png, or another style")

    def is_deep(self, path: Path, channels: int) -> bool:
        """Whether a video of such pictures can have more than eight bits."""
        return channels != GREY and self._codec(path, channels) in ("prores", "ffv1")

    def encoder(
        self, path: Path, channels: int, size: Size, live: bool, depth: Depth | None = None
    ) -> Encoder:
        """The encoder for pictures like these. Grey ones are masks, and are stored without loss."""
        codec = self._codec(path, channels)
        colour = max(channels, RGB)
        if codec == "ffv1":
            layout = {GREY: "gray", RGB: "bgr0", RGBA: "bgra"}[channels]
            if depth:
                alpha, bits = "a" * (channels == RGBA), 10 if depth.bits <= 10 else 16
                layout = f"yuv{alpha}444p{bits}le" if depth.black else f"gbr{alpha}p16le"
            return Encoder("ffv1", layout, channels, {"level": "3"})
        if codec == "prores":
            # A fixed quantiser is six times faster than the search for one. FFmpeg counts it in 118ths.
            quantiser = {"flags": "+qscale", "global_quality": str(118 * (1 if depth else 4))}
            options = {"profile": "4444", "alpha_bits": "8", **quantiser}
            return Encoder(
                "prores_ks", "yuva444p10le" if channels == RGBA else "yuv444p10le", colour, options
            )
        if codec == "vp9":
            options = {"deadline": "realtime", "cpu-used": "8", "row-mt": "1", "lag-in-frames": "0"}
            options |= {"lossless": "1"} if channels == GREY else {"crf": str(self.crf + 7), "b": "0"}
            return Encoder("libvpx-vp9", "yuva420p" if channels == RGBA else "yuv420p", colour, options)
        # With B-frames, an MP4 of uneven frame times states a wrong duration.
        options = {"preset": self.preset, "bf": "0"} | ({"tune": "zerolatency"} if live else {})
        options |= {"qp": "0"} if channels == GREY else {"crf": str(self.crf)}
        odd = size[0] % 2 or size[1] % 2  # which H.264 cannot do in 4:2:0
        encoder = Encoder("libx264", "yuv444p" if odd else "yuv420p", RGB, options)
        # One thread keeps up with the stages here, and more would only take the cores from them.
        light = size[0] * size[1] <= 1280 * 720 and self.preset in ("ultrafast", "superfast", "veryfast")
        return replace(encoder, threads=1) if light else encoder

    def _codec(self, path: Path, channels: int) -> Codec:
        codecs = _CODECS[MUXERS[path.suffix.lower()]]
        if self.codec != "auto":
            if self.codec not in codecs:
                raise UserError(f"{path}: {path.suffix} takes {' or '.join(codecs)}, not {self.codec}")
            return self.codec if channels != RGBA or self.codec != "h264" else _no_transparency(path)
        if channels == GREY and "ffv1" in codecs:
            return "ffv1"
        able = [codec for codec in codecs if channels != RGBA or codec != "h264"]
        return able[0] if able else _no_transparency(path)


def _no_transparency(path: Path) -> Codec:
    raise UserError(f"{path}: H.264 has no transparency for a cutout; use .webm or .mov, or another style")
