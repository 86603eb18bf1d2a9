"""Read and write a project's JSON files. Python's own `json` takes names that are not UTF-8."""

import json
from pathlib import Path

from pydantic import BaseModel

from enhstream.errors import UserError
from enhstream.media.files import write_whole


def load[T: BaseModel](path: Path, model: type[T]) -> T | None:
    try:
        return model.model_validate(json.loads(path.read_bytes()))
    except FileNotFoundError, NotADirectoryError:
        return None
    except ValueError, OSError:
        raise UserError(f"{path} is damaged, or from a newer enhstream; choose another --out") from None


def store(path: Path, value: BaseModel) -> None:
    write_whole(path, json.dumps(value.model_dump(exclude_none=True), default=str).encode(), overwrite=True)
