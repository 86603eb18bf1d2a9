"""Let Ctrl-C and SIGTERM end a run in order."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

_ECHO_SECONDS = 0.02
"""A wrapper such as `timeout` passes on a signal that this process has also had directly."""


@contextmanager
def on_interrupt(action: Callable[[int], None]) -> Iterator[list[int]]:
    """Call `action(1)` at the first Ctrl-C or SIGTERM, `action(2)` at the second. Yields the signals seen."""
    seen: list[int] = []
    last = 0.0

    def handle(number: int, _: object) -> None:
        nonlocal last
        if seen[-1:] == [number] and monotonic() - last < _ECHO_SECONDS:
            return
        last = monotonic()
        seen.append(number)
        action(len(seen))

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield seen
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
