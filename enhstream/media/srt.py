"""Send bytes over SRT. PyAV is built without that protocol, so the program `ffmpeg` passes them on."""

import io
import shutil
import subprocess
from contextlib import suppress
from typing import Any

from enhstream.errors import UserError

_MESSAGE = 7 * 188
"""Receivers want whole MPEG-TS packets in each message."""
_FILLER = b"\x47\x1f\xff\x10".ljust(188, b"\xff") * 7
_LAST_SECONDS = 2


def check_program() -> None:
    program = shutil.which("ffmpeg")
    if (
        not program
        or b"srt" not in subprocess.run([program, "-protocols"], capture_output=True).stdout.split()
    ):
        raise UserError(
            "srt:// needs the program ffmpeg, built with libsrt, on PATH; rtsp:// and rtmp:// do not"
        )


class Srt(io.RawIOBase):
    def __init__(self, url: str) -> None:
        sizes = f"-blocksize {_MESSAGE} -raw_packet_size {_MESSAGE} -probesize 32"
        options = f"-nostdin -nostats -f data {sizes} -i pipe:0 -map 0 -c copy -flush_packets 1 -f data"
        # In a session of its own, so that Ctrl-C lets the last frames through.
        self._process: Any = subprocess.Popen(
            ["ffmpeg", *options.split(), url],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )

    def connect(self) -> None:
        """What ffmpeg says holds the whole address, so it is never passed on."""
        self.write(_FILLER * 4)
        with self._process.stderr as words:
            if not any(line.startswith(b"Output #0") for line in words):
                raise UserError("no answer, or the stream is refused")

    def write(self, data: Any) -> int:
        for first in range(0, len(data), _MESSAGE):
            self._process.stdin.write(data[first : first + _MESSAGE])
        return len(data)

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_LAST_SECONDS)
        self._process.kill()
        self._process.wait()
