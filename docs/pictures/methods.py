"""Draw the pictures of docs/methods.md: `python docs/pictures/methods.py`."""

from pathlib import Path

import cv2
import numpy as np
from matplotlib import colormaps

import enhstream
from enhstream.media.demo import demo_frame
from enhstream.offline.compare import panels, save_figure

HERE = Path(__file__).parent


def steps(image: np.ndarray) -> dict[str, np.ndarray]:
    """From the picture to the mask, by `ncut`."""
    frame = enhstream.segment(image, "ncut", render="overlay")
    scores = colormaps["RdBu_r"](frame["scores"], bytes=True)[..., :3]
    blocky = {"working picture": frame["small"], "eigenvector, as scores": scores}
    enlarged = {
        title: cv2.resize(picture, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        for title, picture in blocky.items()
    }
    return {"picture": image, **enlarged, "mask": frame.picture}


def textures() -> dict[str, np.ndarray]:
    """A patch that differs from its surroundings only in the direction of its stripes."""
    rows, columns = np.indices((72, 128))
    patch = np.hypot(rows - 36, columns - 64) < 25
    image = np.dstack([np.uint8(130 + 70 * np.sin(np.where(patch, rows, columns) * np.pi / 2))] * 3)
    cuts = {
        f"features: {name}": enhstream.segment(image, "ncut", size=128, features=name, render="mask").picture
        for name in ("color", "texture")
    }
    return {"picture": image, **{title: np.dstack([mask] * 3) for title, mask in cuts.items()}}


if __name__ == "__main__":
    hand, _ = demo_frame(0)
    save_figure(HERE / "methods.jpg", dict(panels(hand)))
    save_figure(HERE / "ncut.jpg", steps(hand))
    save_figure(HERE / "texture.png", textures(), columns=3)
