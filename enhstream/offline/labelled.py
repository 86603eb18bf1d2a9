"""Read an item's frames, each with its true mask."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from enhstream.errors import StageError, UserError
from enhstream.media.indexed import read_objects
from enhstream.media.masks import read_alpha, read_mask
from enhstream.offline.datasets import Item
from enhstream.stages.capture import Capture
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.packet import Packet
from enhstream.track.prompt import HIGHEST_ID, MOST_OBJECTS, Prompt
from enhstream.vision.resample import fitted, resized

_ROUGH_SIZE = 128

Hint = Literal["first_mask", "box"] | None
"""What the pipeline is told of the first frame's true mask."""

Labelled = tuple[Stream, Packet, np.ndarray | None]
"""The true mask is bool, or else holds the objects' numbers."""


class DataError(UserError):
    """A fault of the data set, which no other parameters would mend."""


def read_labelled(item: Item, hint: Hint = None, numbered: bool = False) -> Iterator[Labelled]:
    """Yield each frame, with its stream and any true mask. Raises DataError unless they all fit.

    If `numbered`, masks that number several objects come so, and each object is given its own first one.
    """
    try:
        yield from _read(item, hint, numbered and has_objects(item))
    except (UserError, StageError) as error:
        raise DataError(str(error)) from None


def has_objects(item: Item) -> bool:
    """Whether its masks number two things or more."""
    numbers: set[int] = set()
    for path in filter(None, item.masks):
        with suppress(UserError):  # reading it as a plain mask will say what is wrong, if anything is
            truth = _numbers(path)
            numbers |= {*np.unique(truth[truth > 0]).tolist()}
            if 255 not in numbers and len(numbers) < 2:
                continue
        break
    return 1 < len(numbers) <= MOST_OBJECTS


def _numbers(path: Path) -> np.ndarray:
    numbers = read_objects(path)
    if numbers.max() == 255 and not np.any(numbers % 255):
        return numbers  # black and white
    mask = read_mask(path)
    # Beyond a mask there may be the outline of 255 that PASCAL VOC has, but not the rest of a soft edge.
    if not numbers[mask].all() or np.any(numbers[~mask] % 255) or numbers.max() > HIGHEST_ID:
        raise UserError(f"{path} does not number its objects, as the video's other masks do")
    return (numbers * mask).astype(np.uint16)


def reread(stream: Stream) -> Capture:
    return Capture.model_validate({"source": str(stream.path), "sequence": True})


def _read(item: Item, hint: Hint, numbered: bool) -> Iterator[Labelled]:
    capture = Capture.model_validate({"source": str(item.source), "sequence": not item.still})
    capture.open()
    stream, count, given = Stream(), 0, {0}
    with closing(capture):
        for message in capture.messages():
            if isinstance(message, Stream):
                stream = replace(message, name=item.name, still=item.still)
            elif isinstance(message, Frame):
                truth = _truth(item, count, message, numbered)
                if numbered and hint and truth is not None:
                    given |= (new := {*np.unique(truth).tolist()} - given)
                    prompts = [_hint(truth == id, hint).changed(object=str(id)) for id in sorted(new)]
                elif item.alpha and hint == "first_mask":
                    prompts = [Prompt(mask=roughened(true_alpha(item, message)))]
                else:
                    prompts = [_hint(truth, None if count else hint)]
                requests = [request for prompt in prompts for request in prompt.requests()]
                yield stream, Packet(message).commanded(requests), truth
                count += 1
                if count == len(item.masks):
                    return  # nothing later is scored
    for mask in filter(None, item.masks[count:]):
        raise UserError(f"{mask} has no frame: {item.source.name} ends after {count}")


def _truth(item: Item, index: int, frame: Frame, numbered: bool) -> np.ndarray | None:
    if not (path := item.masks[index]):
        return None
    return _of_its_size(_numbers(path) if numbered else read_mask(path), path, item, frame)


def true_alpha(item: Item, frame: Frame) -> np.ndarray:
    assert item.alpha
    return _of_its_size(read_alpha(item.alpha), item.alpha, item, frame)


def roughened(alpha: np.ndarray) -> np.ndarray:
    """The mask that a matte is to be made from: its true alpha, reduced, enlarged again and cut half way."""
    return resized(resized(alpha, fitted(alpha.shape, _ROUGH_SIZE)), alpha.shape) > 127


def _of_its_size(truth: np.ndarray, path: Path, item: Item, frame: Frame) -> np.ndarray:
    if truth.shape != frame.image.shape[:2]:
        ours, theirs = (f"{shape[1]}×{shape[0]}" for shape in (truth.shape, frame.image.shape))
        raise UserError(f"{path} is {ours}, but {item.source.name} is {theirs}; they must match")
    return truth


def _hint(truth: np.ndarray | None, hint: Hint) -> Prompt:
    if hint == "box" and truth is not None and truth.any():
        x, y, width, height = cv2.boundingRect(truth.astype(np.uint8))
        return Prompt(box=(x, y, width, height))
    return Prompt(mask=truth if hint == "first_mask" else None)
