"""CURVE keys in a folder.

DIR/sender.key_secret   stays with the sender
DIR/allowed/NAME.key    the allow-list: one public key for each client
DIR/NAME/               what that client needs: sender.key and client.key_secret
"""

import logging
import re
import shutil
import tempfile
from pathlib import Path

import zmq
from zmq.auth.certs import create_certificates, load_certificate
from zmq.utils import z85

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


class Guard:
    """Encrypts a sender's socket, and lets in only the clients on its allow-list (ZeroMQ's RFC 27).

    Call `answer` whenever `questions` can be read. Close that last: without it, CURVE lets everyone in.
    """

    def __init__(self, socket: zmq.Socket, folder: Path) -> None:
        socket.curve_publickey, socket.curve_secretkey = _read(folder / "sender.key_secret")
        socket.curve_server = True
        self._folder, self._last_refused = folder / _ALLOWED, b""
        self._allowed = {z85.decode(_read(file)[0]) for file in self._folder.glob("*.key")}
        if not self._allowed:
            raise UserError(
                f"{self._folder} lists no client. Add one with 'enhstream keygen DIR --client NAME'"
            )
        self.questions = socket.context.socket(zmq.REP)
        self.questions.bind("inproc://zeromq.zap.01")

    def answer(self) -> None:
        version, number, _, _, _, mechanism, *credentials = self.questions.recv_multipart()
        key = b"".join(credentials)
        is_allowed = mechanism == b"CURVE" and key in self._allowed
        if not is_allowed and key != self._last_refused:
            self._last_refused = key
            log.warning("refused a client whose key is not in %s", self._folder)
        self.questions.send_multipart([version, number, b"200" if is_allowed else b"400", b"", b"", b""])


def present(socket: zmq.Socket, folder: Path) -> None:
    """Give a client's socket its keys. The sender's whole folder stands for its default client."""
    if (folder / DEFAULT_CLIENT).is_dir():
        folder /= DEFAULT_CLIENT
    socket.curve_publickey, socket.curve_secretkey = _read(folder / "client.key_secret")
    socket.curve_serverkey = _read(folder / "sender.key")[0]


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
    except OSError, ValueError, IndexError, zmq.ZMQError:
        raise UserError(f"{file} is missing or is not a key. Make keys with 'enhstream keygen DIR'") from None
    return public, secret or b""
