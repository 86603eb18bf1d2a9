"""The stages of one process, each in a thread of its own between its links."""

import logging
import sys
import threading
from collections.abc import Mapping
from typing import NamedTuple

import zmq

from enhstream.errors import StageError, UserError, blamed
from enhstream.stream.branches import Branch, newest
from enhstream.stream.config import Config
from enhstream.stream.contract import SIZING
from enhstream.stream.demand import EVERY_LAYER
from enhstream.stream.entry import own_sources
from enhstream.stream.frame import Stream
from enhstream.stream.link import STOP, Link
from enhstream.stream.node import Message, Node
from enhstream.stream.packet import Packet
from enhstream.stream.stage import Stage
from enhstream.stream.wire import Signal

log = logging.getLogger("enhstream")

RUNNER = ""
"""The receiver to which the last stage of each branch reports."""


class Edge(NamedTuple):
    sender: str
    receiver: str
    sampled: bool = False


class Host:
    """Binds each link that ends in this process; `start` connects those that begin here.

    The clock, and so the runner, is in the process None.
    """

    def __init__(self, config: Config, stages: Mapping[str, Stage], worker: str | None, folder: str) -> None:
        self.context = zmq.Context()
        self.inputs: dict[Edge, Link] = {}
        self.addresses: dict[str, str] = {}
        self.errors: list[Exception] = []
        self._config, self._stages = config, stages
        tree = {entry.name: entry for entry in config.below(config.source.name)}
        self._entries = [entry for entry in tree.values() if entry.after and entry.worker == worker]
        self._threads: list[threading.Thread] = []
        self._edges = [Edge(entry.after, name) for name, entry in tree.items() if entry.after]
        self._edges += [Edge(name, RUNNER) for name in tree if not config.children(name)]
        self._edges += [Edge(name, e.name, True) for name in tree for e in config.samplers(name)]
        for number, edge in enumerate(self._edges):
            sender, receiver = (tree[name].worker if name else None for name in edge[:2])
            if receiver == worker:
                across = "tcp://127.0.0.1:*" if sys.platform == "win32" else f"ipc://{folder}/{number}"
                link = self.inputs[edge] = Link(self.context, zmq.PULL)
                self.addresses[str(number)] = link.bind(across if sender != worker else f"inproc://{number}")

    def outputs(self, name: str, addresses: Mapping[str, str]) -> dict[Edge, Link]:
        """Connected links from the stage `name`."""
        edges = ((number, edge) for number, edge in enumerate(self._edges) if edge.sender == name)
        return {edge: self._output(edge).connect(addresses[str(number)]) for number, edge in edges}

    def _output(self, edge: Edge) -> Link:
        below = [] if edge.sampled or edge.receiver == RUNNER else self._config.below(edge.receiver)
        whole = not below or any(self._config.samplers(entry.name) for entry in below)
        layers = (EVERY_LAYER if whole else SIZING).union(*(self._stages[e.name].reads() for e in below))
        sides = {name for entry in below for name in entry.sides.values()}
        sides |= {source.name for entry in below for source in own_sources(self._stages[entry.name]).values()}
        return Link(self.context, zmq.PUSH, layers, sides)

    def start(self, addresses: Mapping[str, str]) -> None:
        for entry in self._entries:
            name, config = entry.name, self._config
            inbox = self.inputs.pop(Edge(str(entry.after), name))
            sampled = [edge for edge in self.inputs if edge.receiver == name]
            branches = [Branch(e.sender, self.inputs.pop(e), config.is_aside(e.sender)) for e in sampled]
            arguments = Node(config, name, self._stages[name]), inbox, branches, self.outputs(name, addresses)
            self._threads.append(threading.Thread(target=self._serve, args=arguments, name=name, daemon=True))
            self._threads[-1].start()

    def join(self) -> None:
        """Wait until the stop signal has passed every stage here."""
        for thread in self._threads:
            thread.join()

    def close(self) -> None:
        """Close the links. Any stage that is still waiting for a message closes itself."""
        for link in self.inputs.values():
            link.close()
        self.context.term()

    def _serve(self, node: Node, inbox: Link, branches: list[Branch], outputs: dict[Edge, Link]) -> None:
        slow = self._config.is_aside(node.name)
        failed = live = False

        def send(message: Message) -> None:
            try:
                send_on(outputs, message)
            except Exception as error:
                raise blamed(node.name, error) from error

        def report(error: Exception) -> None:
            self.errors.append(error)
            send(Signal("refused" if isinstance(error, UserError) else "failed", str(error)))

        try:
            for message in newest(inbox) if slow else inbox:
                live = message.live if isinstance(message, Stream) else live
                # After a failure only signals pass, so the streams below end as incomplete.
                failed = failed or (isinstance(message, Signal) and message.what != "ready")
                news: list[tuple[str, Packet]] = []
                for branch in branches if isinstance(message, Packet) else ():
                    news += branch.news(message, live)  # type: ignore[arg-type]
                    failed = failed or branch.failed
                try:
                    if not failed:
                        message = node.pass_on(message, news)
                    if not failed or isinstance(message, Signal):
                        send(message)
                except (UserError, StageError) as error:
                    failed = True
                    report(error)
                del message, news  # an idle stage holds no pixels
            try:
                node.close()
            except (UserError, StageError) as error:
                report(error)
            send(STOP)
            for branch in branches:
                branch.drain()
        except zmq.ContextTerminated, StageError:
            try:
                node.close()
            except (UserError, StageError) as error:
                log.error("%s", error)
        finally:
            for link in (*[inbox] * (not slow), *(branch.link for branch in branches), *outputs.values()):
                link.close()


def send_on(outputs: Mapping[Edge, Link], message: Message) -> None:
    for edge, link in outputs.items():
        link.send(message.receipt() if edge.receiver == RUNNER and isinstance(message, Packet) else message)
