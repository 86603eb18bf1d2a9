"""Run a pipeline on the stills and videos of a folder, with a whole copy of it on each core."""

import os
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from enhstream.api.interrupts import on_interrupt
from enhstream.errors import StageError, UserError, WorkerDied
from enhstream.media.files import check_target
from enhstream.media.review import reason_to_look, update_list
from enhstream.offline.archive import Archive, Item, find_items, for_stills, for_video
from enhstream.offline.pool import Advance, cores, open_pool
from enhstream.offline.portable import portable
from enhstream.stages.capture import Capture, read_still
from enhstream.stages.folder import Folder
from enhstream.stream.config import Config
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.inputs import files_read
from enhstream.stream.packet import Packet
from enhstream.stream.runner import Runner
from enhstream.stream.stage import Sink
from enhstream.stream.stats import Stats
from enhstream.stream.walker import Walker

BATCH_BYTES = 1_000_000
"""A fraction of a second's work, since Ctrl-C waits for the stills in hand."""
FILE_BYTES = 125_000
"""The least that a file counts for."""
THREADS = 2
"""Up to this many jobs on stills are threads, which start at once. More would queue for Python's lock."""


class Done(NamedTuple):
    """What became of one file."""

    receipts: Sequence[Packet] = ()
    frames: int = 1
    failure: str | None = None
    doubt: str | None = None
    """Why a still's result deserves a look."""


@dataclass(frozen=True)
class Task:
    """One video, or some stills of one folder. It may be run again after a worker has died in it."""

    config: Config
    items: Sequence[Item]

    def __call__(self) -> list[Done]:
        if self.items[0].is_video:
            return [_do_video(self.config, self.items[0].path)]
        config = self.config
        with Walker(config, config.below(config.source.name)[1:]) as walker:
            return [_do_still(walker, config.source.name, item) for item in self.items]


def is_folder_job(config: Config) -> bool:
    """Whether the files can be done in any order: each goes from a file of its own to files of its own."""
    source = config.source.build()
    return _writes_only_folders(config) and type(source) is Capture and source.many_streams


def run_folder(
    config: Config,
    jobs: int | None = None,
    scheduler: str | None = None,
    advance: Advance = lambda done, total, words: None,
    archive: Archive = Archive(),  # noqa: B008 (immutable)
) -> Stats:
    """Do a folder job. Ctrl-C or SIGTERM ends it after the stills in hand, and leaves videos unfinished."""
    stats = Stats()
    config, items = _left_to_do(config, archive, stats.skipped)
    if not items:
        return stats
    has_videos = any(item.is_video for item in items)
    isolated = has_videos or any(entry.worker for entry in config)
    # A video takes as long as it is large, so the bar then counts megabytes.
    sizes = {item: _size(item) / 1e6 if has_videos else 1 for item in items}
    total, finished = round(sum(sizes.values())), 0.0
    results_in = next(Path(entry.values["path"]).expanduser() for entry in config if entry.cls is Folder)
    doubts: dict[Path, dict[Path, str | None]] = defaultdict(dict)
    with (
        open_pool(jobs, scheduler, len(items), (jobs or cores()) <= THREADS, isolated) as pool,
        on_interrupt() as signals,
    ):
        waiting = deque(_tasks(config, items, archive.video_format, pool.size))
        started = perf_counter()
        advance(0, total, "MB" * has_videos)
        for task, outcome in pool.drain(waiting, lambda: bool(signals), waits=not has_videos):
            try:
                results = outcome.result()
            except WorkerDied as error:
                if len(task.items) > 1:
                    waiting += (Task(task.config, [item]) for item in task.items)
                    continue
                results = [Done(failure=f"{task.items[0].path}: {error}")]
            for item, done in zip(task.items, results, strict=True):
                _count(stats, done, started)
                finished += sizes[item]
                if not (item.is_video or done.failure):
                    doubts[results_in / item.folder][item.path] = done.doubt
            words = f"MB, {stats.streams} of {len(items)} files, " * has_videos
            advance(round(finished), total, f"{words}{stats.frames / (perf_counter() - started):.0f} fps")
    for folder in filter(Path.is_dir, doubts):
        update_list(folder, doubts[folder])
    stats.failures.sort()
    stats.interrupted = stats.streams < len(items)
    return stats


def count_skipped(config: Config, skipped: Counter[str]) -> None:
    """Count what a run of a folder's stills, one after another, leaves alone."""
    source = config.source.build()
    if type(source) is Capture and source.many_streams:
        videos = sum(item.is_video for item in find_items(config, Archive(), skipped))
        skipped += Counter({"video; it needs folders as the only outputs, and no --frames": videos})


def _writes_only_folders(config: Config) -> bool:
    return {entry.cls for entry in config if issubclass(entry.cls, Sink)} == {Folder}


def _left_to_do(config: Config, archive: Archive, skipped: Counter[str]) -> tuple[Config, list[Item]]:
    """The config for workers, and the files without results. What a sink would refuse is refused now."""
    config = portable(config)
    source = config.source.build()
    if not (_writes_only_folders(config) and isinstance(source, Capture)) or source.sequence:
        raise UserError(
            "several inputs, --recursive and a video's --format are for files that each have a result of "
            "their own: give only folders as the outputs, such as results/, and no --sequence"
        )
    items, inputs = find_items(config, archive, skipped), files_read(config)
    if not items:
        advice = "; add --recursive for its subfolders" * any("--recursive" in why for why in skipped)
        raise UserError(f"{', '.join(archive.inputs[:3]) or source.source}: no pictures or videos{advice}")
    if source.start and not all(item.is_video for item in items):
        raise UserError("a folder of stills has no frame to start at; add --sequence if it is a video")
    sinks = {name: stage for name, stage in config.build().items() if isinstance(stage, Folder)}
    homes = {folder for item in items for folder in (item.path.parent.resolve(), item.path.resolve().parent)}
    for place in {sink.path / item.folder for sink in sinks.values() for item in items}:
        if place.resolve() in homes:
            raise UserError(f"{place} holds the input; write to another folder, or name a file")
    left: list[Item] = []
    for (folder, is_video), group in groupby(items, lambda item: (item.folder, item.is_video)):
        stages = for_stills(config, folder).build()
        for item in group:
            stages = for_video(config, item, archive.video_format).build() if is_video else stages
            if all([_is_kept(stages[name], item, sink, inputs) for name, sink in sinks.items()]):  # noqa: C419
                skipped["done before"] += 1
            else:
                left.append(item)
    for name, sink in sinks.items():  # what is there from now on is this job's own work
        config = config.with_values(name, {"skip_existing": sink.skip_existing or not sink.overwrite})
    return config, left


def _is_kept(stage: object, item: Item, asked: Folder, inputs: Sequence[Path | int]) -> bool:
    """Whether the item's result is there, and is to stay. Raises UserError if it cannot be written."""
    if isinstance(stage, Folder) and item.is_video:  # nothing tells whether its frames are all there
        stage.open()
        stage.begin(Stream(item.name))
        return False
    target = stage.target(item.name) if isinstance(stage, Folder) else stage.path  # type: ignore[attr-defined]
    if asked.skip_existing and target.is_file():
        return True
    check_target(target, asked.overwrite, item.path, *inputs)
    return False


def _size(item: Item) -> int:
    return max(FILE_BYTES, item.path.stat().st_size if item.path.is_file() else 0)


def _tasks(config: Config, items: Sequence[Item], video_format: str | None, workers: int) -> Iterator[Task]:
    """The largest videos first, and ever fewer stills at a time, so that the workers finish together."""
    for item in sorted((item for item in items if item.is_video), key=_size, reverse=True):
        yield Task(for_video(config, item, video_format), [item])
    left = len(stills := [item for item in items if not item.is_video])
    for folder, group in groupby(stills, lambda item: item.folder):
        inside, batch, size = for_stills(config, folder), [], 0
        for item in group:
            batch.append(item)
            size, left = size + _size(item), left - 1
            if size >= BATCH_BYTES or len(batch) * 2 * workers > left:
                yield Task(inside, batch)
                batch, size = [], 0
        yield from [Task(inside, batch)] * bool(batch)


def _count(stats: Stats, done: Done, started: float) -> None:
    stats.streams += 1
    if done.failure:
        stats.failures.append(done.failure)
    elif done.receipts:
        seconds = sum(done.receipts[-1].frame.info["ms"].values()) / 1000
        stats.add(perf_counter() - seconds if stats.frames else started, done.receipts, done.frames)


def _do_still(walker: Walker, source: str, item: Item) -> Done:
    started, receipts, doubt = perf_counter(), list[Packet](), None
    for message in read_still(item.path, item.name):
        if isinstance(message, Frame):
            packet = Packet(message.with_info(ms={source: 1000 * (perf_counter() - started)}))
            results = [left for left in walker.walk(packet) if isinstance(left, Packet)]
            receipts = [left.receipt() for left in results]
            judged = [left.frame for left in results if {"prior", "scores"} <= left.frame.layers.keys()]
            doubt = reason_to_look(judged[-1]["scores"]) if judged else None
        else:
            walker.walk(message)
    return Done(receipts, failure=message.error if isinstance(message, End) else None, doubt=doubt)


def _do_video(config: Config, video: Path) -> Done:
    files = {entry.name: Path(entry.values["path"]) for entry in config if entry.kind == "file"}
    for name, path in files.items():
        if path.exists() and not config[name].values["overwrite"]:
            others = (entry for entry in config if entry.name != name)
            config = Config(
                tuple(replace(e, after=config[name].after) if e.after == name else e for e in others)
            )
    if not any(issubclass(entry.cls, Sink) for entry in config):
        return Done()
    try:
        stats = Runner(config).run()
        for failure in stats.failures + stats.all_dropped():
            raise StageError(failure)
    except (UserError, StageError) as error:
        return Done(failure=str(error) if str(video) in str(error) else f"{video}: {error}")
    for path in files.values():
        _remove_partial_files(path, video.parent)
    return Done([Packet.timed(stats.summary()["stages_ms"])], stats.frames)


def _remove_partial_files(whole: Path, inputs: Path) -> None:
    """Those of earlier attempts. One with an input of such a name is that input's result."""
    pattern = re.compile(rf"{re.escape(whole.stem)}(\.[0-9]+)?\.partial")
    for path in whole.parent.glob(f"*.partial{whole.suffix}"):
        if pattern.fullmatch(path.stem) and not any(n.startswith(path.stem) for n in os.listdir(inputs)):
            with suppress(OSError):
                path.unlink()
