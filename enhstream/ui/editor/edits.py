"""What the user has done, in order. It is saved at every step, and the choices follow from it."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from enhstream.errors import UserError
from enhstream.media.masks import read_mask
from enhstream.track.prompt import Prompt
from enhstream.ui.editor.identity import Stamp, stamp
from enhstream.ui.editor.stored import load, store

Place = int | str
"""A frame's number, or a picture's file name."""


class Edit(BaseModel):
    place: Place
    choice: Prompt | None = None
    """All that is chosen there, from this edit on."""
    left_out: bool = False


class _Saved(BaseModel):
    format: Literal[1] = 1
    source: str
    edits: list[Edit] = []
    done: int = 0
    """The edits after these have been undone."""


class Edits:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "edits.json"
        self._saved = load(self._path, _Saved) or _Saved(source="")

    @property
    def source(self) -> str:
        """The input's name, with a clip's size. It is all that release 0.2.0 stored of it."""
        return self._saved.source

    @property
    def places(self) -> set[Place]:
        """All that the history names, undone or not."""
        return {edit.place for edit in self._saved.edits}

    @property
    def latest(self) -> dict[Place, Edit]:
        return {edit.place: edit for edit in self._saved.edits[: self._saved.done]}

    @property
    def choices(self) -> dict[Place, Prompt]:
        """Those in force, but for the `lost`."""
        chosen = {place: edit.choice for place, edit in self.latest.items() if edit.choice}
        return {place: choice for place, choice in chosen.items() if self._is_whole(choice)}

    @property
    def lost(self) -> dict[Place, Prompt]:
        """The choices whose mask is missing or damaged. They count again when it is back."""
        chosen = {place: edit.choice for place, edit in self.latest.items() if edit.choice}
        return {place: choice for place, choice in chosen.items() if not self._is_whole(choice)}

    @property
    def can(self) -> dict[str, bool]:
        return {"undo": self._saved.done > 0, "redo": self._saved.done < len(self._saved.edits)}

    def depth(self, place: Place) -> int:
        """How many edits of this place have been made and not undone."""
        return sum(edit.place == place for edit in self._saved.edits[: self._saved.done])

    def after(self, place: Place, prompt: Prompt, to_mend: Callable[[], Prompt]) -> Edit:
        """What a click or a box amounts to. `to_mend` stands for the mask shown, where nothing is chosen."""
        if prompt.is_fresh(is_chosen=True):
            return Edit(place=place, choice=prompt.changed(frame=place if isinstance(place, int) else 0))
        return Edit(place=place, choice=(self.choices.get(place) or to_mend()).then(prompt))

    def add(self, edit: Edit) -> None:
        edits = [*self._saved.edits[: self._saved.done], edit]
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

    def _is_whole(self, choice: Prompt) -> bool:
        return not isinstance(choice.mask, Path) or _is_mask(
            path := self._path.parent / choice.mask, stamp(path)
        )

    def _save(self, **changes: object) -> None:
        saved = self._saved.model_copy(update=changes)
        store(self._path, saved)
        self._saved = saved


@lru_cache(4096)
def _is_mask(path: Path, as_of: Stamp) -> bool:
    try:
        return bool(as_of and read_mask(path).size)
    except UserError:
        return False
