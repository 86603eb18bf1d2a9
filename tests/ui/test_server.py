import asyncio
import json
import logging
import queue
import socket
import stat
import struct
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import aiohttp
import cv2
import numpy as np
import pytest

from enhstream.errors import UserError
from enhstream.stream.frame import Stream
from enhstream.ui import access, screen
from tests.stages.driven import FED, SEEN, numbered, running
from tests.ui.painter import console

PATHS = [
    "",
    "picture",
    "console.js",
    "frames",
    "state",
    "controls",
    "snapshot.png",
    "settings.yaml",
    "command",
]


def request(address, body=None, **headers):
    url = urlsplit(address)
    connection = HTTPConnection(url.netloc)
    connection.request("GET" if body is None else "POST", url.path, body and json.dumps(body), headers)
    with connection.getresponse() as response:
        answer = response.status, response.read()
    connection.close()
    return answer


def watch(address, script):
    """Run `script(connect)`; each connection is a function that fetches the next frame's header."""

    async def main():
        async with aiohttp.ClientSession() as session:

            async def connect():
                frames = await session.ws_connect(address + "frames")

                async def fetch():
                    await frames.send_str("next")
                    packet = await frames.receive_bytes()
                    return json.loads(packet[4 : 4 + struct.unpack_from(">I", packet)[0]])

                return fetch

            return await script(connect)

    return asyncio.run(main())


@pytest.fixture(scope="module")
def address():
    async def first_frame(connect):
        await (await connect())()

    with console() as (run, address):
        run.put(numbered(0))
        watch(address, first_frame)
        yield address


@pytest.mark.parametrize("path", PATHS)
def test_nothing_is_served_without_the_token_or_to_another_site(address, path):
    root, body = address.rsplit("/", 2)[0], {"type": "reset"} if path == "command" else None
    assert request(address + path, body)[0] != 403
    for wrong in f"{root}/", f"{address[:-2]}/", f"{root}/%C3%A9/":
        assert request(wrong + path, body)[0] == 403
    for headers in (
        {"Host": "rebound.invalid"},
        {"Host": "rebound.invalid", "Origin": "http://rebound.invalid"},
        {"Origin": "http://other.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert request(address + path, body, **headers)[0] == 403


def test_only_the_page_s_own_files_are_served(address):
    assert request(address, Host="localhost:9000", Origin="http://localhost:9000")[0] == 200
    assert {request(address + path)[0] for path in ("../sink.py", "..%2Fsink.py")} == {404}


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"stage": "painter", "parameter": "path", "value": "other.txt"}, "cannot be changed"),
        ({"stage": "web", "parameter": "quality", "value": 5}, "cannot be changed"),
        ({"stage": "fed", "parameter": "window", "value": 5}, "cannot be changed"),
        ({"stage": "nobody", "parameter": "red", "value": 5}, "cannot be changed"),
        ({"stage": "painter", "parameter": "red", "value": 256}, "less than or equal to 255"),
        ({"stage": "painter", "parameter": "red", "value": [1]}, "not a command"),
        ({"type": "click", "x": 64, "y": 0, "subject": True}, "outside the 64×48 picture"),
        ({"type": "click", "x": 0, "y": -1, "subject": True}, "outside the 64×48 picture"),
        ({"type": "click", "x": float("nan"), "y": 0, "subject": True}, "not a command"),
        ({"type": "launch"}, "not a command"),
    ],
)
def test_commands_that_the_page_does_not_offer_are_refused(address, body, words):
    before = request(address + "settings.yaml")
    status, text = request(address + "command", {"type": "set", **body})
    assert status == 400 and words in text.decode()
    assert request(address + "settings.yaml") == before


def test_a_snapshot_is_exact(address):
    png = np.frombuffer(request(address + "snapshot.png")[1], np.uint8)
    np.testing.assert_array_equal(cv2.imdecode(png, cv2.IMREAD_COLOR_RGB), np.full((48, 64, 3), (200, 0, 0)))


def test_frames_are_encoded_once_and_only_when_asked_for(monkeypatch):
    encoded, compress = [], screen.compress
    monkeypatch.setattr(screen, "compress", lambda *how: encoded.append(how[0].shape) or compress(*how))

    def play(indices):
        for index in indices:
            run.put(numbered(index))
            assert run.take().index == index

    async def script(connect):
        play(range(5))
        assert not encoded
        viewers = [await connect() for _ in range(3)]
        assert [(await fetch())["index"] for fetch in viewers] == [4, 4, 4]
        play(range(5, 30))  # while every viewer is frozen
        header = await viewers[0]()
        assert (header["index"], header["width"], header["height"]) == (29, 64, 48)

    with running(FED, {"web": {"port": 0, "browser": False, "size": 32}}, SEEN) as run:
        run.put(Stream(live=True))
        run.take()
        watch(run.stages["web"].address, script)
        controls = json.loads(request(run.stages["web"].address + "controls")[1])
        assert not any(controls[offer] for offer in ("stages", "methods", "clicks", "resets"))
    assert encoded == [(24, 32, 3)] * 2


def test_a_busy_default_port_gives_way_and_a_named_one_does_not(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "enhstream")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        monkeypatch.setattr(access, "PORT", busy.getsockname()[1])
        with console(port=None) as (_, address):
            assert urlsplit(address).hostname == "127.0.0.1" and urlsplit(address).port != access.PORT
            assert address in caplog.text
        with console(port=access.PORT) as (run, _), pytest.raises(UserError, match=r"in use.*web\.port"):
            run.result()


def test_the_token_is_new_in_each_run_unless_it_is_kept_in_a_file(tmp_path):
    file = tmp_path / "token"
    assert access.token(None) != access.token(None)
    assert access.token(file) == access.token(file) and stat.S_IMODE(file.stat().st_mode) == 0o600
    file.write_text("1234")
    with pytest.raises(UserError, match="16 or more"):
        access.token(file)


def test_loading_the_stage_does_not_import_the_server():
    code = "import sys, enhstream.ui.sink; sys.exit('aiohttp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_picture_only_address_lasts_and_cannot_steer():
    with console() as (run, address):
        first = run.stages["web"].picture_address
        root = first.removesuffix("picture")
        assert request(first)[0] == 200 and request(f"{first}/")[0] == 302 and root != address
        assert request(root + "command", {"type": "reset"})[0] in (404, 405)
        assert {request(root + path)[0] for path in ("", "state", "controls", "settings.yaml")} == {404}
    with console() as (run, other):
        assert urlsplit(run.stages["web"].picture_address).path == urlsplit(first).path
        assert urlsplit(other).path != urlsplit(address).path


def test_the_browser_gets_a_ticket_that_serves_once_and_only_its_user(monkeypatch):
    opened = queue.Queue()
    monkeypatch.setenv("DISPLAY", ":9")
    monkeypatch.setattr("webbrowser.open", opened.put)
    with console(browser=True) as (_, address):
        ticket = opened.get(timeout=60)
        assert urlsplit(address).path.strip("/") not in ticket
        with monkeypatch.context() as as_another_user:
            as_another_user.setattr("os.getuid", lambda: 54321)
            assert request(ticket)[0] == 403
        assert [request(ticket)[0] for _ in range(2)] == [302, 403]
