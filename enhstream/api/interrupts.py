"""What Ctrl-C and SIGTERM do to a run: the first ends it in order, and the second aborts it."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from enhstream.stream.watchdog import busy_stages

_ECHO_SECONDS = 0.02
"""A wrapper such as `timeout` passes on a signal that this process has also had directly."""


def give_up() -> None:
    """Abort a run, and name the stages that it was waiting for."""
    raise KeyboardInterrupt(f"aborted in {stages}" if (stages := busy_stages()) else "aborted")


@contextmanager
def on_interrupt(stop: Callable[[], None] = lambda: None) -> Iterator[list[int]]:
    """Call `stop` at the first signal, and `give_up` at the second. Yields the signals seen."""
    seen: list[int] = []
    last = 0.0

    def handle(number: int, _: object) -> None:
        nonlocal last
        if seen[-1:] == [number] and monotonic() - last < _ECHO_SECONDS:
            return
        last = monotonic()
        seen.append(number)
        if len(seen) > 1:
            give_up()
        stop()

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield seen
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
