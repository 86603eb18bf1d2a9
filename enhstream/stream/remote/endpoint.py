"""ZeroMQ addresses that users type, and the sockets that face other hosts."""

import logging
import re
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

import zmq

from enhstream.errors import UserError

log = logging.getLogger("enhstream")

DEFAULT_ADDRESS = "tcp://127.0.0.1:5555"
_ADDRESS = re.compile(r"tcp://(?P<host>\[[0-9a-fA-F:.]+\]|[\w.-]+|\*):(?P<port>[0-9]{1,5}|\*)|ipc://.+")


@dataclass(frozen=True)
class Endpoint:
    """An address that is on this machine, or has keys, or was declared insecure."""

    address: str
    keys: Path | None

    @classmethod
    def checked(cls, address: str, keys: Path | None, insecure: bool, stage: str) -> Endpoint:
        found = _ADDRESS.fullmatch(address)
        if not found or (found["port"] not in (None, "*") and int(found["port"]) > 65535):
            raise UserError(
                f"'{address}' should be tcp://HOST:PORT, such as {DEFAULT_ADDRESS}, or ipc://PATH"
            )
        if found["host"] and not (keys or insecure or _is_loopback(found["host"])):
            raise UserError(
                f"{address} is beyond this machine. Make keys with 'enhstream keygen DIR' and set "
                f"{stage}.keys=DIR, or set {stage}.insecure=true for no encryption and no check of the peer"
            )
        # ZeroMQ binds to numbers only.
        return cls(address.replace("tcp://localhost:", "tcp://127.0.0.1:"), keys and keys.expanduser())

    def socket(self, context: zmq.Context, kind: int, max_part_bytes: int) -> zmq.Socket:
        socket = context.socket(kind)
        socket.linger = 0
        socket.hwm = 16
        socket.maxmsgsize = max_part_bytes
        socket.ipv6 = self.address.startswith("tcp://[")
        # Notices a peer that lost power. ZeroMQ's heartbeats would also cut off a large frame on a slow line.
        socket.tcp_keepalive, socket.tcp_keepalive_idle = 1, 5
        socket.tcp_keepalive_intvl, socket.tcp_keepalive_cnt = 2, 3
        return socket


class Rejections:
    """Counts bad messages. Only the 1st, 10th, 100th… is logged, so that a peer cannot flood the log."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, reason: object) -> None:
        self.count += 1
        if str(self.count).rstrip("0") == "1":
            log.warning("rejected a message (%d so far): %s", self.count, reason)


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host.strip("[]")).is_loopback
    return host == "localhost"
