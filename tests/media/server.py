"""mediamtx, a real streaming server, with all that it listens to on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

SECRET = "hunter2"


def free_ports(count):
    with ExitStack() as held:
        return [
            held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class MediaServer:
    """It runs inside `with`, as often as wanted. Only `me` may publish or read, but WebRTC is open."""

    def __init__(self, folder, transport="tcp", **settings):
        places = os.pathsep.join([os.environ["PATH"], str(Path(sys.prefix, "mediamtx", "bin"))])
        self._program = shutil.which("mediamtx", path=places) or pytest.skip("mediamtx is not installed")
        names = ("rtsp", "rtsps", "rtmp", "rtmps", "srt", "webrtc", "webrtcLocalUDP", "rtp")
        self.ports = ports = dict(zip(names, free_ports(len(names)), strict=True))
        ports |= {"rtp": ports["rtp"] & ~1, "rtcp": ports["rtp"] | 1}
        rights = [{"action": "publish"}, {"action": "read"}]
        users = [{"user": "me", "pass": SECRET, "permissions": rights}]
        users += [{"user": "any", "permissions": rights[1:]}] * settings.get("webrtc", False)
        config = {f"{name}Address": f"127.0.0.1:{port}" for name, port in ports.items()}
        config |= {"hls": False, "webrtc": False, "rtspTransports": [transport], "authInternalUsers": users}
        config |= {"webrtcIPsFromInterfaces": False, "webrtcAdditionalHosts": ["127.0.0.1"]}
        config |= {"webrtcICEServers2": [], "paths": {"all_others": None}, **settings}
        self._config = folder / "mediamtx.yml"
        self._config.write_text(json.dumps(config))

    def __enter__(self):
        self._process = subprocess.Popen(
            [self._program, self._config], stdout=subprocess.PIPE, text=True, cwd=self._config.parent
        )
        self.hear("[SRT]")  # the last to start
        return self

    def __exit__(self, *exception):
        with self._process:
            self._process.kill()

    @contextmanager
    def frozen(self):
        self._process.send_signal(signal.SIGSTOP)
        yield
        self._process.send_signal(signal.SIGCONT)

    def url(self, scheme="rtsp", action="publish", password=SECRET):
        place = f"127.0.0.1:{self.ports[scheme]}"
        return {
            "rtsp": f"{scheme}://me:{password}@{place}/live/cam",
            "rtmp": f"{scheme}://{place}/live/cam?user=me&pass={password}",
            "srt": f"srt://{place}?streamid={action}:live/cam:me:{password}",
        }[scheme[:4]]

    def hear(self, words):
        lines = []
        assert any(words in line or lines.append(line) for line in self._process.stdout), lines
