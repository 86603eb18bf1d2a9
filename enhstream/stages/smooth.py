"""The `smooth` stage."""

import cv2
import numpy as np
from pydantic import Field

from enhstream.stages.owners import shared_ids
from enhstream.stages.resize import working_picture
from enhstream.stream.commands import Request
from enhstream.stream.frame import Frame
from enhstream.stream.stage import Stage
from enhstream.vision.resample import warped

_MEAN = np.full((1, 3), 1 / 3, np.float32)


class Smooth(Stage):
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
            changed = cv2.blur(
                cv2.transform(cv2.absdiff(picture, past_picture).astype(np.float32), _MEAN), (3, 3)
            )
            weight = self.memory * np.exp(-np.square(np.minimum(changed / self.change, 5)))
            flow = frame.layers.get("flow")
            scores = scores + weight * (warped(past_scores, flow) - scores)
            for id in shares.keys() & self._shares.keys():
                shares[id] += weight * (warped(self._shares[id], flow) - shares[id])
        self._past, self._shares = (scores, picture.copy()), shares
        frame = frame.with_layers(scores=scores)
        steadied = [cv2.convertScaleAbs(share) for share in shares.values()]
        return frame.with_layers(shares=np.dstack(steadied)) if steadied else frame
