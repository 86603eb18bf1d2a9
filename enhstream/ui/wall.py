"""One server for the consoles of several pipelines, and the page that shows them all."""

import hmac
import logging
from collections.abc import Mapping, Sequence
from typing import Any, Self
from urllib.parse import urlsplit

from aiohttp import web

from enhstream.stream.runner import Runner
from enhstream.ui import access
from enhstream.ui.sink import Web
from enhstream.ui.site import Site, json_response, page

log = logging.getLogger("enhstream")


class Wall:
    """It listens where the first console would have, and has that one's `token_file`."""

    def __init__(
        self, runners: Mapping[str, Runner], consoles: Mapping[str, Sequence[Web]], fates: Mapping[str, str]
    ) -> None:
        """`fates` gains the last words of each pipeline as it ends."""
        self._runners, self._consoles, self._fates = runners, consoles, fates
        self._first = next(console for some in consoles.values() for console in some)

    def __enter__(self) -> Self:
        token, watch_token = access.token(self._first.token_file), access.watch_token()
        self._site = Site(self._first.host, self._first.port)
        for name, consoles in self._consoles.items():
            for number, console in enumerate(consoles):
                console.join(self._site, *(_derived(one, f"{name}/{number}") for one in (token, watch_token)))
        self.address = self._site.add(
            token, [web.get("/", page("wall.html")), web.get("/state", self._state)]
        )
        self._site.start()
        log.info("Console: %s", self.address)
        if self._first.browser:
            self._site.open_browser(self.address)
        return self

    def __exit__(self, *exception: object) -> None:
        self._site.stop()

    async def _state(self, request: web.Request) -> web.Response:
        return json_response([self._tile(name, runner) for name, runner in self._runners.items()])

    def _tile(self, name: str, runner: Runner) -> dict[str, Any]:
        stats, consoles = runner.stats(), self._consoles[name]
        ended = self._fates.get(name) or ("The input has ended" if runner.feeder.holding else None)
        return {
            "name": name,
            "console": urlsplit(consoles[0].address).path if consoles else None,
            "fps": stats["fps"],
            "trouble": stats["trouble"],
            "ended": ended,
        }


def _derived(secret: str, name: str) -> str:
    """A secret that lasts as long as `secret` does, and that tells nothing of another pipeline's."""
    return hmac.new(secret.encode(), name.encode(errors="replace"), "sha256").hexdigest()[:32]
