"""What editing a clip and editing a folder have in common."""

import logging
import secrets
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from enhstream.errors import StageError, UserError
from enhstream.media.writer import write_picture
from enhstream.stream.config import Config
from enhstream.stream.frame import Frame, Stream
from enhstream.track.objects import Layer, with_objects
from enhstream.track.prompt import SUBJECT, Prompt
from enhstream.ui.editor.edits import Edit, Edits, Options, Place
from enhstream.ui.editor.painter import Easel
from enhstream.ui.editor.project import Project
from enhstream.ui.editor.stages import Stages
from enhstream.ui.editor.things import FIRST, Things, named, with_another
from enhstream.vision.resample import fitted, resized
from enhstream.vision.view import WHOLE, View

log = logging.getLogger("enhstream")

_SAME_THING = 0.5
"""The IoU of two boxes from which a find is an object that is there already."""


class Job[P: Project]:
    """Places are numbered from 0. The server calls from one thread, and `work` runs in another."""

    kind: ClassVar[str]
    formats: ClassVar[tuple[str, ...]]

    def __init__(
        self, method: Config, source: Path, folder: Path, project: Callable[[Path, Path], P]
    ) -> None:
        self.problem: str | None = None
        self.closing = threading.Event()
        self.stages = Stages(method, source.absolute())
        self.project = project(source, folder)
        self.source, self.folder, self.edits = self.project.source, self.project.folder, self.project.edits
        self._opened = ExitStack()
        self._easel = Easel(self.stages.segment, Stream(still=self.kind == "album"))
        self._opened.callback(self.project.close)
        self._opened.callback(self._easel.close)
        self._thread = threading.Thread(target=self._work, name="editor", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self.closing.set()
        if self._thread.is_alive():
            self._thread.join()
        self._opened.close()

    def shown(self, index: int, view: str) -> tuple[Frame, dict[str, Any]]:
        """The picture, and whether it will stay as it is."""
        frame, is_final = self.segmented(index)
        if "scores" in frame:
            frame = self._easel.drawn(frame, self.stages.drawing(view, self.edits.options))
        return frame, {"final": is_final}

    def exported(self, index: int, view: str) -> Config:
        """The pipeline, without sinks, that Export runs."""
        prompts = self.in_force(self.place(index))
        if prompts is None:
            raise UserError("there is nothing to export: choose an object, or show a hidden one")
        return self.stages.drawing(view, self.edits.options, prompts)

    def in_force(self, place: Place, edits: Edits | None = None) -> list[Prompt] | None:
        """The prompts that the stages are given. With none they find their own subject; None is no object."""
        edits = edits or self.edits
        things = {one.id: one for one in edits.objects(place) if not one.hidden}
        prompts = [
            self._placed(one).changed(object=thing.name, kind=thing.kind)
            for one in edits.throughout(place)
            if (thing := things.get(one.id or 1))
        ]
        return prompts if prompts or edits.objects(place) == FIRST else None

    def choose(self, index: int, prompt: Prompt) -> None:
        """A click, a box or a stroke. In an empty list, it is of a new object."""
        place, (frame, is_final) = self.place(index), self.segmented(index, to_edit=True)
        prompt.check(*frame.image.shape[1::-1])
        listed, here = self.edits.objects(place), self.edits.at(place)
        things = listed or with_another(())
        thing = named(things, prompt.object) if listed else things[0]
        if thing.hidden:
            raise UserError(f"'{thing.name}' is hidden; show it first")
        prompts = [prompt := self._prompt(place, thing.id, **dict(prompt))]
        is_own = self._has_own_subject(place)
        if not prompt.is_fresh(is_chosen=True) and (is_own or thing.id not in here):
            is_followed = is_own or any(one.id == thing.id for one in self.edits.throughout(place))
            if is_followed and not is_final and thing.id not in _shares(frame):
                raise UserError("the mask has not reached this frame yet. Wait for it, or use Choose")
            if not ((shown := self._as_shown(index, frame, thing.id)) or prompt.names_a_thing):
                raise UserError(f"nothing of '{thing.name}' is here to be removed")
            prompts = [*shown, prompt] if shown else [prompt.changed(afresh=True)]
        # The latest paint lies on top.
        over = tuple(one.model_copy(update={"erase": True}) for one in prompt.strokes if not one.erase)
        under = [id for id, one in here.items() if over and one.strokes and id != thing.id]
        prompts += [self._prompt(place, id, strokes=over) for id in under]
        self.commit(index, Edit(place=place, prompts=tuple(prompts), objects=None if listed else things))

    def relist(self, index: int, things: Things) -> None:
        """Add, change or delete an object. The method's own subject then becomes one, as it is shown."""
        place, prompts = self.place(index), []
        if things == self.edits.objects(place):
            return
        frame, _ = self.segmented(index, to_edit=True)
        if self._has_own_subject(place) and things:
            prompts = self._as_shown(index, frame, FIRST[0].id)
        self.commit(index, Edit(place=place, prompts=tuple(prompts), objects=things))

    def admit(self, index: int, finds: Iterable[Prompt]) -> int:
        """Make an object of each find that is not one yet, and count them. They replace the own subject."""
        place, (frame, _) = self.place(index), self.segmented(index, to_edit=True)
        is_own = self._has_own_subject(place)
        things, prompts = () if is_own else self.edits.objects(place), []
        shares = [] if is_own else _shares(frame).values()
        boxes = [box for share in shares if (box := WHOLE.box(share > 0.5))]
        for find in finds:
            own = find.corners and View.at(find.corners, frame.image.shape)
            if not (own and any(own.overlap(box) > _SAME_THING for box in boxes)):
                things = with_another(things, find.kind)
                prompts.append(self._prompt(place, things[-1].id, **dict(find) | {"afresh": True}))
        if prompts:
            self.commit(index, Edit(place=place, prompts=tuple(prompts), objects=things))
        return len(prompts)

    def adjust(self, options: Options) -> None:
        self.stages.drawing("overlay", options)
        self.edits.keep(options)

    def _has_own_subject(self, place: Place) -> bool:
        """Whether the method's choice is shown. In release 0.2.0, clicks could mend that as it stood."""
        return (prompts := self.in_force(place)) is not None and not any(
            one.is_fresh(False) for one in prompts
        )

    def _as_shown(self, index: int, frame: Frame, id: int) -> list[Prompt]:
        """A prompt with an object's mask in this frame, unless it has none."""
        if (share := _shares(frame).get(id)) is None or share.max() <= 0.5:
            return []
        mask = Path("keys", f"{index:05d}-{secrets.token_hex(4)}.png")
        write_picture(self.folder / mask, (resized(share, frame.image.shape) > 0.5) * np.uint8(255))
        return [self._prompt(self.place(index), id, mask=mask)]

    def _prompt(self, place: Place, id: int, /, **values: Any) -> Prompt:
        """As an edit holds it. Its object's name and class are in the list."""
        own = {"id": id, "frame": place if isinstance(place, int) else 0, "object": SUBJECT, "kind": None}
        return Prompt.model_validate(values | own)

    def _placed(self, prompt: Prompt) -> Prompt:
        """Edits name their masks from the folder, so that it can be moved."""
        return prompt.changed(mask=self.folder / prompt.mask) if isinstance(prompt.mask, Path) else prompt

    def _work(self) -> None:
        try:
            self.work()
        except (UserError, StageError) as error:
            self.problem = str(error)
            log.error("%s", error)

    # What each kind writes

    def work(self) -> None:
        """Prepare what the user will want to see, until `closing`."""
        raise NotImplementedError

    def state(self) -> dict[str, Any]:
        raise NotImplementedError

    def place(self, index: int) -> Place:
        """Raises UserError unless there is one."""
        raise NotImplementedError

    def check(self, index: int) -> None:
        """Raise UserError unless the file is still what was shown there."""
        raise NotImplementedError

    def segmented(self, index: int, to_edit: bool = False) -> tuple[Frame, bool]:
        """The frame with its objects as far as they are known, and whether they will stay so.

        With `to_edit`, raises UserError unless it is what was shown, and can take a choice.
        """
        raise NotImplementedError

    def commit(self, index: int, edit: Edit) -> None:
        raise NotImplementedError

    def clear(self, index: int, name: str) -> None:
        raise NotImplementedError

    def step(self, by: Literal[-1, 1]) -> int | None:
        """Undo or redo. Returns where that shows."""
        raise NotImplementedError


def with_nothing(frame: Frame) -> Frame:
    return with_objects(frame, [Layer(0, SUBJECT, None, np.zeros(fitted(frame.image.shape, 200), np.uint8))])


def _shares(frame: Frame) -> dict[int, np.ndarray]:
    """By id, from 0 to 1. The method's own subject is the first object."""
    if "shares" not in frame:
        return {FIRST[0].id: frame["scores"]} if "scores" in frame else {}
    return {
        one["id"]: frame["shares"][..., n] / np.float32(255) for n, one in enumerate(frame.info["objects"])
    }
