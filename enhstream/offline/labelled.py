"""Read an item's frames, each with its true mask."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Literal

import cv2
import numpy as np

from enhstream.errors import StageError, UserError
from enhstream.media.masks import read_mask
from enhstream.offline.datasets import Item
from enhstream.stages.capture import Capture
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.packet import Packet
from enhstream.track.prompt import Prompt

Hint = Literal["first_mask", "box"] | None
"""What the pipeline is told of the first frame's true mask."""

Labelled = tuple[Stream, Packet, np.ndarray | None]


class DataError(UserError):
    """A fault of the data set, which no other parameters would mend."""


def read_labelled(item: Item, hint: Hint = None) -> Iterator[Labelled]:
    """Yield each frame, with its stream and any true mask. Raises DataError unless they all fit."""
    try:
        yield from _read(item, hint)
    except (UserError, StageError) as error:
        raise DataError(str(error)) from None


def reread(stream: Stream) -> Capture:
    return Capture.model_validate({"source": str(stream.path), "sequence": True})


def _read(item: Item, hint: Hint) -> Iterator[Labelled]:
    capture = Capture.model_validate({"source": str(item.source), "sequence": not item.still})
    capture.open()
    stream, count = Stream(), 0
    with closing(capture):
        for message in capture.messages():
            if isinstance(message, Stream):
                stream = replace(message, name=item.name, still=item.still)
            elif isinstance(message, Frame):
                truth = _truth(item, count, message)
                yield (
                    stream,
                    Packet(message).commanded(_hint(truth, None if count else hint).requests()),
                    truth,
                )
                count += 1
                if count == len(item.masks):
                    return  # nothing later is scored
    for mask in filter(None, item.masks[count:]):
        raise UserError(f"{mask} has no frame: {item.source.name} ends after {count}")


def _truth(item: Item, index: int, frame: Frame) -> np.ndarray | None:
    if not (path := item.masks[index]):
        return None
    truth = read_mask(path)
    if truth.shape != frame.image.shape[:2]:
        ours, theirs = (f"{shape[1]}×{shape[0]}" for shape in (truth.shape, frame.image.shape))
        raise UserError(f"{path} is {ours}, but {item.source.name} is {theirs}; they must match")
    return truth


def _hint(truth: np.ndarray | None, hint: Hint) -> Prompt:
    if hint == "box" and truth is not None and truth.any():
        x, y, width, height = cv2.boundingRect(truth.astype(np.uint8))
        return Prompt(box=(x, y, width, height))
    return Prompt(mask=truth if hint == "first_mask" else None)
