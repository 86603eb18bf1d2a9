"""The sending end of a link between hosts. Viewers ask for each frame, so nothing queues up for them."""

import logging
import os
import socket as sockets
import stat
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from time import monotonic
from typing import Any

import zmq

from enhstream.errors import StageError, UserError
from enhstream.stream import wire
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.remote import keys
from enhstream.stream.remote.endpoint import Endpoint, Rejections
from enhstream.stream.wire import Message, Signal, WireError

log = logging.getLogger("enhstream")

MAX_VIEWERS = 256
MAX_REQUEST_BYTES = 1 << 16
PROBE_MS = 500
GRACE_SECONDS = 0.5
"""How long viewers get to join a very short run, and to take their leave of any."""

_STOP = Signal("stop")
_PROBE = wire.encode(Signal("ready"))
_TAKEN = wire.encode(Signal("refused", "this lossless stream already has its one receiver"))


@dataclass
class _Item:
    number: int
    message: Message
    parts: list[Any] | None = None
    """Encoded when the first viewer needs it."""


@dataclass
class _Viewer:
    sent: int = 0
    """The number of the last item that it got."""
    asking: bool = True


class Publisher:
    """Offers the current stream's beginning, newest frame and end to any number of viewers.

    A stream that is not live is lossless: it has one viewer, and `publish` waits for it.
    """

    def __init__(
        self, endpoint: Endpoint, encode: Callable[[Message], list[Any]], stopping: threading.Event
    ) -> None:
        self.rejections = Rejections()
        self._encode, self._stopping = encode, stopping
        self._changed = threading.Condition()
        self._offered: tuple[_Item, ...] = ()
        self._published = self._delivered = 0
        self._lossless = False
        self._viewers: dict[bytes, _Viewer] = {}
        self._error: Exception | None = None
        self._closing = False
        with ExitStack() as opened:
            context = zmq.Context()
            opened.callback(context.destroy, linger=0)
            self._socket = endpoint.socket(context, zmq.ROUTER, MAX_REQUEST_BYTES)
            self._socket.router_mandatory = True
            self._guard = keys.Guard(self._socket, endpoint.keys) if endpoint.keys else None
            opened.callback(self._socket.close)  # before the guard's
            self.address = _bind(self._socket, endpoint.address, opened)
            self._bell, self._ear = context.socket(zmq.PAIR), context.socket(zmq.PAIR)
            self._ear.bind("inproc://bell")
            self._bell.connect("inproc://bell")
            self._opened = opened.pop_all()
        self._joined_by = monotonic() + GRACE_SECONDS
        self._thread = threading.Thread(target=self._serve, name="publisher", daemon=True)
        self._thread.start()

    def publish(self, message: Message) -> None:
        """After a stop signal, which ends the viewers, only a new stream may follow."""
        with self._changed:
            self._await(lambda: self._delivered == self._published)
            if isinstance(message, Stream):
                self._offered, self._lossless = (), not message.live
            elif isinstance(message, Frame):
                self._offered = self._offered[:1]
            self._published += 1
            self._offered += (_Item(self._published, message),)
        self._ring()

    def close(self) -> None:
        try:
            with self._changed:
                if self._is_over() and not self._error:
                    self._await(lambda: self._delivered == self._published and not self._viewers)
                    self._changed.wait_for(lambda: False, self._joined_by - monotonic())
                    self._changed.wait_for(lambda: not self._viewers, GRACE_SECONDS)
        finally:
            self._closing = True
            self._ring()
            self._thread.join()
            self._opened.close()

    def _await(self, done: Callable[[], bool]) -> None:
        """Wait for a lossless stream's receiver. Once the run is stopping, a silent one is given up."""
        while self._lossless and not self._changed.wait_for(lambda: self._error or done(), GRACE_SECONDS):
            if self._stopping.is_set():
                self._closing, self._lossless = True, False
        if self._error:
            raise self._error

    def _ring(self) -> None:
        with suppress(zmq.Again):
            self._bell.send(b"", zmq.NOBLOCK)

    def _is_over(self) -> bool:
        return any(item.message == _STOP for item in self._offered[-1:]) and not self._closing

    def _serve(self) -> None:
        poller = zmq.Poller()
        poller.register(self._socket, zmq.POLLIN)
        poller.register(self._ear, zmq.POLLIN)
        if self._guard:
            poller.register(self._guard.questions, zmq.POLLIN)
        try:
            while True:
                ready = dict(poller.poll(PROBE_MS if self._lossless else None))
                if self._closing:
                    return
                if self._ear in ready:
                    self._ear.recv()
                if self._guard and self._guard.questions in ready:
                    self._guard.answer()
                if self._socket in ready:
                    self._listen()
                for identity, viewer in list(self._viewers.items()):
                    if not ready:
                        self._send(identity, _PROBE)  # only a send reveals that a peer has gone
                    self._update(identity, viewer)
                with self._changed:
                    self._changed.notify_all()
        except Exception as error:
            with self._changed:
                self._error = error
                self._changed.notify_all()

    def _listen(self) -> None:
        identity, *parts = self._socket.recv_multipart()
        try:
            request = wire.decode(parts, max_bytes=0)
            if not isinstance(request, Signal) or request.what not in ("ready", "stop"):
                raise WireError("a viewer can only ask for a frame or leave")
        except WireError as error:
            return self.rejections.add(error)
        if request.what == "stop":
            return self._forget(identity)
        # The most recent to ask comes last, so those that vanished without a word are the first to go.
        viewer = self._viewers.pop(identity, None) or _Viewer()
        viewer.asking, self._viewers[identity] = True, viewer
        if len(self._viewers) > MAX_VIEWERS:
            del self._viewers[next(iter(self._viewers))]

    def _update(self, identity: bytes, viewer: _Viewer) -> None:
        """Send a viewer what it has not had. The last frame goes unasked, so that a slow viewer gets it."""
        with self._changed:
            offered, lossless, over = self._offered, self._lossless, self._is_over()
        if lossless and viewer.sent < self._delivered:
            del self._viewers[identity]
            self._send(identity, _TAKEN)
        elif viewer.asking or over:
            for item in (item for item in offered if item.number > viewer.sent):
                item.parts = item.parts or self._encode(item.message)
                if not self._send(identity, item.parts):
                    return
                viewer.sent = self._delivered = item.number
                viewer.asking = viewer.asking and not isinstance(item.message, Frame)

    def _send(self, identity: bytes, parts: list[Any]) -> bool:
        try:
            self._socket.send_multipart([identity, *parts], zmq.NOBLOCK, copy=False)
        except zmq.ZMQError as error:
            if error.errno == zmq.EHOSTUNREACH or parts is not _PROBE:
                self._forget(identity, vanished=True)
            return False
        return True

    def _forget(self, identity: bytes, vanished: bool = False) -> None:
        viewer = self._viewers.pop(identity, None)
        if self._lossless and viewer and viewer.sent and (vanished or not self._is_over()):
            raise StageError(f"the receiver of {self.address} left before the end of a lossless stream")


def _bind(socket: zmq.Socket, address: str, opened: ExitStack) -> str:
    path = address.removeprefix("ipc://")
    if path != address and os.path.lexists(path) and not stat.S_ISSOCK(os.lstat(path).st_mode):
        raise UserError(f"cannot listen at {address}: that would replace a file. Choose another address")
    if path != address and _is_answered(path):
        raise UserError(f"cannot listen at {address}: another sender is there. Choose another address")
    try:
        socket.bind(address)
    except zmq.ZMQError as error:
        cause = error.strerror.partition(" (addr")[0]
        raise UserError(f"cannot listen at {address}: {cause}. Choose another port or address") from None
    if path != address and os.path.exists(path):
        os.chmod(path, 0o600)
        opened.callback(_remove, path)
    return socket.getsockopt_string(zmq.LAST_ENDPOINT)


def _is_answered(path: str) -> bool:
    """ZeroMQ would take the path from whoever has it."""
    with suppress(OSError, AttributeError), sockets.socket(sockets.AF_UNIX) as probe:
        probe.settimeout(1)
        probe.connect(path)
        return True
    return False


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
