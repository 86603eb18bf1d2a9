"""The `smooth` stage."""

import cv2
import numpy as np
from pydantic import Field

from enhstream.graph.jit import kernel
from enhstream.layers import read_only
from enhstream.stages.owners import shared_ids
from enhstream.stages.resize import working_picture
from enhstream.stages.warm_up import WarmedUp
from enhstream.stream.commands import Request
from enhstream.stream.frame import Frame
from enhstream.vision.resample import warped


class Smooth(WarmedUp):
    """Average `scores` and `shares` over time, only where the picture has not changed, so nothing trails."""

    needs = ("scores",)
    wants = ("small", "flow")
    gives = ("scores",)
    changes = ("shares",)
    only_gives = True

    memory: float = Field(0.7, ge=0, le=0.99, description="The past's share where nothing has changed.")
    change: float = Field(
        3,
        ge=0.5,
        le=50,
        description="The change of colour, in grey levels, at which the past stops counting.",
    )

    _past: tuple[np.ndarray, np.ndarray] | None = None
    _shares: dict[int, np.ndarray] = {}

    def reset(self) -> None:
        self._past = None

    def obey(self, request: Request) -> None:
        self.reset()  # what the user asks for shows at once

    def process(self, frame: Frame) -> Frame:
        scores = frame["scores"]
        picture = working_picture(frame, scores.shape)
        has_shares = (
            "shares" in frame and frame["shares"].shape[:2] == scores.shape and self.is_read("shares")
        )
        planes = np.moveaxis(frame["shares"], 2, 0).astype(np.float32, order="C") if has_shares else ()
        shares = dict(zip(shared_ids(frame) if has_shares else (), planes, strict=True))
        if self._past and "clicked" not in frame.info and self._past[0].shape == scores.shape:
            past_scores, past_picture = self._past
            flow = frame.layers.get("flow")
            changed = read_only(cv2.absdiff(picture, past_picture))

            def mixed(now: np.ndarray, before: np.ndarray) -> np.ndarray:
                planes = map(read_only, (now, warped(before, flow)))
                return _mixed(*planes, changed, float(self.memory), float(self.change))

            scores = mixed(scores, past_scores)
            shares |= {id: mixed(shares[id], self._shares[id]) for id in shares.keys() & self._shares.keys()}
        self._past, self._shares = (scores, picture.copy()), shares
        frame = frame.with_layers(scores=scores)
        steadied = [cv2.convertScaleAbs(share) for share in shares.values()]
        return frame.with_layers(shares=np.dstack(steadied)) if steadied else frame


@kernel(fastmath=True)
def _mixed(
    now: np.ndarray, before: np.ndarray, changed: np.ndarray, memory: float, change: float
) -> np.ndarray:
    """The past counts less as the mean of `changed` in the 3×3 pixels around one nears `change`."""
    result, (height, width) = now.copy(), now.shape
    for y in range(height):
        for x in range(width):
            gap = before[y, x] - now[y, x]
            if abs(gap) < 1e-3 * max(now[y, x], 1):
                continue
            total = 0
            for v in (max(y - 1, 0), y, min(y + 1, height - 1)):
                for u in (max(x - 1, 0), x, min(x + 1, width - 1)):
                    total += changed[v, u, 0] + changed[v, u, 1] + changed[v, u, 2]
            if total < 27 * 3 * change:
                result[y, x] += gap * memory * np.exp(-(np.float32(total / (27 * change)) ** 2))
    return result
