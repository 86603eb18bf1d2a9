"""The sink that serves the browser console."""

import logging
from pathlib import Path
from typing import Any

from pydantic import Field, PrivateAttr

from enhstream.errors import StageError, UserError
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.stage import Control, Sink, Stage
from enhstream.ui import access
from enhstream.ui.screen import Screen

log = logging.getLogger("enhstream")

_OBS = """\
To be a camera in a call on this system, enhstream goes through OBS Studio (obsproject.com). Once only:
  1. In OBS, under Sources, add a Browser of 1280 × 720 with this address, which lasts:
     %s
  2. Press Start Virtual Camera, and choose "OBS Virtual Camera" in your call."""


class Web(Sink):
    """Show the picture in a browser, with the pipeline's figures and controls."""

    steers = True
    wants = ("alpha", "mask")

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
    _site: Any = None
    _steering: Any = None
    _painters: dict[str, tuple[Stage, Stage]] = {}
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
        self._control = control

    def open(self) -> None:
        from enhstream.ui.routes import Watching, console
        from enhstream.ui.site import Site
        from enhstream.ui.steering import Steering

        token, self._screen = (
            access.token(self.token_file),
            Screen(self.quality, self.size, self.mirror_preview, self._restyle),
        )
        self._steering = Steering(self._control, self._control.name_of(self))
        self._site, watching = Site(self.host, self.port), Watching(self._screen)
        self._picture_address = self._site.add(access.watch_token(), watching.routes()) + "picture"
        steered = console(self._screen, self._steering, self._picture_address)
        self._address = self._site.add(token, [*steered, *watching.routes()])
        self._site.app.on_shutdown.append(watching.take_leave)
        self._site.start()
        log.info("Console: %s", self._address)
        if self.for_call:
            renderer = self._steering.renderer
            style = f"?style={self._control.stages[renderer].style}" if renderer else ""  # type: ignore[attr-defined]
            log.info(_OBS, self._picture_address + style)
        if self.browser:
            self._site.open_browser(self._address)

    def begin(self, stream: Stream) -> None:
        self._screen.stream, self._screen.ended, self._screen.finished = stream, False, False

    def process(self, frame: Frame) -> Frame:
        self._screen.show(frame)
        return frame

    def end(self, end: End) -> None:
        self._screen.ended, self._screen.finished = True, end.complete

    def close(self) -> None:
        self._site.stop()
        for _, painter in self._painters.values():
            painter.close()

    def _restyle(self, frame: Frame, style: str) -> Frame | None:
        """For an address that fixes its style, whatever the console's is: a copy of the stage draws it."""
        if (name := self._steering.renderer) is None or style not in (
            "cutout",
            "blur",
            "replace",
            "overlay",
            "mask",
        ):
            return None
        original = self._control.stages[name]
        try:
            if self._painters.get(style, (None,))[0] is not original:
                if style in self._painters:
                    self._painters[style][1].close()
                self._painters[style] = original, self._control.config[name].changed({"style": style}).build()
                self._painters[style][1].begin(self._screen.stream)
            painter = self._painters[style][1]
            return painter.process(frame) if all(layer in frame for layer in painter.needs) else None
        except UserError, StageError:
            return None
