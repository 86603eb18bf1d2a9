"""The base of stages that give prompts of their own, such as a detector."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterable
from typing import Any

from pydantic import Field

from enhstream.errors import Misuse
from enhstream.stream.frame import Frame
from enhstream.stream.stage import Stage
from enhstream.track.prompt import Prompt

_answers: OrderedDict[bytes, list[dict[str, Any]]] = OrderedDict()
"""The last few. A file is read ahead of its stream, and no frame is to be searched twice."""


class Finder(Stage):
    """Tells `segment` of things in key frames. A subclass writes `find`."""

    every: int = Field(10, ge=1, le=300, description="Frames from one key frame to the next.")

    _last: int | None = None

    def find(self, frame: Frame) -> Iterable[Prompt]:
        """Points or a box for each thing. One with no `object` is matched to those that are followed."""
        raise NotImplementedError

    def reset(self) -> None:
        self._last = None

    def process(self, frame: Frame) -> Frame | None:
        if self._last is not None and abs(frame.index - self._last) < self.every:
            # In a branch, a later result would take the place of one that `segment` has not yet seen.
            return None if self.place and self.place.config.is_aside(self.place.name) else frame
        self._last = frame.index
        question = hashlib.sha1(
            f"{self.fingerprint()} {frame.index}".encode() + frame.image.tobytes()
        ).digest()
        if (answer := _answers.get(question)) is None:
            answer = _answers[question] = [_written(prompt, frame) for prompt in self.find(frame)]
            if len(_answers) > 256:
                _answers.popitem(last=False)
        return frame.with_info(prompts=answer)


def _written(prompt: Prompt, frame: Frame) -> dict[str, Any]:
    if not isinstance(prompt, Prompt) or prompt.mask is not None or not (prompt.points or prompt.box):
        raise Misuse(f"found {prompt!r:.80}, but `find` gives each thing as a Prompt with points or a box")
    prompt.check(*frame.image.shape[1::-1])
    return prompt.written()
