"""The data set that a folder's labels make. It holds only what the user has checked."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import numpy as np

from enhstream.errors import UserError
from enhstream.media.errors import writing
from enhstream.media.files import write_whole
from enhstream.media.folders import result_names
from enhstream.media.indexed import read_objects, write_objects
from enhstream.media.writer import write_picture
from enhstream.ui.editor.edits import Edit, Edits
from enhstream.ui.editor.identity import is_copy

type State = Literal["untouched", "accepted", "corrected", "left out"]


class Labels:
    """A label is `masks/NAME.png`, with the picture's copy in `images/`.

    One that an edit replaces or removes waits in `history/N/`, where N counts that picture's edits so far.
    So Undo brings back the very file, and never a mask that nobody has seen.
    """

    def __init__(
        self, folder: Path, edits: Edits, pictures: Sequence[Path], names: Mapping[str, str]
    ) -> None:
        """`names` are those that were given before, by the picture's file name."""
        self._folder, self._edits = folder, edits
        self.copies = {
            path.name for part in ("images", "history/images") for path in (folder / part).glob("*")
        }
        self.names = self._named({path.name for path in pictures} | set(map(str, edits.places)), names)
        masks = {path.stem for path in (folder / "masks").glob("*.png")}
        self._labelled = {picture for picture, name in self.names.items() if name in masks}

    def states(self) -> dict[str, State]:
        """Of the pictures that are not untouched."""
        states: dict[str, State] = dict.fromkeys(self._labelled, "accepted")
        for place, edit in self._edits.latest.items():
            if edit.left_out or (place in states and self._edits.is_edited(place)):
                states[str(place)] = "left out" if edit.left_out else "corrected"
        return states

    def mask_of(self, picture: str) -> Path | None:
        return self._files(picture)[0][0] if picture in self._labelled else None

    def holds(self, picture: str, mask: np.ndarray) -> bool:
        try:
            return np.array_equal(read_objects(self._files(picture)[0][0]), mask)
        except UserError:
            return False

    def knows(self, picture: Path) -> bool:
        """Whether a picture of this name has ever had a label."""
        return self._copy_name(picture.name) in self.copies

    def is_changed(self, picture: Path) -> bool:
        name = self._copy_name(picture.name)
        copies = (self._folder / part / name for part in ("images", "history/images"))
        return self.knows(picture) and any(copy.exists() and not is_copy(copy, picture) for copy in copies)

    def check(self, picture: Path) -> None:
        if self.is_changed(picture):
            raise UserError(
                f"{picture} is not the picture of that name that was labelled in {self._folder}. "
                "Put that back, rename this one, or choose another --out"
            )

    def add(self, edit: Edit, picture: Path, mask: np.ndarray | None) -> None:
        """Make an edit, after which this is the picture's label."""
        self._prepare(picture, mask, self._edits.depth(picture.name) + 1)
        with self.changing(picture.name):
            self._edits.add(edit)

    def supply(self, picture: Path, mask: np.ndarray) -> None:
        """The label of a correction that has none."""
        self._prepare(picture, mask, self._edits.depth(picture.name))
        self._bring_out(picture.name)

    @contextmanager
    def changing(self, picture: str) -> Iterator[None]:
        """Around a step in the picture's history."""
        try:
            for public, kept in reversed(self._files(picture)):
                _move(public, kept)
            yield
        finally:
            self._bring_out(picture)

    def recover(self) -> None:
        """Finish a step that a kill has cut short."""
        waiting = {path.name for path in (self._folder / "history/images").glob("*")}
        for picture in self.names:
            if self._copy_name(picture) in waiting:
                self._bring_out(picture)

    def _prepare(self, picture: Path, mask: np.ndarray | None, depth: int) -> None:
        path = self._folder / "history" / str(depth) / self._mask_name(picture.name)
        if mask is None:
            with writing(path):
                return path.unlink(missing_ok=True)
        (write_objects if 0 < mask.max() < 255 else write_picture)(path, mask, overwrite=True)
        public, kept = self._files(picture.name)[1]
        if not (public.exists() or kept.exists()):
            with writing(kept):
                write_whole(kept, picture.read_bytes())
                os.utime(kept, ns=(picture.stat().st_mtime_ns,) * 2)  # so that the two are quickly compared
            self.copies.add(kept.name)

    def _bring_out(self, picture: str) -> None:
        (mask, kept_mask), (copy, kept_copy) = self._files(picture)
        _move(kept_mask, mask)
        self._labelled.discard(picture)
        if mask.exists():
            _move(kept_copy, copy)
            self._labelled.add(picture)

    def _files(self, picture: str) -> list[tuple[Path, Path]]:
        """The mask and the copy, in the data set and in the history. A copy never stands alone."""
        mask, copy, history = self._mask_name(picture), self._copy_name(picture), self._folder / "history"
        return [
            (self._folder / "masks" / mask, history / str(self._edits.depth(picture)) / mask),
            (self._folder / "images" / copy, history / "images" / copy),
        ]

    def _mask_name(self, picture: str) -> str:
        return f"{self.names[picture]}.png"

    def _copy_name(self, picture: str) -> str:
        return self.names[picture] + Path(picture).suffix

    def _named(self, pictures: set[str], before: Mapping[str, str]) -> dict[str, str]:
        """A label keeps its name whatever pictures come and go, and no other takes it."""
        names = {one: name for one, name in before.items() if name + Path(one).suffix in self.copies}
        given = {name.casefold() for name in names.values()}
        used = {Path(copy).stem.casefold() for copy in self.copies}
        for path, name in result_names([*map(Path, sorted(pictures))]).items():
            if path.name not in names:
                while name.casefold() in given or (
                    name.casefold() in used and name + path.suffix not in self.copies
                ):
                    name += "_"
                names[path.name] = name
                given.add(name.casefold())
        return names


def _move(source: Path, target: Path) -> None:
    if source.exists():
        with writing(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
