"""Replace a config's sinks with those that a list of outputs stands for."""

import os
import sys
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from enhstream.api.privacy import is_public
from enhstream.errors import UserError, host_only
from enhstream.stream.config import Config
from enhstream.stream.entry import Entry, free_name
from enhstream.stream.parameters import is_url
from enhstream.stream.stage import Sink

_TRANSPARENT = (".png", ".apng", ".webp", ".gif", ".tif", ".tiff", ".webm", ".mov")
_LABELS = ("coco", "mot", "yolo")
_ENDINGS = {".jsonl": "jsonl", ".coco.json": "coco", ".mot.txt": "mot", ".m3u8": "hls"}
_PUBLISHED = ("rtsp", "rtsps", "rtmp", "rtmps", "srt")


def with_outputs(
    config: Config, outputs: list[str], styles: list[str], cutouts: bool = False, format: str | None = None
) -> Config:
    """`styles` has one for each output, or none. With `cutouts`, that is the default style of every file."""
    last = config.last
    old_sinks = {entry.kind: entry.values for entry in config}
    config = config.without_sinks()
    render = config[last.name] if last.kind == "render" else None
    undrawn = str(render.after) if render else last.name
    styled: dict[tuple[Any, bool], str] = {}
    for output, named in zip_longest(outputs, styles):
        if (
            output != "web"
            and sum(os.path.abspath(output) == os.path.abspath(other) for other in outputs) > 1
        ):
            raise UserError(f"--output {host_only(output) if is_url(output) else output} is given twice")
        kind, values = _sink_for(output)
        kind, after = "yolo" if kind == "folder" and format == "yolo" else kind, last.name
        is_paced = output == "camera" or (kind == "publish" and "live" not in config.source.values)
        if is_paced and "live" in config.source.cls.model_fields:
            config = config.with_values(config.source.name, {"live": True})
        if kind == "jsonl":
            config, after = _measured(config, undrawn)
        elif kind in _LABELS:
            config, after = _with_ids_received(config), undrawn
        elif render and (named or not is_public(Entry(kind, kind, values))):
            # One branch for each style; and the page has its own, so that its buttons change nothing else.
            style = named or render.values.get("style", _style_for(output, kind, cutouts))
            branch = style, kind == "web"
            if branch not in styled:
                if styled:
                    config = config.with_stage("render", render.values, undrawn, sides=render.sides)
                styled[branch] = config.entries[-1].name if styled else render.name
                config = config.with_values(styled[branch], {"style": style})
            after = styled[branch]
        kept = (
            old_sinks.get(kind, {}) if kind in ("web", "send", "camera", "publish") else {}
        )  # such as a port
        config = config.with_stage(kind, {**kept, **values}, after)
    # A picture that nobody takes need not be drawn, unless its side input needs a reader.
    for entry in config:
        in_use = config.children(entry.name) or config.samplers(entry.name) or entry.sides
        if entry.kind == "render" and not in_use:
            config = Config(tuple(other for other in config if other.name != entry.name))
    return config


def with_crop(config: Config, values: dict[str, Any]) -> Config:
    """A `crop` before each file and folder. In a file that cannot be transparent, a cutout is on white."""
    groups: dict[tuple[str, Any], list[Entry]] = {}
    for sink in (entry for entry in config if entry.kind in ("file", "folder")):
        above = str(sink.after)
        needs_colour = config[above].build().draws_transparency and not _takes_transparency(sink)
        groups.setdefault((above, values.get("colour") or ("white" if needs_colour else None)), []).append(
            sink
        )
    if not groups:
        raise UserError("--crop and --canvas need a file or a folder as the output")
    for (above, colour), sinks in groups.items():
        crop = Entry(free_name("crop", config), "crop", after=above)
        crop = crop.changed(values | ({"colour": colour} if colour else {}), "--crop or --canvas")
        entries = [replace(entry, after=crop.name) if entry in sinks else entry for entry in config]
        entries.insert(entries.index(config[above]) + 1, crop)
        config = Config(tuple(entries))
    return config


def _takes_transparency(entry: Entry) -> bool:
    sink = entry.build()
    assert isinstance(sink, Sink)
    try:
        sink.check_input(many_streams=False, transparent=True)
    except UserError:
        return False
    return True


def _style_for(output: str, kind: str, cutouts: bool) -> str:
    is_cutout = kind == "folder" or (kind == "file" and (cutouts or output.lower().endswith(_TRANSPARENT)))
    return "cutout" if is_cutout else "overlay"


def _measured(config: Config, name: str) -> tuple[Config, str]:
    """The stage whose frames have the measurements, and what plugins above `name` have put in `info`."""
    path = config.path_to(name)
    measures = [entry for entry in config.below(config.source.name) if entry.kind == "measure"]
    if measures:
        return config, name if measures[0] in path else measures[0].name
    if config.source.kind == "receive" or not any("mask" in entry.build().gives for entry in path):
        return config, name
    config = config.with_stage("measure", {}, name)
    return config, config.entries[-1].name


def _with_ids_received(config: Config) -> Config:
    source = config.source
    if source.kind != "receive" or any("ids" in entry.build().gives for entry in config):
        return config
    return config.with_values(source.name, {"layers": [*source.values.get("layers", ()), "ids"]})


def _sink_for(output: str) -> tuple[str, dict[str, Any]]:
    if output in ("web", "-"):
        return "web" if output == "web" else "stdout", {}
    if output == "camera":
        return ("camera", {}) if sys.platform == "linux" else ("web", {"for_call": True})
    if output.startswith(("tcp://", "ipc://")):
        return "send", {"address": output}
    if is_url(output):
        scheme = output.partition("://")[0]  # the rest may be a secret
        if scheme.strip().lower() in _PUBLISHED:
            return "publish", {"url": output.strip()}
        raise UserError(f"--output cannot be a {scheme}:// address, only {', '.join(_PUBLISHED)}, tcp or ipc")
    if output.endswith(("/", os.sep)) or os.path.isdir(output):
        return "folder", {"path": output}
    kind = next((kind for ending, kind in _ENDINGS.items() if output.lower().endswith(ending)), "file")
    if kind == "file" and output.lower().endswith((".json", ".txt")):
        raise UserError(f"--output {output}: for labels, end the name in .coco.json, .mot.txt or .jsonl")
    return kind, {"path": output}
