"""Let Ctrl-C and SIGTERM end a run in order."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def on_interrupt(action: Callable[[int], None]) -> Iterator[list[int]]:
    """Call `action(1)` at the first Ctrl-C or SIGTERM, `action(2)` at the second. Yields the signals seen."""
    seen: list[int] = []

    def handle(number: int, _: object) -> None:
        seen.append(number)
        action(len(seen))

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield seen
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
