"""Turn a config's YAML into entries, splicing in the files that it uses."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from enhstream.errors import UserError, suggest
from enhstream.stream.document import check_format, line_of, plain, read_yaml
from enhstream.stream.entry import Entry, default_name, entry_of, free_name
from enhstream.stream.stage import Source, Stage

FORMAT = 1
MAX_STAGES = 256

_PACKAGE = Path(__file__).parents[1]
SHIPPED = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
"""Inside the package in a wheel, and beside it in a checkout."""


@cache
def shipped() -> dict[str, Path]:
    """The pipelines, methods and searches that come with enhstream, by name."""
    return {file.stem: file for file in SHIPPED.rglob("*.yaml")}


def locate(name: str | os.PathLike[str]) -> Path:
    """The file that a path, or the bare name of a shipped file, stands for."""
    path = Path(name).expanduser()
    if path.is_file():
        return path
    known = shipped()
    if path.stem in known and path == Path(path.stem):
        return known[path.stem]
    raise UserError(f"'{name}' is neither a file nor a shipped config. {suggest(path.stem, known)}")


def split_address(address: str) -> tuple[str, str]:
    """Split `STAGE.PARAMETER`."""
    name, _, parameter = address.rpartition(".")
    if not (name and parameter):
        raise UserError(f"'{address}' should be STAGE.PARAMETER, such as resize.size")
    return name, parameter


def parse_entries(document: Any, origin: str, using: tuple[Path, ...] = ()) -> list[Entry]:
    """`using` holds the files whose `use` has led here."""
    if not isinstance(document, Mapping):
        raise UserError(f"{origin}: a config starts with 'stages:', and lists the stages below it")
    try:
        check_format(document.get("format", FORMAT), FORMAT)
    except UserError as error:
        raise UserError(f"{_place(origin, document, 'format')}: {error}") from None
    _check_keys(document, origin, ("stages", "format"))
    items = document.get("stages")
    if not isinstance(items, list) or not items:
        raise UserError(f"{origin}: 'stages' must be a list, with one '- stage' to a line")
    entries: list[Entry] = []
    for index, item in enumerate(items):
        place = _place(origin, items, index)
        if isinstance(item, Mapping) and "use" in item and not _is_made(item["use"]):
            _check_keys(item, origin, ("use", "set", "after", "worker"))
            _splice(entries, _used(item, place, using), item.get("after"), item.get("worker"))
        else:
            _append(entries, _entry(item, place, origin, entries))
        if len(entries) > MAX_STAGES:
            raise UserError(f"{place}: more than the limit of {MAX_STAGES} stages")
    return entries


def _entry(item: Any, place: str, origin: str, above: list[Entry]) -> Entry:
    if isinstance(item, str) or _is_made(item):
        kind, written = item, None
    elif isinstance(item, Mapping) and "use" in item:  # an object cannot be a key
        kind, written = item["use"], {key: value for key, value in item.items() if key != "use"}
    elif isinstance(item, Mapping) and len(item) == 1:
        ((kind, written),) = item.items()
    else:
        raise UserError(
            f"{place}: write '- stage' or '- stage: {{key: value}}', or indent its parameters more"
        )
    written = {} if written is None else written
    if not isinstance(written, Mapping):
        raise UserError(f"{place}: write the parameters of '{kind}' as {{key: value, ...}}")
    values = {str(key): plain(value) for key, value in written.items()}
    name, after, worker = (_text(values.pop(key, None)) for key in ("name", "after", "worker"))
    if not isinstance(sides := values.pop("with", {}), Mapping):
        raise UserError(
            f"{place}: write side inputs as with: {{INPUT: STAGE}}, such as {{background: beach}}"
        )
    places = {str(key): _place(origin, written, key) for key in written if line_of(written, key)}
    bare = entry_of(kind) if _is_made(kind) else Entry(default_name(str(kind)), str(kind))
    return replace(
        bare.changed(values),
        name=name or free_name(bare.name, above),
        after=after,
        worker=worker,
        sides={str(side): str(sampled) for side, sampled in sides.items()},
        places={"": place, **dict.fromkeys(values, place), **places},
    )


def _is_made(item: object) -> bool:
    return isinstance(item, Stage) or (isinstance(item, type) and issubclass(item, Stage))


def _append(entries: list[Entry], entry: Entry) -> None:
    """Unless it is a source, or says otherwise, a stage reads from the one above it."""
    names = [above.name for above in entries]
    if entry.name in names:
        raise entry.error("two stages have this name", "name")
    for key, name in (("after", entry.after), *(("with", name) for name in entry.sides.values())):
        if name and name not in names:
            raise entry.error(f"no stage '{name}' comes before it. {suggest(name, names)}", key)
    if names and not entry.after and not issubclass(entry.cls, Source):
        entry = replace(entry, after=names[-1])
    entries.append(entry)


def _used(item: Mapping[str, Any], place: str, using: tuple[Path, ...]) -> list[Entry]:
    """The stages of the file that `item` names, as its `set` changes them."""
    try:
        if not (isinstance(item["use"], str) and isinstance(settings := item.get("set", {}), Mapping)):
            raise UserError("write 'use: NAME', and below it any 'set: {STAGE.PARAMETER: VALUE}'")
        path = locate(item["use"]).resolve()
        if path in using:
            raise UserError(f"'{item['use']}' uses itself")
        used = {entry.name: entry for entry in parse_entries(read_yaml(path), str(path), (*using, path))}
        for address, value in settings.items():
            name, key = split_address(str(address))
            if name not in used:
                raise UserError(f"'{item['use']}' has no stage '{name}'. {suggest(name, used)}")
            entry = used[name]
            used[name] = (
                replace(entry, worker=_text(value)) if key == "worker" else entry.changed({key: value}, place)
            )
    except UserError as error:
        raise UserError(f"{place}: {error}") from None
    return list(used.values())


def _splice(entries: list[Entry], used: list[Entry], after: Any, worker: Any) -> None:
    names: dict[str | None, str] = {}
    for entry in used:
        names[entry.name] = free_name(entry.name, entries)
        moved = replace(
            entry,
            name=names[entry.name],
            after=_text(after) if entry is used[0] else names.get(entry.after),
            worker=_text(worker) or entry.worker,
            sides={side: names[name] for side, name in entry.sides.items()},
        )
        _append(entries, moved)


def _check_keys(written: Mapping[str, Any], origin: str, known: tuple[str, ...]) -> None:
    for key in written.keys() - set(known):
        raise UserError(f"{_place(origin, written, key)}: unknown key '{key}'. {suggest(key, known)}")


def _text(value: Any) -> str | None:
    return None if value is None else str(value)


def _place(origin: str, container: Any, key: Any) -> str:
    line = line_of(container, key)
    return f"{origin}, line {line}" if line else origin
