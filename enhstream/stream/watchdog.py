"""Name the stage that a run is waiting for."""

import logging
import threading
from functools import cache
from time import perf_counter
from typing import Any

PATIENCE_SECONDS = 20

busy: dict[Any, float] = {}
"""The nodes of this process that are inside their stage, and since when."""


def is_alive(stage: object) -> None:
    for node in busy.copy():
        if node.stage is stage:
            busy[node] = perf_counter()


def busy_stages(seconds: float = 0) -> str:
    """Such as "stage 'segment'": those that have been at one thing for this long, the longest first."""
    waits = sorted(
        (since, node.name) for node, since in busy.copy().items() if not node.stage.waits_for_caller
    )
    return ", ".join(f"stage '{name}'" for since, name in waits if perf_counter() - since >= seconds)


@cache
def watch() -> None:
    """From now on, warn of any stage of this process that seems to hang."""

    def loop() -> None:
        told = ""
        while not threading.Event().wait(PATIENCE_SECONDS / 4):
            if (stuck := busy_stages(PATIENCE_SECONDS)) and stuck != told:
                logging.getLogger("enhstream").warning(
                    "waiting for %s, for over %g s", stuck, PATIENCE_SECONDS
                )
            told = stuck

    threading.Thread(target=loop, name="watchdog", daemon=True).start()
