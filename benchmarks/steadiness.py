"""Label swaps and flicker on the glove videos, with and without `align` and `smooth`.

python -m benchmarks.steadiness
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

import enhstream
from benchmarks.pages import publish
from benchmarks.table import DATA
from enhstream import Stream
from enhstream.api.configs import load
from enhstream.media.masks import read_mask
from enhstream.offline.metrics import iou
from enhstream.stream.walker import Walker

IN_VIEW = 0.01
"""The share of the picture that the arm must cover."""
PAUSE = slice(50, 76)


def rows() -> Iterator[tuple]:
    for config in ("ncut", "thesis-video"):
        for left_out in (("align", "smooth"), ("smooth",), ()):
            swaps, inverted, ious, changes = 0, 0, [], []
            whole = load(config)
            with Walker(whole, (e for e in whole.trunk("mask") if e.kind not in left_out)) as walker:
                for video in sorted((DATA / "gloves/videos").iterdir()):
                    walker.walk(Stream())
                    masks = [walker.process(frame).frame.mask[::4, ::4] for frame in enhstream.read(video)]
                    files = sorted((DATA / "gloves/masks" / video.stem).iterdir())
                    pairs = [
                        (mask, read_mask(file)[::4, ::4]) for mask, file in zip(masks, files, strict=True)
                    ]
                    # A swap: most of each side of the cut goes over to the other.
                    swaps += sum(
                        min(was.mean(), now.mean()) > IN_VIEW and a[~b].mean() > 0.5 and b[~a].mean() > 0.5
                        for (a, was), (b, now) in pairwise(pairs)
                    )
                    inverted += sum(iou(~mask, true) > 0.5 for mask, true in pairs if true.any())
                    ious += [iou(mask, true) for mask, true in pairs if true.any()]
                    changes += [(a != b).sum() / true.sum() for (a, true), (b, _) in pairwise(pairs[PAUSE])]
            without = ", ".join(left_out) or "nothing"
            yield config, without, swaps, inverted, np.mean(ious), f"{np.mean(changes):.1%}"


if __name__ == "__main__":
    publish(
        "steadiness",
        ("Config", "Without", "Swaps", "Inverted", "IoU", "Change in the pause"),
        rows(),
        words=2,
    )
