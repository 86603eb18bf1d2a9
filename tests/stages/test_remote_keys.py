import shutil
import stat
from contextlib import contextmanager

import pytest

from enhstream.errors import UserError
from enhstream.stream.remote.keys import generate
from tests.stages.driven import FED, SEEN, free_address, numbered, running


@pytest.fixture
def keys(tmp_path):
    for folder in "ours", "theirs":
        generate(tmp_path / folder)
    generate(tmp_path / "ours", "laptop")
    shutil.copytree(tmp_path / "theirs/viewer", tmp_path / "unlisted")
    shutil.copy(tmp_path / "ours/sender.key", tmp_path / "unlisted")
    return tmp_path


@contextmanager
def watching(keys, sender, client):
    address = free_address()
    send = {"address": address, "keys": sender and keys / sender}
    receive = {"address": address, "keys": client and keys / client}
    with running(FED, {"send": send}) as source, running({"receive": receive}, SEEN) as viewer:
        source.put(numbered(0))
        yield viewer


@pytest.mark.parametrize("client", ["ours", "ours/viewer", "ours/laptop"])
def test_allowed_clients_watch(keys, client):
    with watching(keys, "ours", client) as viewer:
        viewer.take()
        assert (viewer.take().mask == numbered(0).mask).all()


@pytest.mark.parametrize(
    ("sender", "client", "words"),
    [
        ("ours", "theirs", "does not accept the keys"),
        ("ours", "unlisted", "does not accept the keys"),
        (None, "ours", "does not accept the keys"),
        ("ours", None, "--keys DIR"),
        ("ours", "missing", "enhstream keygen"),
    ],
)
def test_a_wrong_key_gets_a_message_and_no_frame(keys, sender, client, words):
    with watching(keys, sender, client) as viewer, pytest.raises(UserError, match=words):
        viewer.result()
    assert viewer.runner.totals.frames == 0


def test_a_sender_needs_an_allow_list(keys):
    shutil.rmtree(keys / "ours/allowed")
    send = {"address": free_address(), "keys": keys / "ours"}
    with running(FED, {"send": send}) as source, pytest.raises(UserError, match="lists no client"):
        source.result()


def test_secrets_are_private_and_never_replaced(keys):
    secrets = {file: file.read_bytes() for file in (keys / "ours").rglob("*.key_secret")}
    assert [stat.S_IMODE(file.stat().st_mode) for file in secrets] == [0o600] * 3
    for name in "viewer", "allowed", "../out":
        with pytest.raises(UserError):
            generate(keys / "ours", name)
    generate(keys / "ours", "third")
    assert secrets == {file: file.read_bytes() for file in secrets}
