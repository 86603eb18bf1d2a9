"""Run a pipeline on a folder of stills, with a whole copy of it on each core."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from time import perf_counter

from enhstream.api.interrupts import on_interrupt
from enhstream.media.folders import list_pictures, result_names
from enhstream.offline.pool import Advance, cores, open_pool
from enhstream.offline.portable import portable
from enhstream.stages.capture import Capture, read_still
from enhstream.stages.folder import Folder
from enhstream.stream.config import Config
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.inputs import files_read
from enhstream.stream.packet import Packet
from enhstream.stream.stage import Sink
from enhstream.stream.stats import Stats
from enhstream.stream.walker import Walker

BATCH_BYTES = 1_000_000
"""A fraction of a second's work, since Ctrl-C waits for the batches in hand."""
FILE_BYTES = 125_000
"""The least that a file counts for."""
THREADS = 2
"""Up to this many jobs are threads, which start at once. More would queue for Python's lock."""

Still = tuple[Path, str]
"""A picture, and its result's name."""
Done = list[Packet] | str
"""The stages' receipts, or why the still could not be read."""


def is_folder_job(config: Config) -> bool:
    """Whether the stills can be done in any order: each goes from a file of its own to files of its own."""
    sinks = [entry.cls for entry in config if issubclass(entry.cls, Sink)]
    if set(sinks) != {Folder} or any(entry.worker for entry in config):
        return False
    source = config.source.build()
    return type(source) is Capture and source.many_streams


def run_folder(
    config: Config,
    jobs: int | None = None,
    scheduler: str | None = None,
    advance: Advance = lambda done, total, words: None,
) -> Stats:
    """Do a folder job. Ctrl-C or SIGTERM ends it after the stills in hand, and a second one at once."""
    stills, stats = _left_to_do(config), Stats()
    if not stills:
        return stats

    pool = open_pool(jobs, scheduler, most=len(stills), threads=(jobs or cores()) <= THREADS)
    with pool as workers, on_interrupt() as signals:
        started = perf_counter()
        advance(0, len(stills), "")
        batches = takewhile(lambda _: not signals, _batches(stills, workers.size))
        for batch in workers.map(partial(_do_batch, portable(config)), batches):
            for done in batch:
                stats.streams += 1
                if isinstance(done, str):
                    stats.failures.append(done)
                else:
                    seconds = sum(done[-1].frame.info["ms"].values()) / 1000
                    stats.add(perf_counter() - seconds if stats.frames else started, done)
            advance(stats.streams, len(stills), f"{stats.streams / (perf_counter() - started):.0f} fps")
    stats.interrupted = stats.streams < len(stills)
    return stats


def _left_to_do(config: Config) -> list[Still]:
    """The stills without results. Anything that the source or a sink would refuse is refused now."""
    stages = config.build()
    source = stages[config.source.name]
    assert isinstance(source, Capture)
    source.open()
    source.close()
    names = result_names(list_pictures(Path(source.source).expanduser().absolute()))
    stills = [(path, name) for path, name in names.items() if source.only is None or path.name in source.only]
    sinks = [stage for stage in stages.values() if isinstance(stage, Folder)]
    for sink in sinks:
        sink._inputs = files_read(config)
        sink.open()
        for path, name in stills:
            sink.begin(Stream(name, path, still=True))
        sink.close()
    return [
        still for still in stills if not all(s.skip_existing and s.target(still[1]).is_file() for s in sinks)
    ]


def _batches(stills: Sequence[Still], workers: int) -> Iterator[list[Still]]:
    """Shorter towards the end, so that the workers finish together."""
    batch, size = [], 0
    for number, still in enumerate(stills, start=1):
        batch.append(still)
        size += max(FILE_BYTES, still[0].stat().st_size if still[0].is_file() else 0)
        if size >= BATCH_BYTES or len(batch) * 2 * workers > len(stills) - number:
            yield batch
            batch, size = [], 0


def _do_batch(config: Config, stills: list[Still]) -> list[Done]:
    with Walker(config, config.below(config.source.name)[1:]) as walker:
        return [_do_still(walker, config.source.name, *still) for still in stills]


def _do_still(walker: Walker, source: str, path: Path, name: str) -> Done:
    started, done = perf_counter(), list[Packet]()
    for message in read_still(path, name):
        if isinstance(message, Frame):
            packet = Packet(message.with_info(ms={source: 1000 * (perf_counter() - started)}))
            done = [left.receipt() for left in walker.walk(packet) if isinstance(left, Packet)]
        else:
            walker.walk(message)
    return (isinstance(message, End) and message.error) or done
