"""The sink that serves the browser console."""

import logging
import os
import sys
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

from pydantic import Field, PrivateAttr

from enhstream.stages.web import access
from enhstream.stages.web.screen import Screen
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.stage import Control, Sink

log = logging.getLogger("enhstream")


class Web(Sink):
    """Show the picture in a browser, with the pipeline's figures and controls."""

    steers = True

    host: str = Field(
        "127.0.0.1", min_length=1, description="Where to listen. 0.0.0.0 lets other machines in, unencrypted."
    )
    port: int | None = Field(
        None, ge=0, le=65535, description=f"The default is {access.PORT}, or a free port if that is busy."
    )
    token_file: Path | None = Field(
        None, description="Keep the address's secret in this file, so that it is the same in every run."
    )
    browser: bool = Field(True, description="Open the page when there is a desktop.")
    quality: int = Field(80, ge=1, le=100, description="JPEG quality of the live picture.")
    size: int = Field(1920, ge=16, le=8192, description="Shrink the live picture to this longest side.")

    _control: Control = PrivateAttr()
    _screen: Screen = PrivateAttr()
    _stop_serving: Callable[[], None] = PrivateAttr()
    _address: str = ""

    @property
    def address(self) -> str:
        """The console's address, token included, once open."""
        return self._address

    def attach(self, control: Control) -> None:
        self._control = control

    def open(self) -> None:
        from enhstream.stages.web.routes import console
        from enhstream.stages.web.server import serve

        token = access.token(self.token_file)
        listener = access.listen(self.host, self.port)
        self._address = access.address(listener, token)
        self._screen = Screen(self.quality, self.size)
        self._stop_serving = serve(console(self._screen, self._control, token, self.host), listener)
        log.info("Console: %s", self._address)
        if self.browser and _has_desktop():
            threading.Thread(target=webbrowser.open, args=[self._address], daemon=True).start()

    def begin(self, stream: Stream) -> None:
        self._screen.ended = False

    def process(self, frame: Frame) -> Frame:
        self._screen.show(frame)
        return frame

    def end(self, end: End) -> None:
        self._screen.ended = True

    def close(self) -> None:
        self._stop_serving()


def _has_desktop() -> bool:
    # Without one, `webbrowser` would start a text browser in the user's terminal.
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
