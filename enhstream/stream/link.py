"""One ZeroMQ link between two stages, in one process or in two."""

import base64
import io
import itertools
import json
from collections.abc import Collection, Iterator
from dataclasses import asdict
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import zmq

from enhstream.stream import wire
from enhstream.stream.commands import Request, Set
from enhstream.stream.frame import Frame
from enhstream.stream.node import Message
from enhstream.stream.packet import Packet

STOP = wire.Signal("stop")

# Within a process only a ticket crosses the socket, and the message itself waits here, uncopied.
_waiting: WeakKeyDictionary[zmq.Context, dict[bytes, Message]] = WeakKeyDictionary()
_tickets = itertools.count()


class Link:
    """One end of a one-way, ordered link. Credit bounds what is in flight, so sending never blocks."""

    def __init__(
        self, context: zmq.Context, kind: int, layers: Collection[str] = ("*",), sides: Collection[str] = ()
    ) -> None:
        """`layers` and `sides` are the only ones that cross to another process."""
        self.socket = context.socket(kind)
        self.socket.hwm = 0
        self.socket.linger = 1000
        self._waiting = _waiting.setdefault(context, {})
        self._layers, self._sides = layers, sides
        self._in_process = False

    def bind(self, address: str) -> str:
        """Listen at `address`, and return it with any `*` port filled in."""
        self.socket.bind(address)
        self._in_process = address.startswith("inproc://")
        return self.socket.last_endpoint.decode()

    def connect(self, address: str) -> Link:
        self.socket.connect(address)
        self._in_process = address.startswith("inproc://")
        return self

    def send(self, message: Message) -> None:
        if self._in_process:
            ticket = b"%d" % next(_tickets)
            self._waiting[ticket] = message
            self.socket.send(ticket)
        elif isinstance(message, Packet):
            if message.settings:  # what the stages below read may change with their parameters
                self._layers = self._sides = ("*",)
            frame = message.frame if "*" in self._layers else message.frame.only(self._layers)
            sides = {
                name: side
                for name, side in message.sides.items()
                if name in self._sides or "*" in self._sides
            }
            self.socket.send_multipart(_encode(message._replace(frame=frame, sides=sides)), copy=False)
        else:
            self.socket.send_multipart([b"", *wire.encode(message)])

    def receive(self) -> Message:
        if self._in_process:
            return self._waiting.pop(self.socket.recv())
        control, *parts = (part.buffer for part in self.socket.recv_multipart(copy=False))
        message = _decode(bytes(control), parts) if control else wire.decode(parts)
        assert not isinstance(message, Frame)
        return message

    def __iter__(self) -> Iterator[Message]:
        """The messages up to the signal to stop."""
        return iter(self.receive, STOP)

    def close(self) -> None:
        self.socket.close()


def _encode(packet: Packet) -> list[Any]:
    """The control as JSON, then the frame and each side input in the wire format."""
    frames = [wire.encode(frame) for frame in (packet.frame, *packet.sides.values())]
    control = packet._asdict() | {
        "frame": [len(parts) for parts in frames],
        "sides": list(packet.sides),
        "settings": [asdict(setting) for setting in packet.settings],
        "requests": [asdict(request) for request in packet.requests],
    }
    return [json.dumps(control, default=_array_as_text).encode(), *itertools.chain(*frames)]


def _decode(text: bytes, parts: list[Any]) -> Packet:
    control, rest = json.loads(text, object_hook=_array_from_text), iter(parts)
    frame, *sides = (wire.decode(list(itertools.islice(rest, count))) for count in control["frame"])
    control |= {
        "frame": frame,
        "sides": dict(zip(control["sides"], sides, strict=True)),
        "settings": tuple(Set(**setting) for setting in control["settings"]),
        "requests": tuple(Request(**request) for request in control["requests"]),
    }
    return Packet(**control)


def _array_as_text(array: np.ndarray) -> dict[str, str]:
    np.save(file := io.BytesIO(), array, allow_pickle=False)
    return {".npy": base64.b64encode(file.getvalue()).decode()}


def _array_from_text(value: dict[str, Any]) -> Any:
    return np.load(io.BytesIO(base64.b64decode(value[".npy"]))) if ".npy" in value else value
