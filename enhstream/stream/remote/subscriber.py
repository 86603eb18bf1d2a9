"""The receiving end of a link between hosts."""

import logging
import threading
from collections.abc import Iterator
from contextlib import suppress
from uuid import uuid4

import zmq
from zmq.utils.monitor import recv_monitor_message

from enhstream.errors import UserError
from enhstream.stream import wire
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.remote import keys
from enhstream.stream.remote.endpoint import Endpoint, Rejections
from enhstream.stream.wire import Signal, WireError

log = logging.getLogger("enhstream")

WATCH_MS = 100
"""How often a wait looks up to see whether the run is stopping."""
HANDSHAKES = 3
"""One failed handshake may be a sender that was just leaving; so many in a row are a wrong key."""

_ASK, _LEAVE = wire.encode(Signal("ready")), wire.encode(Signal("stop"))
_REFUSALS = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL


class Subscriber:
    """Asks a publisher for one frame at a time, and waits for it whenever it is away."""

    def __init__(self, endpoint: Endpoint, max_bytes: int, stopping: threading.Event) -> None:
        self.rejections = Rejections()
        self._endpoint, self._max_bytes, self._stopping = endpoint, max_bytes, stopping
        self._failed_handshakes = 0
        self._context = zmq.Context()
        try:
            self._connect()
        except UserError:
            self._context.destroy(linger=0)
            raise

    def messages(self) -> Iterator[Stream | Frame | End | None]:
        """What the sender sends until it says stop, with None where the connection broke."""
        lossless = False
        while not self._stopping.is_set():
            ready = dict(self._poller.poll(WATCH_MS))
            if self._socket not in ready:
                if self._broken:  # only now, with all that came before the break read
                    self._reconnect()
                    yield None
                elif ready:
                    self._note(recv_monitor_message(self._events)["event"])
                continue
            message = self._receive()
            if isinstance(message, Signal) and message.what == "stop":
                return
            if isinstance(message, Signal) and message.what != "ready":
                raise UserError(f"{self._endpoint.address} refuses: {message.text!r:.200}")
            if isinstance(message, Stream):
                lossless = not message.live
            # A lossless frame cannot grow stale, so the next one may travel while this one is worked on.
            if isinstance(message, Frame) and lossless:
                self._tell(_ASK)
            if isinstance(message, Stream | Frame | End):
                yield message
            if message is None or (isinstance(message, Frame) and not lossless):
                self._tell(_ASK)

    def close(self) -> None:
        self._tell(_LEAVE)
        self._context.destroy(linger=WATCH_MS if self.connected else 0)

    def _connect(self) -> None:
        self.connected = self._broken = False
        self._socket = self._endpoint.socket(self._context, zmq.DEALER, self._max_bytes)
        if self._endpoint.keys:
            keys.present(self._socket, self._endpoint.keys)
        self._events = self._socket.get_monitor_socket(addr=f"inproc://events-{uuid4()}")
        self._poller = zmq.Poller()
        self._poller.register(self._socket, zmq.POLLIN)
        self._poller.register(self._events, zmq.POLLIN)
        try:
            self._socket.connect(self._endpoint.address)
        except zmq.ZMQError:
            raise UserError(
                f"cannot connect to {self._endpoint.address}: name the sender's host and port"
            ) from None
        self._tell(_ASK)

    def _reconnect(self) -> None:
        """ZeroMQ's own reconnecting would not repeat the request that was lost with the connection."""
        self._socket.disable_monitor()
        self._events.close(linger=0)
        self._socket.close()
        self._stopping.wait(WATCH_MS / 1000)
        self._connect()

    def _tell(self, parts: list[bytes]) -> None:
        with suppress(zmq.Again):
            self._socket.send_multipart(parts, zmq.NOBLOCK)

    def _receive(self) -> wire.Message | None:
        try:
            return wire.decode(
                [part.buffer for part in self._socket.recv_multipart(copy=False)], self._max_bytes
            )
        except WireError as error:
            self.rejections.add(error)
            return None

    def _note(self, event: int) -> None:
        if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
            self.connected, self._failed_handshakes = True, 0
        elif event & _REFUSALS:
            self._handshake_failed(certain=True)
        elif event == zmq.EVENT_DISCONNECTED:
            self._broken = True
            if not self.connected:
                self._handshake_failed(certain=False)
            elif not self._events.poll(10 * WATCH_MS):
                # ZeroMQ announces a retry at once, unless it hung up itself over what it was sent.
                self.rejections.add(f"it is not ZeroMQ's, or is larger than {self._max_bytes} bytes")

    def _handshake_failed(self, certain: bool) -> None:
        self._failed_handshakes += 1
        if not certain and self._failed_handshakes != HANDSHAKES:
            return
        address, folder = self._endpoint.address, self._endpoint.keys
        if folder:
            raise UserError(
                f"{address} does not accept the keys in {folder}. The sender needs the folder that they came "
                "from, with this client in allowed/"
            )
        problem = (
            f"{address} hangs up. Check that a `send` stage listens there; if it has keys, add --keys DIR"
        )
        if certain:
            raise UserError(problem)
        log.warning("%s", problem)  # a tunnel with no sender behind it yet does the same
