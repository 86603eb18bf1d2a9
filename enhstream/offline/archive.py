"""The stills and videos of a folder job, and where their results go."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from enhstream.errors import UserError
from enhstream.media.encodings import MUXERS
from enhstream.media.errors import cause
from enhstream.media.files import LONGEST_NAME, same_file, shortened
from enhstream.media.folders import list_pictures, result_names
from enhstream.stages.folder import Folder
from enhstream.stream.config import Config
from enhstream.stream.entry import Entry

VIDEO_FORMATS = ("mp4", "mov", "mkv", "webm")
_VIDEO = re.compile(
    r"[^.].*\.(3g[2p]|asf|avi|dv|flv|h26[45]|hevc|m2ts|m4v|mjpe?g|mkv|mov|mp4|mpe?g|mts|mxf|ogv|ts|vob|webm|wmv|y4m)",
    re.I | re.S,
)


class Archive(NamedTuple):
    """What is asked of a folder job beyond its config."""

    inputs: Sequence[str] = ()
    """Files and folders, in place of the source's one."""
    recursive: bool = False
    video_format: str | None = None


class Item(NamedTuple):
    path: Path
    folder: Path
    """Where its results go, inside each output folder."""
    name: str
    is_video: bool


def find_items(config: Config, archive: Archive, skipped: Counter[str]) -> list[Item]:
    """A folder's stills and then its videos, before those of its subfolders. The rest is counted."""
    source = dict(config.source.build())
    given = [Path(os.path.abspath(os.path.expanduser(one))) for one in archive.inputs or [source["source"]]]
    root = (
        given[0]
        if given[1:] == [] and given[0].is_dir()
        else Path(os.path.commonpath([p.parent for p in given]))
    )
    outputs = [sink.path.expanduser() for sink in config.build().values() if isinstance(sink, Folder)]
    chosen: dict[Path, set[str]] = {}
    for path, typed in zip(given, archive.inputs or [source["source"]], strict=True):
        if not path.exists():
            raise UserError(f"{typed}: no such file or folder")
        for file in _files(path, archive.recursive, outputs, skipped) if path.is_dir() else [path]:
            chosen.setdefault(file.parent, set()).add(file.name)
    if source["only"] is not None:
        for name in set(source["only"]) - chosen.get(root, set()):
            raise UserError(f"{source['source']}: no picture '{name}' in this folder")
        chosen = {root: set(source["only"])}
    items = []
    for folder, names in chosen.items():
        videos = sorted(
            path for path in folder.iterdir() if _VIDEO.fullmatch(path.name) and not path.is_dir()
        )
        for paths, is_video in ((list_pictures(folder), False), (videos, True)):
            # Named among all their neighbours, so that a result's name does not depend on what is chosen.
            named = result_names(paths).items()
            items += [
                Item(p, folder.relative_to(root), name, is_video) for p, name in named if p.name in names
            ]
    skipped += Counter({"neither picture nor video": sum(map(len, chosen.values())) - len(items)})
    return items


def _files(folder: Path, recursive: bool, outputs: Collection[Path], skipped: Counter[str]) -> Iterator[Path]:
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise UserError(f"{folder}: {cause(error)}") from None
    yield from (path for path in paths if not path.is_dir())
    for path in filter(Path.is_dir, paths):
        if any(same_file(path, output) for output in outputs):
            continue
        if not recursive:
            skipped["subfolder; add --recursive"] += 1
        elif path.is_symlink():  # it could lead in a circle
            skipped["link to a folder"] += 1
        else:
            yield from _files(path, recursive, outputs, skipped)


def for_stills(config: Config, folder: Path) -> Config:
    """`config`, writing into this subfolder of its outputs."""
    for entry, sink in _sinks(config):
        config = config.with_values(entry.name, {"path": sink.path / folder})
    return config


def for_video(config: Config, item: Item, video_format: str | None) -> Config:
    """`config` for one video, with a file in place of each folder that names no format for pictures."""
    config = config.with_values(config.source.name, {"source": str(item.path), "only": None})
    for entry, sink in _sinks(config):
        if "format" in entry.values and not video_format:
            config = config.with_values(entry.name, {"path": sink.path / item.folder / item.name})
            continue
        drawers = (stage for e in config.path_to(entry.name) if "picture" in (stage := e.build()).gives)
        is_cutout = [False, *(stage.draws_transparency for stage in drawers)][-1]
        ending = f".{video_format}" if video_format else _ending(item.path, is_cutout)
        path = sink.path / item.folder / f"{shortened(item.name, LONGEST_NAME - len(ending))}{ending}"
        config = config.with_entry(
            replace(
                entry,
                kind="file",
                values={"path": path, "overwrite": sink.overwrite and not sink.skip_existing},
            )
        )
    return config


def _ending(video: Path, is_cutout: bool) -> str:
    """The video's own, if that can be written and can hold the picture."""
    own = MUXERS.get(video.suffix.lower())
    return video.suffix if own and not (is_cutout and own == "mp4") else ".webm" if is_cutout else ".mp4"


def _sinks(config: Config) -> list[tuple[Entry, Folder]]:
    return [(entry, sink) for entry in config if isinstance(sink := entry.build(), Folder)]
