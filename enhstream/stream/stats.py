"""Counts and timings of a run, in memory that does not grow with its length."""

import statistics
import threading
from collections import Counter, deque
from collections.abc import Iterable, Mapping
from time import perf_counter
from typing import Any, NamedTuple

from enhstream.stream.packet import Packet

RECENT_SECONDS = 3
KEPT = 4096
"""Latencies and stage times describe the last this many frames."""


class _Sample(NamedTuple):
    finished: float
    latency_ms: float
    stage_ms: Mapping[str, float]


class Stats:
    def __init__(self) -> None:
        self.frames = 0
        """Finished by every branch."""
        self.dropped = 0
        """Live frames passed over for newer ones."""
        self.unwatched = 0
        """Live frames passed over because nothing showed or stored them."""
        self.dropped_by: Counter[str] = Counter()
        """How many of the frames each stage let go no further."""
        self.streams = 0
        self.rejected = 0
        """Malformed or oversized messages from other hosts."""
        self.failures: list[str] = []
        """Why single streams failed, such as the bad files of a folder."""
        self.skipped: Counter[str] = Counter()
        """How many of a folder's entries were left alone, by the reason."""
        self.notice: str | None = None
        """What a stage had to say of the last frame, such as that the subject is lost."""
        self.interrupted = False
        """Whether a file was stopped before its end."""
        self._started = self._finished = 0.0
        self._samples: deque[_Sample] = deque(maxlen=KEPT)
        self._lock = threading.Lock()

    def add(self, captured: float, receipts: Iterable[Packet], frames: int = 1) -> None:
        """Count a frame that was captured at that `perf_counter` time, and that each branch has finished.

        It may stand for several `frames`, or for none if it is only computed again.
        """
        now, receipts = perf_counter(), list(receipts)
        if error := next((receipt.error for receipt in receipts if receipt.error), None):
            self.failures.append(error)
            return
        stage_ms = {name: ms for receipt in receipts for name, ms in receipt.frame.info["ms"].items()}
        with self._lock:
            if frames:
                self.dropped_by.update({receipt.dropped_by for receipt in receipts} - {""})
                self._started, self._finished = self._started or captured, now
                self.frames += frames
            self.notice = next(filter(None, (receipt.frame.info.get("notice") for receipt in receipts)), None)
            self._samples.append(_Sample(now, 1000 * (now - captured), stage_ms))

    @property
    def seconds(self) -> float:
        """From the first frame's capture until the last one finished."""
        return self._finished - self._started

    def all_dropped(self) -> list[str]:
        """A failure for each stage that let no frame pass."""
        stages = (stage for stage, count in self.dropped_by.items() if count == self.frames)
        return [
            f"stage '{stage}' dropped every frame; its `process` returned None for each" for stage in stages
        ]

    def __str__(self) -> str:
        parts = [f"{self.frames} frame{'s' * (self.frames != 1)} in {self.seconds:.2f} s"]
        if self.frames > 1:
            parts.append(f"{self.summary()['fps']:.1f} fps")
        counts = {
            "skipped while nobody watched": self.unwatched,
            "dropped": self.dropped,
            **{f"dropped by '{stage}'": count for stage, count in self.dropped_by.items()},
            "failed": len(self.failures),
            **{f"skipped ({why})": count for why, count in self.skipped.items()},
        }
        parts += [f"{count} {what}" for what, count in counts.items() if count]
        notice = f"; {self.notice}" if self.notice else ""
        return f"{'Interrupted' if self.interrupted else 'Done'}: {', '.join(parts)}{notice}"

    def __repr__(self) -> str:
        figures = self.summary()
        latency = "Latency: {p50:.1f} ms, and under {p95:.1f} ms for 95%".format(**figures["latency_ms"])
        stages = (f"  {name:14}{ms:7.2f} ms" for name, ms in figures["stages_ms"].items())
        return "\n".join([str(self), *self.failures, latency, *stages])

    def summary(self, recent: bool = False) -> dict[str, Any]:
        """The figures as JSON-able data: of the whole run, or with rates and times of the last seconds."""
        with self._lock:
            samples, count, since = list(self._samples), self.frames, self._started
            dropped_by = dict(self.dropped_by)
        fps = count / self.seconds if self.seconds else 0.0
        if recent and samples:
            now = perf_counter()
            window = [sample for sample in samples if sample.finished > now - RECENT_SECONDS]
            fps = len(window) / min(RECENT_SECONDS, now - since)
            samples = window or samples[-1:]
        latencies = sorted(sample.latency_ms for sample in samples) or [0.0]
        stages = samples[-1].stage_ms if samples else {}
        return {
            "frames": count,
            "dropped": self.dropped,
            "unwatched": self.unwatched,
            "dropped_by": dropped_by,
            "skipped": dict(self.skipped),
            "rejected": self.rejected,
            "notice": self.notice,
            "seconds": round(self.seconds, 3),
            "fps": round(fps, 2),
            "latency_ms": {f"p{p}": round(latencies[len(latencies) * p // 100], 2) for p in (50, 95)},
            "stages_ms": {
                name: round(statistics.fmean(sample.stage_ms.get(name, 0) for sample in samples), 3)
                for name in stages
            },
        }
