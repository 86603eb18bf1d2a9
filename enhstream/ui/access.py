"""Where the console listens, and who may use it."""

import logging
import os
import re
import secrets
import socket
from contextlib import suppress
from functools import partial
from ipaddress import ip_address
from pathlib import Path

from platformdirs import user_config_path

from enhstream.errors import UserError

log = logging.getLogger("enhstream")

PORT = 8765
_TOKEN = re.compile(r"[A-Za-z0-9_-]{16,200}")
_HOST_HEADER = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::[0-9]+)?")


def token(file: Path | None) -> str:
    """A new secret, or the one in `file`, which is made if it is missing."""
    fresh = secrets.token_urlsafe(16)
    if file is None:
        return fresh
    file = file.expanduser()
    try:
        with suppress(FileExistsError), open(file, "x", opener=partial(os.open, mode=0o600)) as new:
            new.write(fresh)
        kept = file.read_text(errors="replace").strip()
    except OSError as error:
        raise UserError(f"token_file {file}: {error.strerror}") from None
    if not _TOKEN.fullmatch(kept):
        raise UserError(f"token_file {file}: a token is 16 or more letters and digits. Name a new file")
    return kept


def listen(host: str, port: int | None) -> socket.socket:
    """A listening socket. Only a port that the user did not name gives way to a free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with suppress(OSError):
            return socket.create_server((host, PORT), family=family)
    try:
        return socket.create_server((host, port or 0), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise UserError(
            f"cannot listen on {host}, port {port or PORT}: {cause}. Set another web.port or web.host"
        ) from None


def folder() -> Path:
    """The user's own, for what lasts between runs."""
    return user_config_path("enhstream", appauthor=False)


def watch_token() -> str:
    """The secret of the picture-only address. It lasts, so that OBS need be told it only once."""
    try:
        folder().mkdir(0o700, parents=True, exist_ok=True)
        return token(folder() / "picture-token")
    except OSError, UserError:
        log.warning("%s cannot keep a secret, so the picture-only address will not last", folder())
        return token(None)


def root(listener: socket.socket) -> str:
    """How every address begins."""
    host, port = listener.getsockname()[:2]
    if not ip_address(host).is_loopback:
        log.warning("Other machines can reach the console, and its traffic is not encrypted.")
    if ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def is_own_user(connection: socket.socket) -> bool:
    """False if Linux says that another user of this machine has connected. Elsewhere they see no ticket."""
    ports = [f"{address[1]:04X}" for address in (connection.getpeername(), connection.getsockname())]
    rows = (
        line.split()
        for table in Path("/proc/net").glob("tcp*")
        for line in table.read_text().splitlines()[1:]
    )
    return all(int(row[7]) == os.getuid() for row in rows if [row[1][-4:], row[2][-4:]] == ports)


def is_own_page(host: str, origin: str | None, listening_on: str) -> bool:
    """Whether a request's Host and Origin headers rule out another site's page.

    A foreign name that resolves to this machine is DNS rebinding. A numeric address cannot be rebound.
    """
    found = _HOST_HEADER.fullmatch(host.lower())
    if not found or origin not in (None, f"http://{host}", f"https://{host}"):
        return False
    name, machine = found[1] or found[2], socket.gethostname().lower()
    with suppress(ValueError):
        return bool(ip_address(name))
    return name in ("localhost", listening_on.lower(), machine, f"{machine}.local")
