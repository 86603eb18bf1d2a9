"""The labelled stills, as RGBA arrays with the mask for alpha."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

DATA = Path(os.getenv("ENHSTREAM_SHARED", "../shared")) / "data"
RUN = Path("training/run")
HELD_OUT = 20  # every 20th picture is kept back, for checking progress and tuning the cut


@dataclass
class Stills:
    portraits: list[np.ndarray]
    bodies: list[np.ndarray]
    everyday: list[np.ndarray]  # scenes whose mask holds the people, if there are any
    hands: list[np.ndarray]
    rooms: list[np.ndarray]
    salient: list[np.ndarray]
    salient_people: list[np.ndarray]
    salient_things: list[np.ndarray]  # with nobody in view


def load(data: Path, kinds_file: Path, held_out: bool = False) -> Stills:
    """The pictures to train on, or those that are kept back. `kinds_file` comes from `sort`."""

    def read(name: str) -> dict[str, np.ndarray]:
        paths = enumerate(sorted((data / name / "images").iterdir()))
        return {path.stem: _rgba(path) for index, path in paths if (index % HELD_OUT == 0) == held_out}

    def marked(name: str) -> dict[str, np.ndarray]:
        return {stem: picture for stem, picture in read(name).items() if (picture[..., 3] > 127).sum() > 30}

    kinds = json.loads(kinds_file.read_text())
    msra, duts = marked("msra10k-train"), marked("duts-train")
    return Stills(
        portraits=[*marked("portraits-train").values()],
        bodies=[*marked("bodies-train").values()],
        everyday=[*read("things-train").values()],
        hands=[*marked("hands").values()],
        rooms=[*read("rooms-train").values()],
        salient=[*msra.values(), *msra.values(), *duts.values()],  # twice, so that the sets are nearly even
        salient_people=[picture for stem, picture in (msra | duts).items() if kinds[stem] == "people"],
        salient_things=[picture for stem, picture in (msra | duts).items() if kinds[stem] == "nobody"],
    )


def _rgba(path: Path) -> np.ndarray:
    picture = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    mask = path.parent.with_name("masks") / f"{path.stem}.png"
    alpha = cv2.imread(str(mask), cv2.IMREAD_GRAYSCALE) if mask.exists() else np.zeros_like(picture[..., 0])
    return np.dstack([picture, alpha])
