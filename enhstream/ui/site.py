"""What the console and the editor share: a server whose every address lies under a secret."""

import asyncio
import os
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from enhstream.errors import StageError, UserError
from enhstream.stream.document import as_json
from enhstream.ui import access

MAX_REQUEST_BYTES = 4096

_PAGE = Path(__file__).with_name("page")
_KINDS = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_ASSETS = {file.name for file in _PAGE.iterdir() if file.suffix in (".css", ".js")}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Site:
    """Listens at once. Add routes under tokens, and then `start`."""

    def __init__(self, host: str, port: int | None) -> None:
        self._host, self._listener = host, access.listen(host, port)
        self.root = access.root(self._listener)
        self._tokens: list[str] = []
        self._tickets: dict[str, str] = {}
        self._stopping: Future[None] = Future()
        self.app = web.Application(middlewares=[self._guard], client_max_size=MAX_REQUEST_BYTES)
        self.app.on_response_prepare.append(_add_headers)

    def add(self, token: str, routes: Iterable[web.RouteDef]) -> str:
        """Serve these routes, and the pages' scripts, under `token`. Returns their address."""
        self._tokens.append(token)
        routes = [*routes, web.get("", redirect(f"/{token}/")), web.get("/{name}", _asset)]
        self.app.add_routes(
            web.route(one.method, f"/{token}{one.path}", one.handler, **one.kwargs) for one in routes
        )
        return f"{self.root}/{token}/"

    def start(self) -> None:
        self._thread = threading.Thread(
            target=asyncio.run, args=[self._serve()], name="web server", daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set_result(None)
        self._thread.join()

    def open_browser(self, address: str) -> None:
        """Other users can read a browser's command line, so it gets a ticket that serves once."""
        # Without a desktop, `webbrowser` would start a text browser in the user's terminal.
        if sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
            self._tickets[ticket := secrets.token_urlsafe(16)] = address
            threading.Thread(target=webbrowser.open, args=[f"{self.root}/{ticket}"], daemon=True).start()

    async def _serve(self) -> None:
        # No access log: every path holds a token.
        runner = web.AppRunner(self.app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await runner.setup()
        await web.SockSite(runner, self._listener).start()
        await asyncio.wrap_future(self._stopping)
        await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        given = request.raw_path.removeprefix("/").partition("/")[0]
        if access.is_own_page(request.headers.get("Host", ""), request.headers.get("Origin"), self._host):
            if given in self._tickets and request.transport:
                connection: socket.socket = request.transport.get_extra_info("socket")
                if access.is_own_user(connection):
                    raise web.HTTPFound(self._tickets.pop(given))
            if any(
                secrets.compare_digest(given.encode(errors="replace"), token.encode())
                for token in self._tokens
            ):
                try:
                    return await handler(request)
                except (UserError, StageError) as error:
                    raise web.HTTPBadRequest(text=str(error).encode(errors="replace").decode()) from None
        raise web.HTTPForbidden(text="Open the whole address that enhstream printed when it started.")


def page(name: str) -> Handler:
    async def handler(request: web.Request) -> web.Response:
        file = _PAGE / name
        return web.Response(body=file.read_bytes(), content_type=_KINDS[file.suffix], charset="utf-8")

    return handler


def redirect(location: str) -> Handler:
    async def handler(request: web.Request) -> web.Response:
        raise web.HTTPFound(f"{location}?{request.query_string}".removesuffix("?"))

    return handler


def json_response(value: Any) -> web.Response:
    return web.Response(body=as_json(value), content_type="application/json")


async def _asset(request: web.Request) -> web.StreamResponse:
    if request.match_info["name"] not in _ASSETS:
        raise web.HTTPNotFound
    return await page(request.match_info["name"])(request)


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
