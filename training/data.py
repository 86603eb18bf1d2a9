"""The labelled stills and videos, as RGBA arrays with the mask for alpha."""

import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import av
import cv2
import numpy as np

from enhstream.vision.resample import fitted, resized

DATA = Path(os.getenv("ENHSTREAM_SHARED", "../shared")) / "data"
RUN = Path("training/run")
HELD_OUT = 20  # every 20th picture is kept back, for checking progress and tuning the cut
VIDEO_SIZE = 512
REPORTED = {
    *("bmx-bumps", "boat", "breakdance-flare", "dog-agility", "flamingo", "mallard-water", "scooter-gray"),
    *("tennis", "HallAndMonitor", "IBMtest2"),
}
HELD_OUT_VIDEOS = {"dance-jump", "drift-turn", "mallard-fly", "swing"}


@dataclass
class Stills:
    folder: Path
    held_out: bool
    portraits: list[np.ndarray]
    bodies: list[np.ndarray]
    everyday: list[np.ndarray]  # scenes whose mask holds the people, if there are any
    hands: list[np.ndarray]
    rooms: list[np.ndarray]
    salient: list[np.ndarray]
    salient_people: list[np.ndarray]
    salient_things: list[np.ndarray]  # with nobody in view
    instances: list[np.ndarray]  # everyday scenes whose alpha numbers each thing from 1

    @cached_property
    def moving_camera(self) -> list[np.ndarray]:
        """T×H×W×4 videos."""
        return self._videos("davis")

    @cached_property
    def fixed_camera(self) -> list[np.ndarray]:
        return self._videos("fixed-camera")

    def _videos(self, name: str) -> list[np.ndarray]:
        paths = sorted(
            path for path in (self.folder / name / "videos").iterdir() if path.stem not in REPORTED
        )
        return [_video(path) for path in paths if (path.stem in HELD_OUT_VIDEOS) == self.held_out]


def load(data: Path, kinds_file: Path, held_out: bool = False) -> Stills:
    """The pictures to train on, or those that are kept back. `kinds_file` comes from `sort`."""

    def read(name: str, labels: str = "masks") -> dict[str, np.ndarray]:
        paths = enumerate(sorted((data / name / "images").iterdir()))
        return {
            path.stem: _rgba(path, labels) for index, path in paths if (index % HELD_OUT == 0) == held_out
        }

    def marked(name: str) -> dict[str, np.ndarray]:
        return {stem: picture for stem, picture in read(name).items() if (picture[..., 3] > 127).sum() > 30}

    kinds = json.loads(kinds_file.read_text())
    msra, duts = marked("msra10k-train"), marked("duts-train")
    return Stills(
        data,
        held_out,
        portraits=[*marked("portraits-train").values()],
        bodies=[*marked("bodies-train").values()],
        everyday=[*read("things-train").values()],
        hands=[*marked("hands").values()],
        rooms=[*read("rooms-train").values()],
        salient=[*msra.values(), *msra.values(), *duts.values()],  # twice, so that the sets are nearly even
        salient_people=[picture for stem, picture in (msra | duts).items() if kinds[stem] == "people"],
        salient_things=[picture for stem, picture in (msra | duts).items() if kinds[stem] == "nobody"],
        instances=[
            picture for picture in read("things-train", "instances").values() if picture[..., 3].any()
        ],
    )


def _rgba(path: Path, labels: str) -> np.ndarray:
    picture = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    mask = path.parent.with_name(labels) / f"{path.stem}.png"
    alpha = cv2.imread(str(mask), cv2.IMREAD_GRAYSCALE) if mask.exists() else np.zeros_like(picture[..., 0])
    return np.dstack([picture, alpha])


def _video(path: Path) -> np.ndarray:
    masks = sorted((path.parent.with_name("masks") / path.stem).iterdir())
    with av.open(path) as video:
        frames = (
            np.dstack([frame.to_ndarray(format="rgb24"), cv2.imread(str(mask), cv2.IMREAD_GRAYSCALE)])
            for frame, mask in zip(video.decode(video=0), masks, strict=True)
        )
        return np.stack([resized(frame, fitted(frame.shape, VIDEO_SIZE)) for frame in frames])
