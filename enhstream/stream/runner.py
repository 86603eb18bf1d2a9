"""Run a config: a thread for each stage, a process for each worker, and ZeroMQ between them."""

import shutil
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from typing import Any

import zmq

from enhstream.errors import StageError, UserError, blame
from enhstream.stream import registry
from enhstream.stream.commands import Command, Request, Set
from enhstream.stream.config import Config
from enhstream.stream.entry import objects_of
from enhstream.stream.feeder import Feeder
from enhstream.stream.host import RUNNER, Edge, Host, send_on
from enhstream.stream.link import Link
from enhstream.stream.node import Message
from enhstream.stream.packet import Packet
from enhstream.stream.sides import Sides
from enhstream.stream.stage import Sink, Source, Stage
from enhstream.stream.stats import Stats
from enhstream.stream.trial import Trial
from enhstream.stream.wire import Signal
from enhstream.stream.worker import Worker

WATCH_MS = 100
"""How often the runner looks up to see whether a worker has died."""


class Runner:
    """One run of a config. While `run` blocks, the other methods may be called from any thread."""

    def __init__(
        self,
        config: Config,
        limit: int | None = None,
        commands: Iterable[Command] = (),
        own: Mapping[str, Stage] | None = None,
    ) -> None:
        """`limit` ends the run after so many frames; `own` gives ready-made objects for some stages."""
        self.config = config
        self.totals = Stats()
        self.started = threading.Event()
        """Set once every stage is open, or once the run is over."""
        self._shown = config.build()
        self._running = {**config.build(), **objects_of(config.below(config.source.name)), **(own or {})}
        source = self._running[config.source.name]
        assert isinstance(source, Source)
        if threading.current_thread() is threading.main_thread():
            for entry in config.sources:
                self._running[entry.name].ask_permission()  # type: ignore[attr-defined]
        self._tree = config.below(config.source.name)
        self._sides = Sides(config, (entry.name for entry in self._tree), Runner)
        self.feeder = Feeder(
            config.source.name, source, self._sides, self._send, self.totals, limit, self._is_unwatched
        )
        self._outputs: dict[Edge, Link] = {}
        self._stop_asked = self._has_request = False
        self._trial = Trial(config)
        self._setting = threading.Lock()
        for command in commands:
            self.command(command)
        for stage in (self._running[entry.name] for entry in self._tree):
            if isinstance(stage, Sink) and stage.steers:
                stage.attach(self)
                self.feeder.holds, self.feeder.is_steered = limit is None, True

    @property
    def stages(self) -> Mapping[str, Stage]:
        return self._shown

    def name_of(self, stage: Stage) -> str:
        return next(name for name, running in self._running.items() if running is stage)

    def command(self, command: Command) -> None:
        with self._setting:
            if isinstance(command, Set):
                self.config = self.config.with_command(command)
                self._shown = self.config.build()
                self._sides.command([command])
            elif isinstance(command, Request) or not command.scene_only:
                self._has_request = isinstance(command, Request)
            self.feeder.command(command)

    def stats(self) -> dict[str, Any]:
        return self.totals.summary(recent=True) | {
            "trouble": self.feeder.source.trouble,
            "refusals": self._trial.refusals,
        }

    def methods(self, stage: str) -> list[str]:
        entry, present = self.config[stage], self._shown[stage]
        found: list[str] = []
        for method in registry.methods(entry.kind) if present.serves else ():
            with suppress(UserError):
                other = registry.find(entry.kind, method)
                if other.serves == present.serves and (other.opens_at_once or other is type(present)):
                    self.config.with_command(Set(stage, "method", method))  # refuses one that does not fit
                    found.insert(0 if other is type(present) else len(found), method)
        return found

    def stop(self) -> None:
        """Finish the frames in flight and end the run. Safe in a signal handler."""
        self._stop_asked = True

    def start(self) -> Future[Stats]:
        """Run in a thread of its own, which does not keep the program alive."""
        outcome: Future[Stats] = Future()
        outcome.set_running_or_notify_cancel()  # it is ended by `stop`

        def run() -> None:
            try:
                outcome.set_result(self.run())
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=run, name="runner", daemon=True).start()
        return outcome

    def run(self, watch: Callable[[], None] = lambda: None) -> Stats:
        """Run to the end, calling `watch` after each frame and several times a second."""
        config, feeder = self.config, self.feeder
        names = sorted({entry.worker for entry in self._tree if entry.worker})
        with ExitStack() as cleanup:
            cleanup.callback(self.started.set)
            with blame(feeder.name):
                feeder.source.open()
            cleanup.callback(self._release_source)
            cleanup.callback(self._sides.close)
            folder = tempfile.mkdtemp(prefix="enhstream-") if names else ""
            cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
            host = Host(config, self._running, None, folder)
            cleanup.callback(host.close)
            workers = [Worker(name, config, folder) for name in names]
            for worker in workers:
                cleanup.callback(worker.close)
            addresses = dict(host.addresses)
            for worker in workers:
                addresses |= worker.addresses()
            for worker in workers:
                worker.start(addresses)
            host.start(addresses)
            self._outputs = host.outputs(feeder.name, addresses)
            cleanup.callback(self._disconnect)
            self._send(Signal("ready"))
            try:
                failure = self._collect(host, workers, watch)
            except KeyboardInterrupt:
                # A stage may hang, so the clean-up that waits for it is left to a thread.
                threading.Thread(target=cleanup.pop_all().close, name="clean-up", daemon=True).start()
                raise
            host.join()
        if error := feeder.error or next(iter(host.errors), failure):
            raise error
        self.totals.rejected = sum(getattr(self._running[entry.name], "rejected", 0) for entry in self._tree)
        return self.totals

    def _is_unwatched(self) -> bool:
        """What the user has asked for, such as a subject to follow, needs every frame even then."""
        stages = [self._running[entry.name] for entry in self._tree if entry.after]
        has_sink = any(isinstance(stage, Sink) for stage in stages)
        return has_sink and not self._has_request and all(stage.may_skip_frames for stage in stages)

    def _send(self, message: Message) -> None:
        send_on(self._outputs, message)

    def _halt(self, workers: list[Worker], failed: bool) -> None:
        for stage in self._running.values():
            if stage is not self.feeder.source:  # the feeder tells it, once it has noted why
                stage.stopping.set()
        for worker in workers:
            worker.stop()
        self.feeder.stop(failed)

    def _disconnect(self) -> None:
        self.feeder.stop(failed=True)
        for link in self._outputs.values():
            link.close()

    def _release_source(self) -> None:
        if self.feeder.thread.ident:
            self.feeder.thread.join(0.5)  # a source that is stuck in a read is left behind
        else:
            self.feeder.source.close()

    def _collect(self, host: Host, workers: list[Worker], watch: Callable[[], None]) -> Exception | None:
        """Turn the branches' reports into credit until all have stopped. Returns the first failure."""
        leaves = {edge.sender: link for edge, link in host.inputs.items() if edge.receiver == RUNNER}
        links = {link.socket: link for link in leaves.values()}
        # A slow branch earns no credit: it is waited for by the stage that samples it, if at all.
        earning = (link.socket for leaf, link in leaves.items() if not self.config.is_aside(leaf))
        finished: dict[zmq.Socket, deque[Packet]] = {socket: deque() for socket in earning}
        unready = running = len(links)
        failure: Exception | None = None
        halted = False
        poller = zmq.Poller()
        for socket in links:
            poller.register(socket, zmq.POLLIN)
        while running:
            for socket, _ in poller.poll(WATCH_MS):
                message = links[socket].receive()
                if isinstance(message, Packet) and socket in finished:
                    finished[socket].append(message)
                    if all(finished.values()):
                        receipts = [waiting.popleft() for waiting in finished.values()]
                        failure = failure or self._trial.judge(receipts, self.command)
                        self.feeder.credit(receipts)
                elif isinstance(message, Packet) and message.error:
                    self.totals.failures.append(message.error)
                elif isinstance(message, Signal) and message.what == "ready":
                    unready -= 1
                    if not (unready or failure or self._stop_asked):
                        self.started.set()
                        self.feeder.thread.start()
                elif isinstance(message, Signal) and message.what == "stop":
                    running -= 1
                elif isinstance(message, Signal):
                    failure = failure or (UserError if message.what == "refused" else StageError)(
                        message.text
                    )
            if (failure or self._stop_asked) and not halted:
                halted = True
                self._halt(workers, failed=failure is not None)
            for worker in workers:
                worker.check()
            watch()
        return failure
