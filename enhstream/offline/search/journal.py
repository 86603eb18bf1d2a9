"""`trials.jsonl`: a line for each finished trial, from which a search resumes."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from enhstream.errors import UserError

FORMAT = 1
_LINE_START = b'{"format":'


class Trial(BaseModel):
    format: int = FORMAT
    trial: int
    values: dict[str, Any]
    objective: float | None = None
    """On all the searched items; None if the trial failed."""
    iou: float | None = None
    flicker: float | None = None
    ms_per_frame: float | None = None
    by_fold: list[float] = []
    """The objective without the items that each fold holds out."""
    error: str | None = None
    study: dict[str, str] = {}
    """Fingerprints of all that must be the same for a search to resume."""


class Journal:
    def __init__(self, path: Path, study: dict[str, str]) -> None:
        self._path, self._study = path, study
        text = path.read_bytes() if path.exists() else b""
        *lines, unfinished = text.split(b"\n")
        if not _LINE_START.startswith(unfinished[: len(_LINE_START)].rstrip(b"\0")):
            lines.append(b"")  # not the start of one of our lines, so not ours to cut off
        self.trials = [self._parse(line, number) for number, line in enumerate(lines)]
        self._length, self._whole = len(text), len(text) - len(unfinished)

    def append(self, trial: Trial) -> None:
        line = json.dumps(trial.model_copy(update={"study": self._study}).model_dump()).encode() + b"\n"
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab") as file:
            if file.tell() != self._length:
                raise UserError(f"another search is writing to {self._path}; choose another --out")
            file.truncate(self._whole)
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        self._length = self._whole = self._whole + len(line)
        self.trials.append(trial)

    def _parse(self, line: bytes, number: int) -> Trial:
        try:
            record = json.loads(line)
            newer = record["format"] > FORMAT
            trial = None if newer else Trial.model_validate(record)
        except ValueError, ValidationError, KeyError, TypeError:
            newer, trial = False, None
        if newer:
            raise UserError(f"{self._path}: format {record['format']} needs a newer enhstream")
        if trial is None or trial.trial != number:
            raise UserError(
                f"{self._path}, line {number + 1}: this is not trial {number}; choose another --out"
            )
        if changed := [part for part in self._study if trial.study.get(part) != self._study[part]]:
            raise UserError(
                f"{self._path} is of another search, which differs in its {' and '.join(changed)}. "
                "Repeat its command to resume it, or choose another --out"
            )
        return trial


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def fingerprint_files(paths: Iterable[Path]) -> str:
    """Of their contents alone, so that a data set may be moved."""
    digests = []
    for path in paths:
        try:
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
        except OSError as error:
            raise UserError(f"{path}: {error.strerror}") from None
    return fingerprint(digests)
