"""What objects ask of a config: a finder, an output for each, and outputs that keep their numbers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from enhstream.errors import UserError
from enhstream.stages.each import PLACEHOLDER
from enhstream.stages.find import Finder
from enhstream.stream.config import Config
from enhstream.stream.entry import Entry, entry_of, free_name
from enhstream.stream.stage import Sink

_EXACT = (".png", ".apng", ".tif", ".tiff", ".mkv")


def with_finder(config: Config, find: str | Sequence[str] | Finder) -> Config:
    """Find these classes, or with that stage, on a branch that `segment` samples: no live frame waits."""
    own = next((entry for entry in config if entry.kind == "find"), None)
    if own and not isinstance(find, Finder):
        return config.with_values(own.name, {"classes": find}, "--find")
    segment = next((entry for entry in config if "finder" in entry.cls.wants_sides), None)
    if not segment:
        raise UserError("--find needs a method that follows objects: guided, people or sam")
    if "finder" in segment.sides:
        raise UserError(f"--find: the config has a finder already, '{segment.sides['finder']}'")
    new = (
        entry_of(find)
        if isinstance(find, Finder)
        else Entry("find", "find").changed({"classes": find}, "--find")
    )
    new = replace(new, name=free_name("find", config), after=config.root(segment.name).name)
    entries, place = [*config], config.entries.index(segment)
    entries[place : place + 1] = new, replace(segment, sides={**segment.sides, "finder": new.name})
    return Config(tuple(entries))


def check_ids_survive(config: Config) -> None:
    """Refuse to store `ids` where loss or scaling would turn them into other numbers."""
    for sink in (entry for entry in config if entry.kind in ("file", "folder")):
        render, *rest = _drawing(config, sink) or [sink]
        if render.values.get("style") != "ids":
            continue
        stage = dict(sink.build())
        suffix = f".{stage['format']}" if sink.kind == "folder" else Path(stage["path"]).suffix.lower()
        if suffix not in _EXACT or stage.get("codec", "auto") not in ("auto", "ffv1"):
            raise UserError(
                f"{stage['path']}: {suffix} would change the objects' numbers. "
                "Write `ids` to a folder of PNGs, or to .mkv with its default codec"
            )
        if any(entry.values.get("canvas") for entry in rest):
            raise UserError("--canvas would blend the objects' numbers; leave it out for `ids`")


def with_output_for_each(config: Config) -> Config:
    """In place of each sink with `{object}` in its path, one that draws and writes each object by itself."""
    for sink in (entry for entry in config if issubclass(entry.cls, Sink)):
        if PLACEHOLDER not in str(sink.values.get("path")):
            continue
        if sink.kind not in ("file", "folder"):
            raise UserError(f"{sink.values['path']} holds all objects; leave {PLACEHOLDER} out of its name")
        if any(entry.values.get("invert") for entry in config.path_to(sink.name)):
            raise UserError(f"--invert leaves no objects; leave it out, or else {PLACEHOLDER}")
        drawing = _drawing(config, sink) or [Entry("render", "render", {"style": "cutout"}, sink.after)]
        if any(entry.sides for entry in drawing):
            raise UserError(f"an output with {PLACEHOLDER} cannot be drawn with a side input")
        stages = [{entry.kind: dict(entry.values)} for entry in (*drawing, sink)]
        entries = [
            replace(e, after=sink.after) if e.after == sink.name else e for e in config if e.name != sink.name
        ]
        config = Config(
            (*entries, Entry(sink.name, "each", {"stages": stages}, drawing[0].after, sink.worker))
        )
        for entry in reversed(drawing):
            if not (config.children(entry.name) or config.samplers(entry.name)):
                config = Config(tuple(other for other in config if other.name != entry.name))
    return config


def _drawing(config: Config, sink: Entry) -> list[Entry]:
    """The stages from the last `render` above a sink down to it."""
    path = [entry for entry in config.path_to(sink.name) if not issubclass(entry.cls, Sink)]
    renders = [place for place, entry in enumerate(path) if entry.kind == "render"]
    return path[renders[-1] :] if renders else []
