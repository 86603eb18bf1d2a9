"""Read and write the YAML that users type, within stated limits."""

import io
import json
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.scalarbool import ScalarBoolean

from enhstream.errors import UserError
from enhstream.stream.frame import jsonable

MAX_BYTES = 64 * 1024
MAX_DEPTH = 20
MAX_VALUES = 10_000
"""Counted with every alias written out."""
# Text from a web page has no-break spaces. Those that indent, or stand around a key or a number, are spaces.
_PASTED_SPACES = re.compile(
    r"^[ \xa0-]+|[{,][ \xa0]+(?=[\w.]+:)|(?<=\w):[ \xa0]+|,[ \xa0]+(?=[-\d[{])|[ \xa0]+(?=[#}\]]|\r?$)", re.M
)


def read_yaml(path: Path) -> Any:
    """Parse a file. Its mappings and lists remember their lines, for `line_of`."""
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    return parse_yaml(text, str(path))


def parse_yaml(text: str | bytes, origin: str) -> Any:
    """Parse `text`; errors name `origin`."""
    if len(text) > MAX_BYTES:
        raise UserError(f"{origin}: larger than the limit of {MAX_BYTES // 1024} KiB for a YAML file")
    try:
        if isinstance(text, bytes):
            text = text.decode("utf-16" if text.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig")
        text = _PASTED_SPACES.sub(lambda found: found[0].replace("\u00a0", " "), text)
        _check_limits(text, origin)
        return YAML().load(text)
    except UnicodeError as error:
        raise UserError(f"{origin}: not UTF-8 text ({error})") from None
    except MarkedYAMLError as error:
        problem = str(error.problem).partition(" with value")[0]
        if "'\\t'" in problem:
            problem = "YAML cannot be indented with tabs; use spaces"
        raise UserError(f"{origin}, line {error.problem_mark.line + 1}: {problem}") from None
    except YAMLError as error:
        raise UserError(f"{origin}: not UTF-8 text ({str(error).splitlines()[0]})") from None
    except (ValueError, TypeError) as error:
        if isinstance(error, UserError):
            raise
        raise UserError(f"{origin}: cannot be read as YAML: {error}") from None


def _check_limits(text: str | bytes, origin: str) -> None:
    """Walk the parser's events, so that nothing is built or expanded before it is known to be small."""
    values = 0
    sizes: dict[str, int] = {}
    opened: list[tuple[str, int]] = []
    for event in YAML().parse(text):
        if isinstance(event, events.CollectionStartEvent):
            opened.append((event.anchor, values))
            sizes[event.anchor] = MAX_VALUES  # until it closes, an alias of it would be endless
        elif isinstance(event, events.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        values += sizes.get(event.anchor, 1) if isinstance(event, events.AliasEvent) else 1
        if len(opened) > MAX_DEPTH:
            raise UserError(f"{origin}: nested deeper than the limit of {MAX_DEPTH} levels")
        if values > MAX_VALUES:
            raise UserError(f"{origin}: more than the limit of {MAX_VALUES} values, counting aliases in full")


def check_format(written: Any, known: int) -> None:
    """Refuse a file's `format` unless it is this one, however that is typed."""
    version = re.fullmatch(r"\s*([0-9]{1,9})(\.0*)?\s*", str(written))
    if version and int(version[1]) > known:
        raise UserError(f"format {written} needs a newer enhstream")
    if not version or int(version[1]) != known:
        raise UserError(
            f"format cannot be {plain(written)!r:.80}: it is the file's version. Write format: {known}"
        )


def line_of(container: Any, key: Any) -> int | None:
    """The line of a key or index in a mapping or list that `read_yaml` returned."""
    position = (getattr(getattr(container, "lc", None), "data", None) or {}).get(key)
    return position[0] + 1 if position else None


def plain(value: Any) -> Any:
    """`value` as built-in dicts, lists and scalars."""
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, bool | ScalarBoolean):
        return bool(value)
    if isinstance(value, Path):
        return str(value)
    return next((kind(value) for kind in (int, float, str) if isinstance(value, kind)), value)


def as_json(value: Any) -> bytes:
    """Standard JSON, in which NaN and infinity are null. NumPy's numbers and arrays may be among it."""
    loose = json.dumps(value, default=jsonable)
    return json.dumps(json.loads(loose, parse_constant=lambda _: None), separators=(",", ":")).encode()


def to_yaml(value: Any) -> str:
    """Write plain data as YAML, with the innermost mappings on one line each."""
    yaml = YAML(typ="safe", pure=True)
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    text = io.StringIO()
    yaml.dump(plain(value), text)
    return text.getvalue()
