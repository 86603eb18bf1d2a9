"""One ZeroMQ link for `inproc://`, `ipc://` and `tcp://`."""

import itertools
from collections.abc import Collection
from weakref import WeakKeyDictionary

import zmq

from enhstream.stream import wire
from enhstream.stream.frame import Frame
from enhstream.stream.wire import Message

# Within a process only a ticket crosses the socket, and the message itself waits here, uncopied.
_waiting: WeakKeyDictionary[zmq.Context, dict[bytes, Message]] = WeakKeyDictionary()
_tickets = itertools.count()


class Link:
    """One end of a one-way, ordered link. Credit bounds what is in flight, so sending never blocks."""

    def __init__(self, context: zmq.Context, kind: int, layers: Collection[str] | None = None) -> None:
        """`layers` are the only ones that cross to another process; the default is all."""
        self.socket = context.socket(kind)
        self.socket.hwm = 0
        self.socket.linger = 1000
        self._waiting = _waiting.setdefault(context, {})
        self._layers = layers
        self._in_process = False

    def bind(self, address: str) -> str:
        """Listen at `address`, and return it with any `*` port filled in."""
        self.socket.bind(address)
        self._in_process = address.startswith("inproc://")
        return self.socket.last_endpoint.decode()

    def connect(self, address: str) -> None:
        self.socket.connect(address)
        self._in_process = address.startswith("inproc://")

    def send(self, message: Message) -> None:
        if self._in_process:
            ticket = b"%d" % next(_tickets)
            self._waiting[ticket] = message
            self.socket.send(ticket)
            return
        if isinstance(message, Frame) and self._layers is not None:
            message = message.only(self._layers)
        self.socket.send_multipart(wire.encode(message), copy=False)

    def receive(self) -> Message:
        if self._in_process:
            return self._waiting.pop(self.socket.recv())
        return wire.decode([part.buffer for part in self.socket.recv_multipart(copy=False)])

    def close(self) -> None:
        self.socket.close()
