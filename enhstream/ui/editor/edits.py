"""What the user has done, in order. It is saved at every step, and the choices follow from it."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from enhstream.errors import UserError
from enhstream.media.files import write_whole
from enhstream.stages.subject.choice import Choice, Select

Place = int | str
"""A frame's number, or a picture's file name."""


class Edit(BaseModel):
    place: Place
    choice: Choice | None
    """All that is chosen there, from this edit on."""


class _Saved(BaseModel):
    format: Literal[1] = 1
    source: str
    edits: list[Edit] = []
    done: int = 0
    """The edits after these have been undone."""


class Edits:
    def __init__(self, folder: Path, source: str) -> None:
        """`source` tells one input from another, so that no choice is applied to the wrong one."""
        self._path = folder / "edits.json"
        try:
            self._saved = _Saved.model_validate(json.loads(self._path.read_bytes()))
        except FileNotFoundError:
            self._saved = _Saved(source=source)
        except ValidationError, ValueError, OSError:
            raise UserError(
                f"{self._path} is damaged, or from a newer enhstream; choose another --out"
            ) from None
        if self._saved.source != source:
            raise UserError(
                f"{folder} holds the edits of {self._saved.source}, not of {source}; choose another --out"
            )

    @property
    def choices(self) -> dict[Place, Choice]:
        latest = {edit.place: edit.choice for edit in self._saved.edits[: self._saved.done]}
        return {place: choice for place, choice in latest.items() if choice}

    @property
    def can(self) -> dict[str, bool]:
        return {"undo": self._saved.done > 0, "redo": self._saved.done < len(self._saved.edits)}

    def choose(self, place: Place, select: Select, to_mend: Callable[[], Choice]) -> None:
        """`to_mend` gives the choice that stands for the mask as it is shown, where nothing is chosen yet."""
        frame = place if isinstance(place, int) else 0
        if select.is_fresh:
            return self._add(place, Choice.of(select._replace(frame=frame)))
        before = self.choices.get(place) or to_mend()
        marks = Select(before.points, before.not_points).then(select)
        self._add(place, before.model_copy(update={"points": marks.points, "not_points": marks.not_points}))

    def clear(self, place: Place) -> None:
        if place in self.choices:
            self._add(place, None)

    def step(self, by: Literal[-1, 1]) -> Place | None:
        """Undo or redo. Returns where that has changed something."""
        done = self._saved.done + by
        if not 0 <= done <= len(self._saved.edits):
            return None
        self._save(self._saved.edits, done)
        return self._saved.edits[done - (by > 0)].place

    def save(self) -> None:
        self._save(self._saved.edits, self._saved.done)

    def _add(self, place: Place, choice: Choice | None) -> None:
        edits = [*self._saved.edits[: self._saved.done], Edit(place=place, choice=choice)]
        self._save(edits, len(edits))

    def _save(self, edits: list[Edit], done: int) -> None:
        saved = self._saved.model_copy(update={"edits": edits, "done": done})
        write_whole(self._path, json.dumps(saved.model_dump(), default=str).encode(), overwrite=True)
        self._saved = saved
