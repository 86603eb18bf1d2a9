"""What `segment` knows after a frame. It is immutable, so to undo is to keep an earlier one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from enhstream.models.network import as_bytes
from enhstream.stream.frame import Frame
from enhstream.track.prompt import SUBJECT, Prompt
from enhstream.track.track import Track
from enhstream.vision.blobs import grown
from enhstream.vision.view import View

RESUME = "resume"
"""The request that gives `segment` a `state` of this very frame to go on from."""
RECALL = "recall"
"""The request that gives it `picks` to look in before it picks, and to add to."""


class Object(NamedTuple):
    name: str
    id: int
    track: Track
    share: np.ndarray
    """Of each working pixel in this frame, after the cut: float32, from 0 to 1."""
    kind: str | None = None
    is_hidden: bool = False
    """True for a thing that was clicked away. It is followed only so that it keeps its own pixels."""
    is_key: bool = False
    """Whether its share in this frame was given, and not tracked."""
    picture: tuple[View, np.ndarray] | None = None
    """The view in which the last frame was searched for it, and that view at half size."""
    is_found: bool = False
    """Whether a finder gave it."""
    misses: int = 0
    """How many of the finder's key frames in a row have not confirmed it."""


class Layer(NamedTuple):
    """An object as the stages below see it. The id of a subject that nobody chose is 0."""

    id: int
    name: str
    kind: str | None
    share: np.ndarray
    """Uint8."""


class State(NamedTuple):
    objects: tuple[Object, ...] = ()
    subject: np.ndarray | None = None
    """The scores of the method's own subject, while that counts."""
    prior: np.ndarray | None = None
    """What those were cut from."""
    is_chosen: bool = False
    """Whether objects have taken the place of the method's own subject."""
    past: Any = None
    """Whatever the method remembers."""
    frames: int = 0
    last_id: int = 0
    unpainted: Mapping[str, np.ndarray] = {}
    """In a frame with strokes, the shares without them. Strokes that are enlarged would have a halo."""

    @property
    def ids(self) -> dict[str, int]:
        return {one.name: one.id for one in self.objects if one.id and not one.is_hidden}

    def scores(self) -> np.ndarray:
        """While nothing is chosen: the method's subject, with what clicks have added and removed."""
        assert self.subject is not None
        scores = self.subject
        for one in sorted(self.objects, key=lambda one: not one.is_hidden):
            scores = scores * ~grown(one.share > 0.5, 2) if one.is_hidden else np.maximum(scores, one.share)
        return scores

    def layers(self) -> list[Layer]:
        if not self.is_chosen:
            return [] if self.subject is None else [Layer(0, SUBJECT, None, as_bytes(self.scores()))]
        return [
            Layer(one.id, one.name, one.kind, as_bytes(self.unpainted.get(one.name, one.share)))
            for one in self.objects
            if not one.is_hidden
        ]

    def reversed(self) -> State:
        """For going back in time from here."""
        turned = (
            one._replace(track=one.track._replace(velocity=-one.track.velocity)) for one in self.objects
        )
        return self._replace(objects=tuple(turned))


def with_objects(frame: Frame, layers: Iterable[Layer], prompts: Sequence[Prompt] = ()) -> Frame:
    """The frame with the layer `scores`; and if the objects are chosen, `shares` and `info["objects"]`."""
    layers = sorted(layers, key=lambda layer: layer.id)
    nothing = np.zeros((layers[0].share if layers else frame["small"]).shape[:2], np.float32)
    scores = np.minimum(sum((layer.share * np.float32(1 / 255) for layer in layers), nothing), 1)
    frame = frame.with_layers(scores=scores, prior=scores)
    if layers and not layers[-1].id:
        return with_clicks(frame, prompts)
    # A point off one of several objects may be on another.
    prompts = [one.changed(not_points=()) for one in prompts] if len(layers) > 1 else prompts
    frame = with_clicks(frame, prompts, {layer.name: layer.id for layer in layers})
    frame = frame.with_layers(shares=np.dstack([layer.share for layer in layers])) if layers else frame
    return frame.with_info(objects=[{"id": one.id, "name": one.name, "kind": one.kind} for one in layers])


def with_clicks(frame: Frame, prompts: Sequence[Prompt], ids: Mapping[str, int] | None = None) -> Frame:
    """So that the stages below can keep each clicked or painted pixel on the side that was asked for."""
    on = [point for prompt in prompts for point in prompt.points]
    off = [point for prompt in prompts for point in prompt.not_points]
    strokes = [
        ((ids or {}).get(prompt.object, 0), [stroke.model_dump() for stroke in prompt.strokes])
        for prompt in prompts
        if prompt.strokes
    ]
    return frame.with_info(clicked={"on": on, "off": off, "strokes": strokes}) if prompts else frame
