"""Know a source by its content, without reading all of it."""

import filecmp
import hashlib
from pathlib import Path

from enhstream.errors import UserError
from enhstream.media.errors import cause
from enhstream.media.folders import list_pictures

# Projects store digests, so these never change.
_BLOCK, _SAMPLES = 2**16, 32
_TAIL = 2**24  # an MP4's header, which says how it is turned, may lie before an index of megabytes

type Stamp = tuple[int, ...]


def stamp(path: Path) -> Stamp:
    """What differs once a file has been written, replaced or removed."""
    try:
        facts = path.stat()
    except OSError:
        return ()
    return facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_ino


def is_copy(copy: Path, picture: Path) -> bool:
    """Files of one size and date are compared only at the start, where a photograph says how it is turned."""
    try:
        with copy.open("rb") as one, picture.open("rb") as other:
            return one.read(_BLOCK) == other.read(_BLOCK) and filecmp.cmp(copy, picture)
    except OSError as error:
        raise UserError(f"{error.filename}: {cause(error)}") from None


class Footage:
    """A video, or a folder of its frames, as it was when it was opened."""

    def __init__(self, source: Path) -> None:
        self._source = source
        self._sampled: list[Path] = []
        self.digest = self._digest()
        self._stamps = self._present_stamps()

    def check(self, thoroughly: bool = False) -> None:
        """Raise UserError if it is another now."""
        stamps = self._present_stamps()
        if (thoroughly or stamps != self._stamps) and self._digest() != self.digest:
            raise UserError(
                f"{self._source} has changed since it was opened. Put it back, or edit it with another --out"
            )
        self._stamps = stamps

    def _present_stamps(self) -> list[Stamp]:
        return [stamp(path) for path in (self._source, *self._sampled)]

    def _digest(self) -> str:
        is_folder = self._source.is_dir()
        files = list_pictures(self._source) if is_folder else [self._source]
        self._sampled = files[:: 1 + len(files) // _SAMPLES]
        try:
            digest = hashlib.sha256(",".join(str(path.stat().st_size) for path in files).encode())
            for path in self._sampled:
                digest.update(_sample(path, _BLOCK if is_folder else _TAIL))
        except OSError as error:
            raise UserError(f"{error.filename}: {cause(error)}") from None
        return digest.hexdigest()


def _sample(path: Path, tail: int) -> bytes:
    """Blocks at even steps from a file's start, and then all of its end."""
    end = max(0, path.stat().st_size - tail)
    blocks = []
    with path.open("rb") as file:
        for start in range(0, end, max(_BLOCK, end // _SAMPLES)):
            file.seek(start)
            blocks.append(file.read(_BLOCK))
        file.seek(end)
        return b"".join([*blocks, file.read()])
