"""Stages in a process of their own: the parent's handle, and the child's main program.

They talk in lines of JSON on the child's standard input and output: the config goes in, the addresses that
the child has bound come out, and everyone's addresses go in. Any later line says that the run is stopping.
The child lives as long as its input is open.
"""

import json
import logging
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from enhstream.errors import StageError
from enhstream.stream import threads, watchdog
from enhstream.stream.config import Config
from enhstream.stream.host import Host

GRACE_SECONDS = 1.0


class Worker:
    def __init__(self, name: str, config: Config, folder: str) -> None:
        for entry in config:
            is_local = entry.cls.__module__ == "__main__" or "<locals>" in entry.cls.__qualname__
            if entry.made and (is_local or (entry.worker and entry.made is not entry.cls)):
                raise entry.error("a worker cannot have this object; name its class as 'module:Class'")
        self.name = name
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # Ctrl-C is for the parent, which stops the stream in order
        )
        self._tell({"config": config.to_document(), "folder": folder, "path": sys.path, "level": _level()})

    def addresses(self) -> dict[str, str]:
        assert self._process.stdout
        if line := self._process.stdout.readline():
            return json.loads(line)
        self._process.wait()
        raise self._death()

    def start(self, addresses: Mapping[str, str]) -> None:
        self._tell(addresses)

    def stop(self) -> None:
        """Set `stopping` on the worker's stages."""
        self._tell("stop")

    def check(self) -> None:
        """Raise if the process has died."""
        if self._process.poll() is not None:
            raise self._death()

    def close(self) -> None:
        try:
            self._process.communicate(timeout=GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.communicate()

    def _tell(self, message: Any) -> None:
        with suppress(OSError):  # `check` reports it
            print(json.dumps(message, default=str), file=self._process.stdin, flush=True)

    def _death(self) -> StageError:
        status = self._process.returncode
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return StageError(f"worker '{self.name}' {how}")


def _level() -> int:
    return logging.getLogger("enhstream").getEffectiveLevel()


def serve(name: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # a stage's prints must not be taken for our reply
    # On Windows, loading SciPy waits for any thread that is reading standard input itself.
    orders = os.fdopen(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    brief = json.loads(next(orders))
    threads.keep_budget()
    sys.path[:] = brief["path"]
    logging.basicConfig(format="%(message)s")
    logging.getLogger("enhstream").setLevel(brief["level"])
    config = Config.parse(brief["config"])
    try:
        here = [entry for entry in config if entry.worker == name]
        stages = {below.name: below.build() for entry in here for below in config.below(entry.name)}
        watchdog.watch()
        host = Host(config, stages, name, brief["folder"])
        print(json.dumps(host.addresses), file=parent, flush=True)
        host.start(json.loads(next(orders)))
        for _ in orders:
            for stage in stages.values():
                stage.stopping.set()
    except StopIteration, BrokenPipeError:
        return  # the parent went away during start-up
    finally:
        shutil.rmtree(brief["folder"], ignore_errors=True)
    closing = threading.Thread(target=host.close, daemon=True)
    closing.start()
    closing.join(GRACE_SECONDS / 2)
    if stuck := watchdog.busy_stages():
        logging.getLogger("enhstream").warning("worker '%s' was still in %s", name, stuck)


if __name__ == "__main__":
    serve(sys.argv[1])
    sys.stdout.flush()
    os._exit(0)  # a stage that is still busy must not outlive its parent
