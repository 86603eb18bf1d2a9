"""What the user has done, in order. It is saved at every step, and the choices follow from it."""

from collections.abc import Mapping
from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, model_validator

from enhstream.errors import UserError
from enhstream.media.masks import read_mask
from enhstream.track.prompt import Prompt
from enhstream.ui.editor.identity import Stamp, stamp
from enhstream.ui.editor.stored import load, store
from enhstream.ui.editor.things import FIRST, Things

Place = int | str
"""A frame's number, or a picture's file name."""
Choices = Mapping[int, Prompt]
"""Those of one place, by their object's id."""


class Edit(BaseModel):
    place: Place
    clears: tuple[int, ...] = ()
    """The objects whose choices there are forgotten first."""
    prompts: tuple[Prompt, ...] = ()
    """Each has its object's id, and adds to that object's choice there."""
    objects: Things | None = None
    """The new list of the video, or of that picture. An object that leaves it takes its choices along."""
    left_out: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, edit: Any) -> Any:
        """That had one object, and each edit held its whole `choice`."""
        if not (isinstance(edit, dict) and "choice" in edit):
            return edit
        choice = edit["choice"]
        return edit | {
            "clears": [1],
            "prompts": [choice | {"id": 1} if isinstance(choice, dict) else choice] if choice else [],
        }


class Options(BaseModel):
    """For the preview and the export. They are not part of the history."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    first: NonNegativeInt = 0
    last: NonNegativeInt | None = None
    choke: float | None = Field(default=None, ge=-100, le=100)
    feather: float | None = Field(default=None, ge=0, le=100)
    invert: bool | None = None


class _Saved(BaseModel):
    format: Literal[1, 2] = 2
    source: str
    edits: list[Edit] = []
    done: int = 0
    """The edits after these have been undone."""
    options: Options = Options()


class _Outcome(NamedTuple):
    choices: dict[Place, Choices]
    objects: dict[str | None, Things]


class Edits:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "edits.json"
        self._saved = load(self._path, _Saved) or _Saved(source="")
        self._outcome = _outcome(self._done)

    @property
    def source(self) -> str:
        """The input's name, with a clip's size. It is all that release 0.2.0 stored of it."""
        return self._saved.source

    @property
    def options(self) -> Options:
        return self._saved.options

    @property
    def places(self) -> set[Place]:
        """All that the history names, undone or not."""
        return {edit.place for edit in self._saved.edits}

    @property
    def latest(self) -> dict[Place, Edit]:
        return {edit.place: edit for edit in self._done}

    @property
    def choices(self) -> Mapping[Place, Choices]:
        """Of each place that has any, the `lost` too."""
        return self._outcome.choices

    @property
    def lost(self) -> list[tuple[Place, Prompt]]:
        """The choices whose mask is missing or damaged. They count again when it is back."""
        every = ((place, one) for place, choices in self.choices.items() for one in choices.values())
        return [(place, one) for place, one in every if not self._is_whole(one)]

    @property
    def can(self) -> dict[str, bool]:
        return {"undo": self._saved.done > 0, "redo": self._saved.done < len(self._saved.edits)}

    def objects(self, place: Place) -> Things:
        return self._outcome.objects.get(_scope(place), FIRST)

    def at(self, place: Place) -> Choices:
        """Those that are not `lost`."""
        return {id: one for id, one in self.choices.get(place, {}).items() if self._is_whole(one)}

    def throughout(self, place: Place) -> list[Prompt]:
        """Those of that picture, or of all the video's frames in order."""
        places = [place] if isinstance(place, str) else sorted(self.choices)
        return [one for place in places for one in self.at(place).values()]

    def is_edited(self, place: Place) -> bool:
        return place in self.choices or self.objects(place) != FIRST

    def depth(self, place: Place) -> int:
        """How many edits of this place have been made and not undone."""
        return sum(edit.place == place for edit in self._done)

    def add(self, edit: Edit) -> None:
        edits = [*self._done, edit]
        self._save(edits=edits, done=len(edits))

    def next_place(self, by: Literal[-1, 1]) -> Place | None:
        """What `step` would change, if anything."""
        at = self._saved.done - (by < 0)
        return self._saved.edits[at].place if 0 <= at < len(self._saved.edits) else None

    def step(self, by: Literal[-1, 1]) -> None:
        """Undo or redo."""
        self._save(done=self._saved.done + by)

    def name_source(self, source: str) -> None:
        self._save(source=source)

    def keep(self, options: Options) -> None:
        self._save(options=options)

    def trying(self, edit: Edit) -> Edits:
        """As they would stand after an edit. Only for reading."""
        other = copy(self)
        other._outcome = _outcome([*self._done, edit])
        return other

    @property
    def _done(self) -> list[Edit]:
        return self._saved.edits[: self._saved.done]

    def _is_whole(self, choice: Prompt) -> bool:
        return not isinstance(choice.mask, Path) or _is_mask(
            path := self._path.parent / choice.mask, stamp(path)
        )

    def _save(self, **changes: object) -> None:
        saved = self._saved.model_copy(update={"format": 2, **changes})
        store(self._path, saved)
        self._saved = saved
        self._outcome = _outcome(self._done)


def _scope(place: Place) -> str | None:
    """A video has one list of objects, and each picture its own."""
    return place if isinstance(place, str) else None


def _outcome(edits: list[Edit]) -> _Outcome:
    choices: dict[Place, dict[int, Prompt]] = {}
    objects: dict[str | None, Things] = {}
    for edit in edits:
        here = choices[edit.place] = {
            id: one for id, one in choices.get(edit.place, {}).items() if id not in edit.clears
        }
        for prompt in edit.prompts:
            id = prompt.id or 1
            here[id] = here[id].then(prompt) if id in here else prompt
        if edit.objects is not None:
            objects[scope := _scope(edit.place)], ids = edit.objects, {one.id for one in edit.objects}
            for place in [scope] if scope else choices:
                choices[place] = {id: one for id, one in choices[place].items() if id in ids}
    return _Outcome({place: here for place, here in choices.items() if here}, objects)


@lru_cache(4096)
def _is_mask(path: Path, as_of: Stamp) -> bool:
    try:
        return bool(as_of and read_mask(path).size)
    except UserError:
        return False
