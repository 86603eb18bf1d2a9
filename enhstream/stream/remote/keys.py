"""CURVE keys in a folder.

DIR/sender.key_secret   stays with the sender
DIR/allowed/NAME.key    the allow-list: one public key for each client
DIR/NAME/               what that client needs: sender.key and client.key_secret
"""

import logging
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import zmq
from zmq.auth.certs import create_certificates, load_certificate

from enhstream.errors import UserError

log = logging.getLogger("enhstream")

DEFAULT_CLIENT = "viewer"
_ALLOWED = "allowed"


def generate(folder: Path, client: str = DEFAULT_CLIENT) -> Path:
    """Add a client to `folder`, and a sender's key if it has none. Returns the client's own folder."""
    if not re.fullmatch(r"\w[\w-]*", client) or client.lower() == _ALLOWED:
        raise UserError(f"a client cannot be named '{client}'; use letters, digits and hyphens")
    own, listed = folder / client, folder / _ALLOWED / f"{client}.key"
    try:
        if own.exists() or listed.exists():
            raise UserError(f"{folder} already has keys for '{client}'. Add another with --client NAME")
        for made in (folder, listed.parent, own):
            made.mkdir(0o700, parents=True, exist_ok=True)
        if not (folder / "sender.key_secret").exists():
            _new_pair(folder / "sender.key", folder / "sender.key_secret")
        shutil.copyfile(folder / "sender.key", own / "sender.key")
        _new_pair(listed, own / "client.key_secret")
    except OSError as error:
        raise UserError(f"{error.filename}: {error.strerror}") from None
    return own


@contextmanager
def guarding(socket: zmq.Socket, folder: Path) -> Iterator[None]:
    """Encrypt a sender's socket, and let in only the clients on its allow-list."""
    from zmq.auth.thread import ThreadAuthenticator

    socket.curve_publickey, socket.curve_secretkey = _read(folder / "sender.key_secret")
    socket.curve_server = True
    allowed = _AllowList(folder / _ALLOWED)
    authenticator = ThreadAuthenticator(socket.context)
    authenticator.configure_curve_callback(credentials_provider=allowed)
    authenticator.start()
    try:
        yield
    finally:
        socket.close()  # first, for with no authenticator CURVE lets everyone in
        authenticator.stop()


def present(socket: zmq.Socket, folder: Path) -> None:
    """Give a client's socket its keys. The sender's whole folder stands for its default client."""
    if (folder / DEFAULT_CLIENT).is_dir():
        folder /= DEFAULT_CLIENT
    socket.curve_publickey, socket.curve_secretkey = _read(folder / "client.key_secret")
    socket.curve_serverkey = _read(folder / "sender.key")[0]


class _AllowList:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._keys = {_read(file)[0] for file in folder.glob("*.key")}
        self._last_refused = b""
        if not self._keys:
            raise UserError(f"{folder} lists no client. Add one with 'enhstream keygen DIR --client NAME'")

    def callback(self, domain: str, key: bytes) -> bool:
        if key not in self._keys and key != self._last_refused:
            self._last_refused = key
            log.warning("refused a client whose key is not in %s", self._folder)
        return key in self._keys


def _new_pair(public: Path, secret: Path) -> None:
    with tempfile.TemporaryDirectory(dir=secret.parent) as private:
        new_public, new_secret = map(Path, create_certificates(private, "new"))
        new_secret.chmod(0o600)
        new_public.replace(public)
        new_secret.replace(secret)


def _read(file: Path) -> tuple[bytes, bytes]:
    """The public key in a certificate, and its secret key or b""."""
    try:
        public, secret = load_certificate(file)
        if len(public) != 40 or (file.suffix == ".key_secret" and zmq.curve_public(secret or b"") != public):
            raise ValueError
    except (OSError, ValueError, IndexError, zmq.ZMQError):
        raise UserError(f"{file} is missing or is not a key. Make keys with 'enhstream keygen DIR'") from None
    return public, secret or b""
