"""Slow branches, in threads. In a live stream they skip frames and are never waited for."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress

import zmq

from enhstream.stream.frame import Stream
from enhstream.stream.link import STOP, Link
from enhstream.stream.node import Message
from enhstream.stream.packet import Packet
from enhstream.stream.wire import Signal


def newest(inbox: Link) -> Iterator[Message]:
    """The link's messages, where a live frame that is still waiting gives way to the next."""
    waiting: deque[Message] = deque()
    changed = threading.Condition()

    def put(message: Message, live: bool = False) -> None:
        with changed:
            if live and isinstance(message, Packet) and waiting and isinstance(older := waiting[-1], Packet):
                waiting.pop()
                message = message._replace(settings=(), requests=()).commanded(
                    [*older.commands(), *message.commands()]
                )
            waiting.append(message)
            changed.notify()

    def read() -> None:
        live = False
        with closing(inbox), suppress(zmq.ContextTerminated):
            for message in inbox:
                live = message.live if isinstance(message, Stream) else live
                put(message, live)
        put(STOP)

    def take() -> Message:
        with changed:
            changed.wait_for(lambda: waiting)
            return waiting.popleft()

    threading.Thread(target=read, name="slow branch", daemon=True).start()
    return iter(take, STOP)


class Branch:
    """The link on which a stage gets the results of one that it samples."""

    def __init__(self, name: str, link: Link, slow: bool) -> None:
        self.name, self.link, self.slow = name, link, slow
        self._number = -1
        self.failed = self._stopped = False

    def news(self, packet: Packet, live: bool) -> Iterator[tuple[str, Packet]]:
        """The results that have come. A file waits for that of this very frame, so it is deterministic."""
        patient = not (live and self.slow)
        while not self.failed and (self._number < packet.number if patient else self.link.socket.poll(0)):
            message = self.link.receive()
            if isinstance(message, Packet):
                self._number = message.number
                yield self.name, message
            elif isinstance(message, Signal) and message.what != "ready":
                self.failed, self._stopped = True, message == STOP

    def drain(self) -> None:
        """Read to the end, since a link whose reader has gone would block its writer."""
        if not self._stopped:
            deque(self.link, maxlen=0)
