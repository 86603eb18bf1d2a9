"""A folder's labels as a source, so that any sink can write them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from enhstream.media.folders import result_names
from enhstream.media.indexed import read_objects
from enhstream.stages.capture import read_still
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.stage import Source
from enhstream.track.prompt import Prompt

Label = tuple[Path, Path, Sequence[Prompt]]
"""A picture, its mask, and the prompts of the objects in that."""


class Labelled(Source):
    """Each labelled picture, with its objects."""

    gives = ("ids", "mask")

    _labels: Sequence[Label] = ()

    @classmethod
    def of(cls, labels: Sequence[Label]) -> Labelled:
        source = cls.model_validate({})
        source._labels = labels
        return source

    @property
    def many_streams(self) -> bool:
        return True

    def streams(self) -> int:
        return len(self._labels)

    def messages(self) -> Iterator[Stream | Frame | End]:
        names = result_names([picture for picture, _, _ in self._labels])
        for picture, mask, prompts in self._labels:
            if self.stopping.is_set():
                return
            for message in read_still(picture, names[picture], deep=False):
                yield _with_label(message, mask, prompts) if isinstance(message, Frame) else message


def _with_label(frame: Frame, mask: Path, prompts: Sequence[Prompt]) -> Frame:
    ids, prompts = read_objects(mask).astype(np.uint16), prompts or [Prompt(id=1)]
    ids[ids == 255] = prompts[0].id or 1  # a lone object
    objects = [{"id": one.id, "name": one.object, "kind": one.kind} for one in prompts]
    return frame.with_layers(ids=ids, mask=ids > 0).with_info(objects=objects)
