"""The picture as a source in OBS Studio."""

import logging
import os
from functools import partial
from html import escape
from pathlib import Path
from string import Template

from enhstream.ui import access

log = logging.getLogger("enhstream")

_STEPS = """\
To be a camera in a call on this system, enhstream goes through OBS Studio (obsproject.com). Once only:
  1. In OBS, under Sources, add a Browser of 1920 × 1080, with %s
  2. If the picture does not fill the preview, right-click it and choose Transform, Fit to Screen.
  3. Press Start Virtual Camera, and choose "OBS Virtual Camera" in your call."""


def waiting_page(address: str) -> str:
    """A local file that goes to the picture once it is there. OBS never retries an address that failed."""
    template = Template((Path(__file__).with_name("page") / "obs.html").read_text(encoding="utf-8"))
    return template.substitute(picture=escape(address), ready=escape(address.rpartition("/")[0] + "/ready"))


def print_steps(address: str) -> None:
    path = access.folder() / "obs.html"
    try:
        with open(path, "w", encoding="utf-8", opener=partial(os.open, mode=0o600)) as file:
            file.write(waiting_page(address))
        log.info(_STEPS, f"Local file ticked, and this file:\n     {path}")
    except OSError:
        log.info(_STEPS, f"this address, and refresh it after each start of OBS:\n     {address}")
