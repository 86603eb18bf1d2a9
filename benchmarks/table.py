"""What every benchmark shares: a row of the table, and a way to time a call."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("ENHSTREAM_SHARED", Path(__file__).parents[2] / "shared")).resolve() / "data"


@dataclass(frozen=True)
class Row:
    """Our time and a peer's or a floor's, for the same work in the same run."""

    work: str
    against: str
    ours_s: float
    peer_s: float
    target: float | None = None
    """The least speed ratio that we aim for."""

    @property
    def ratio(self) -> float:
        return self.peer_s / self.ours_s


def best_time(
    function: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.process_time
) -> float:
    """The shortest of several calls, in seconds: of CPU, unless `clock` is `time.perf_counter`."""
    times = []
    for _ in range(repeats):
        started = clock()
        function()
        times.append(clock() - started)
    return min(times)
