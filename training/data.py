"""The labelled stills and videos, as RGBA arrays with the mask for alpha. Each is read when first used."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path

import av
import cv2
import numpy as np

from enhstream.vision.resample import fitted, resized

DATA = Path(os.getenv("ENHSTREAM_SHARED", "../shared")) / "data"
HELD_OUT = 20  # every 20th picture is kept back, for checking progress and making choices
HELD_OUT_VIDEOS = {"dance-jump", "drift-turn", "mallard-fly", "swing"}
REPORTED_VIDEOS = {
    *("bmx-bumps", "boat", "breakdance-flare", "dog-agility", "flamingo", "mallard-water", "scooter-gray"),
    *("tennis", "HallAndMonitor", "IBMtest2"),
}
VIDEO_SIZE = 640


class Shelf(Sequence[np.ndarray]):
    def __init__(self, paths: list[Path], read: Callable[[Path], np.ndarray]) -> None:
        self.paths, self._read = paths, cache(read)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> np.ndarray:
        return self._read(self.paths[index])


class Library:
    """What there is to train on, or else what is kept back."""

    def __init__(self, held_out: bool = False, samples: int = sys.maxsize) -> None:
        """A trial of few `samples` gets few pictures, so that few need reading and labelling."""
        self.held_out, self.samples = held_out, samples

    @cached_property
    def portraits(self) -> Shelf:
        return self._stills("portraits-train")

    @cached_property
    def bodies(self) -> Shelf:
        return self._stills("bodies-train")

    @cached_property
    def hands(self) -> Shelf:
        return self._stills("hands")

    @cached_property
    def rooms(self) -> Shelf:
        return self._stills("rooms-train")

    @cached_property
    def salient(self) -> Shelf:
        return self._stills("msra10k-train", "duts-train")

    @cached_property
    def evenly_salient(self) -> Shelf:
        """The same, with the smaller set twice."""
        return self._stills("msra10k-train", "msra10k-train", "duts-train")

    @cached_property
    def everyday(self) -> Shelf:
        """Scenes whose alpha holds the people, if there are any."""
        return self._stills("things-train")

    @cached_property
    def things(self) -> Shelf:
        """Everyday scenes, whose alpha numbers each thing from 1."""
        return self._stills("things-train", labels="instances")

    @cached_property
    def walkers(self) -> Shelf:
        """People in streets, numbered likewise."""
        return self._stills("walkers-train", labels="instances")

    @cached_property
    def mattes(self) -> Shelf:
        """Pictures with true alpha. There are so few that a third is kept back."""
        paths = sorted((DATA / "mattes" / "images").iterdir())
        paths = [path for index, path in enumerate(paths) if (index % 3 == 1) == self.held_out]
        return Shelf(paths, lambda path: _rgba(path, "alphas"))

    @cached_property
    def moving_camera(self) -> Shelf:
        """T×H×W×4 videos."""
        return self._videos("davis")

    @cached_property
    def fixed_camera(self) -> Shelf:
        """None of these is kept back."""
        return self._videos("fixed-camera")

    def _stills(self, *names: str, labels: str = "masks") -> Shelf:
        numbered = (one for name in names for one in enumerate(sorted((DATA / name / "images").iterdir())))
        paths = [path for index, path in numbered if (index % HELD_OUT == 0) == self.held_out]
        return Shelf(_some(paths, max(self.samples, 32)), lambda path: _rgba(path, labels))

    def _videos(self, name: str) -> Shelf:
        paths = sorted(
            path for path in (DATA / name / "videos").iterdir() if path.stem not in REPORTED_VIDEOS
        )
        paths = [path for path in paths if (path.stem in HELD_OUT_VIDEOS) == self.held_out]
        return Shelf(_some(paths, 1 + self.samples // 100), _video)


def _some(paths: list[Path], most: int) -> list[Path]:
    return paths[:: 1 + len(paths) // most]


@cache
def _rgba(path: Path, labels: str) -> np.ndarray:
    picture = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    mask = path.parent.with_name(labels) / f"{path.stem}.png"
    alpha = cv2.imread(str(mask), cv2.IMREAD_GRAYSCALE) if mask.exists() else np.zeros_like(picture[..., 0])
    return np.dstack([picture, alpha])


@cache
def _video(path: Path) -> np.ndarray:
    masks = sorted((path.parent.with_name("masks") / path.stem).iterdir())
    with av.open(path) as video:
        frames = (
            np.dstack([frame.to_ndarray(format="rgb24"), cv2.imread(str(mask), cv2.IMREAD_GRAYSCALE)])
            for frame, mask in zip(video.decode(video=0), masks, strict=True)
        )
        return np.stack([resized(frame, fitted(frame.shape, VIDEO_SIZE)) for frame in frames])
