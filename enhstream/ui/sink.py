"""The sink that serves the browser console."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field, PrivateAttr

from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.stage import Control, Sink
from enhstream.ui import access, obs
from enhstream.ui.screen import Screen
from enhstream.ui.styles import Styles

if TYPE_CHECKING:
    from enhstream.ui.site import Site

log = logging.getLogger("enhstream")


class Web(Sink):
    """Show the picture in a browser, with the pipeline's figures and controls."""

    steers = True
    wants = ("alpha", "mask", "small")  # for the styles that an address may ask for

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
    mirror_preview: bool = Field(
        False, description="Show the console's own view of a local camera as a mirror would."
    )
    for_call: bool = Field(False, description="Print the steps that make OBS a camera with this picture.")

    _control: Control = PrivateAttr()
    _screen: Screen = PrivateAttr()
    _site: Any = None  # its own
    _steering: Any = None
    _styles: Styles = PrivateAttr()
    _address: str = ""
    _picture_address: str = ""

    @property
    def address(self) -> str:
        """The console's address, token included, once open."""
        return self._address

    @property
    def picture_address(self) -> str:
        """The address that can only watch, once open."""
        return self._picture_address

    @property
    def may_skip_frames(self) -> bool:
        return not self._screen.is_watched

    def attach(self, control: Control) -> None:
        self._control, self._address = control, ""

    def join(self, site: Site, token: str, watch_token: str) -> None:
        """Serve the console on a site that has yet to start."""
        from enhstream.ui.routes import Watching, console
        from enhstream.ui.steering import Steering

        self._steering = Steering(self._control, self._control.name_of(self))
        self._styles = Styles(self._control, self._steering.renderer, self.for_call)
        self._screen = Screen(self.quality, self.size, self.mirror_preview, self._styles.draw)
        watching = Watching(self._screen)
        self._picture_address = site.add(watch_token, watching.routes()) + "picture"
        steered = console(self._screen, self._steering, self._picture_address)
        self._address = site.add(token, [*steered, *watching.routes()])
        site.app.on_shutdown.append(watching.take_leave)

    def open(self) -> None:
        from enhstream.ui.site import Site

        if not self._address:  # unless it has joined a group's
            token, self._site = access.token(self.token_file), Site(self.host, self.port)
            self.join(self._site, token, access.watch_token())
            self._site.start()
            log.info("Console: %s", self._address)
            if self.browser:
                self._site.open_browser(self._address)
        if self.for_call:
            obs.print_steps(self._picture_address)

    def begin(self, stream: Stream) -> None:
        self._screen.stream, self._screen.ended, self._screen.finished = stream, False, False

    def process(self, frame: Frame) -> Frame:
        self._screen.show(frame)
        return frame

    def end(self, end: End) -> None:
        self._screen.ended, self._screen.finished = True, end.complete

    def close(self) -> None:
        if self._site:
            self._site.stop()
        self._styles.close()
