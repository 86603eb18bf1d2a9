"""The folder that `--out` names. It serves one editor at a time, and one source."""

from contextlib import ExitStack
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel

from enhstream.errors import UserError
from enhstream.media.errors import writing
from enhstream.media.files import same_file
from enhstream.media.folders import list_pictures
from enhstream.ui.editor.edits import Edits
from enhstream.ui.editor.export import remove_unfinished
from enhstream.ui.editor.identity import Footage
from enhstream.ui.editor.labels import Labels
from enhstream.ui.editor.stored import load, store


class _Source(BaseModel):
    format: Literal[1] = 1
    path: str
    """Where it last was."""
    digest: str | None = None
    """A video's. Stills are known by their copies."""
    names: dict[str, str] = {}
    """Those of the stills' labels."""


class Project:
    """Holds the folder until `close`, or until the process dies. One with no work in it takes any source."""

    def __init__(self, source: Path, folder: Path) -> None:
        self.source, self.folder = source.absolute(), folder.absolute()
        self._lock = FileLock(self.folder / ".lock", blocking=False, thread_local=False)
        with writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except Timeout:
                raise UserError(
                    f"{folder} is open in another editor; use that one, stop it, or choose another --out"
                ) from None
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self.edits, self._known = Edits(self.folder), load(self.folder / "source.json", _Source)
            store(self.folder / "source.json", self._adopted())
            remove_unfinished(self.folder / "exports")
            on_failure.pop_all()

    def close(self) -> None:
        self._lock.release()

    def problem(self) -> str | None:
        """What has become of the files, if the user should know."""
        for place, choice in self.edits.lost:
            where = f"frame {place}" if isinstance(place, int) else place
            return (
                f"{choice.mask} is missing or damaged, so the correction of {where} is left out. "
                "Put it back, make that correction again, or clear it"
            )
        return None

    def _adopted(self) -> _Source:
        """Raises UserError if the work here was done on another source."""
        raise NotImplementedError

    def _foreign(self) -> UserError:
        was = Path(self._known.path) if self._known else None
        if was == self.source:
            otherwise = ", or they were made with --sequence the other way" * self.source.is_dir()
            return UserError(
                f"{was} has changed since the edits in {self.folder} were made{otherwise}; "
                "put it back, or choose another --out"
            )
        name = f"{was.name} in {was.parent}" if was else self.edits.source
        return UserError(
            f"{self.folder} holds the edits of {name}, not of {self.source}; choose another --out"
        )


class ClipProject(Project):
    footage: Footage

    def problem(self) -> str | None:
        try:
            self.footage.check()
        except UserError as error:
            return str(error)
        return super().problem()

    def _adopted(self) -> _Source:
        self.footage = Footage(self.source)
        files = self.source.iterdir() if self.source.is_dir() else [self.source]
        name = f"{self.source.name} ({sum(file.stat().st_size for file in files)} bytes)"
        is_same = self._known.digest == self.footage.digest if self._known else self.edits.source == name
        if not is_same and (self.edits.places or (self.edits.source and any(self.folder.glob("masks/*")))):
            raise self._foreign()
        self.edits.name_source(name)
        return _Source(path=str(self.source), digest=self.footage.digest)


class AlbumProject(Project):
    labels: Labels

    def __init__(self, source: Path, folder: Path) -> None:
        self.pictures = list_pictures(source.absolute()) if source.is_dir() else [source.absolute()]
        parts = ("", "images", "masks", "history/images")
        if any(same_file(folder / part, self.pictures[0].parent) for part in parts):
            raise UserError(f"{folder} holds the input pictures; choose another --out")
        if not (folder / "edits.json").exists() and any((folder / "masks").glob("*")):
            raise UserError(f"{folder / 'masks'} holds masks that were not made here; choose another --out")
        super().__init__(source, folder)

    def _adopted(self) -> _Source:
        """Pictures may come and go. A folder in another place must have one that was labelled."""
        known = self._known
        self.labels = labels = Labels(self.folder, self.edits, self.pictures, known.names if known else {})
        labelled = [path for path in self.pictures if labels.knows(path)]
        changed = [path for path in labelled if labels.is_changed(path)]
        is_in_place = (
            known.path == str(self.source) and not known.digest
            if known
            else self.edits.source == self.source.name
        )
        if (self.edits.places or labels.copies) and not (is_in_place or len(changed) < len(labelled)):
            raise self._foreign()
        for path in changed:
            labels.check(path)
        labels.recover()
        self.edits.name_source(self.source.name)
        return _Source(path=str(self.source), names=labels.names)
