"""The stages of one process, each in a thread of its own between its links."""

import logging
import sys
import threading
from collections.abc import Mapping

import numpy as np
import zmq

from enhstream.stream.config import Config
from enhstream.stream.errors import StageError, UserError, blame
from enhstream.stream.frame import Frame
from enhstream.stream.link import Link
from enhstream.stream.node import Node
from enhstream.stream.stage import Stage
from enhstream.stream.wire import Message, Signal

log = logging.getLogger("enhstream")
_NO_PIXELS = np.zeros((1, 1, 3), np.uint8)


def return_of(leaf: str) -> str:
    """The name of the link on which the last stage of a branch reports to the runner."""
    return f"{leaf}:done"


class Host:
    """Binds each link that ends in this process; `start` connects those that begin here.

    A link is named for the stage that it leads to. The source, and so the runner, is in the process None.
    """

    def __init__(self, config: Config, stages: Mapping[str, Stage], worker: str | None, folder: str) -> None:
        self.context = zmq.Context()
        self.inputs: dict[str, Link] = {}
        self.addresses: dict[str, str] = {}
        self.errors: list[Exception] = []
        self._config, self._stages = config, stages
        self._entries = [entry for entry in config if entry.after and entry.worker == worker]
        self._threads: list[threading.Thread] = []
        links = [(entry.name, config[entry.after].worker, entry.worker) for entry in config if entry.after]
        links += [(return_of(e.name), e.worker, None) for e in config if not config.children(e.name)]
        for number, (name, sender, receiver) in enumerate(links):
            if receiver == worker:
                across = "tcp://127.0.0.1:*" if sys.platform == "win32" else f"ipc://{folder}/{number}"
                self.inputs[name] = Link(self.context, zmq.PULL)
                self.addresses[name] = self.inputs[name].bind(
                    across if sender != worker else f"inproc://{number}"
                )

    def outputs(self, name: str, addresses: Mapping[str, str]) -> list[Link]:
        """Connected links from the stage `name` to its readers, or to the runner if it has none."""
        links = []
        for child in self._config.children(name):
            below = [self._stages[entry.name] for entry in self._config.below(child.name)]
            layers = {layer for stage in below for layer in (*stage.needs, *stage.wants)}
            links.append(Link(self.context, zmq.PUSH, None if "*" in layers else layers | {"selection"}))
            links[-1].connect(addresses[child.name])
        if not links:
            links.append(Link(self.context, zmq.PUSH))
            links[-1].connect(addresses[return_of(name)])
        return links

    def start(self, addresses: Mapping[str, str]) -> None:
        for entry in self._entries:
            node = Node(entry.name, self._stages[entry.name])
            arguments = node, self.inputs.pop(entry.name), self.outputs(entry.name, addresses)
            self._threads.append(
                threading.Thread(target=self._serve, args=arguments, name=entry.name, daemon=True)
            )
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

    def _serve(self, node: Node, inbox: Link, outputs: list[Link]) -> None:
        leaf = not self._config.children(node.name)
        failed = False

        def send(message: Message) -> None:
            if leaf and isinstance(message, Frame):
                message = Frame(_NO_PIXELS, info={"ms": message.info["ms"]})
            with blame(node.name):
                for link in outputs:
                    link.send(message)

        def report(error: Exception) -> None:
            self.errors.append(error)
            send(Signal("refused" if isinstance(error, UserError) else "failed", str(error)))

        try:
            while (message := inbox.receive()) != Signal("stop"):
                # After a failure only signals pass, so the streams below end as incomplete.
                failed = failed or (isinstance(message, Signal) and message.what != "ready")
                try:
                    if not failed:
                        message = node.pass_on(message)
                    if not failed or isinstance(message, Signal):
                        send(message)
                except (UserError, StageError) as error:
                    failed = True
                    report(error)
                del message  # an idle stage holds no pixels
            try:
                node.close()
            except (UserError, StageError) as error:
                report(error)
            send(Signal("stop"))
        except (zmq.ContextTerminated, StageError):
            try:
                node.close()
            except (UserError, StageError) as error:
                log.error("%s", error)
        finally:
            for link in (inbox, *outputs):
                link.close()
