"""The console's addresses, all of them under its token."""

import asyncio
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from enhstream.errors import UserError
from enhstream.stages.web import access, steering
from enhstream.stages.web.screen import Screen
from enhstream.stream.codecs import compress
from enhstream.stream.document import as_json
from enhstream.stream.stage import Control

MAX_REQUEST_BYTES = 4096

_PAGE = Path(__file__).with_name("page")
_FILES = {
    "": ("console.html", "text/html"),
    "picture": ("picture.html", "text/html"),
    "style.css": ("style.css", "text/css"),
    **{script.name: (script.name, "text/javascript") for script in _PAGE.glob("*.js")},
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def console(screen: Screen, control: Control, token: str, host: str) -> web.Application:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        given = request.raw_path.removeprefix("/").partition("/")[0].encode(errors="replace")
        own = access.is_own_page(request.headers.get("Host", ""), request.headers.get("Origin"), host)
        if not (own and secrets.compare_digest(given, token.encode())):
            raise web.HTTPForbidden(text="Open the whole address that enhstream printed when it started.")
        return await handler(request)

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    async def add_slash(request: web.Request) -> web.Response:
        raise web.HTTPFound(f"/{token}/")

    async def file(request: web.Request) -> web.Response:
        if request.match_info["name"] not in _FILES:
            raise web.HTTPNotFound
        name, kind = _FILES[request.match_info["name"]]
        return web.Response(body=(_PAGE / name).read_bytes(), content_type=kind, charset="utf-8")

    async def frames(request: web.Request) -> web.WebSocketResponse:
        """Answer each message with the newest frame, so that nothing queues up for a slow browser."""
        socket = web.WebSocketResponse(compress=False, max_msg_size=MAX_REQUEST_BYTES)
        await socket.prepare(request)
        shot = None
        with suppress(ConnectionError):
            async for _ in socket:
                shot = await asyncio.wrap_future(screen.after(shot))
                await socket.send_bytes(shot.packet)
        return socket

    async def controls(request: web.Request) -> web.Response:
        return _json(
            {
                "stages": steering.controls(control),
                "methods": steering.methods(control),
                "clicks": steering.takes_clicks(control),
            }
        )

    async def state(request: web.Request) -> web.Response:
        parts = screen.shot and screen.shot.frame.info.get("parts")
        info = screen.shot.frame.own_info if screen.shot else {}
        values = steering.values(control)
        return _json(
            {"stats": control.stats(), "values": values, "ended": screen.ended, "parts": parts, "info": info}
        )

    async def command(request: web.Request) -> web.Response:
        body = await request.read()
        try:
            control.command(steering.parse(body, control, screen.shot.frame if screen.shot else None))
        except UserError as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        return web.Response(status=204)

    async def snapshot(request: web.Request) -> web.Response:
        if not screen.shot:
            raise web.HTTPNotFound(text="There is no frame yet.")
        png = await asyncio.to_thread(compress, screen.shot.frame.picture, "png")
        return web.Response(body=png.tobytes(), content_type="image/png")

    async def settings(request: web.Request) -> web.Response:
        return web.Response(text=control.settings(), content_type="application/yaml")

    app = web.Application(middlewares=[guard], client_max_size=MAX_REQUEST_BYTES)
    app.on_response_prepare.append(add_headers)
    app.add_routes(
        [
            web.get("/{token}", add_slash),
            web.get("/{token}/frames", frames),
            web.get("/{token}/controls", controls),
            web.get("/{token}/state", state),
            web.post("/{token}/command", command),
            web.get("/{token}/snapshot.png", snapshot),
            web.get("/{token}/settings.yaml", settings),
            web.get("/{token}/{name:.*}", file),
        ]
    )
    return app


def _json(value: Any) -> web.Response:
    return web.Response(body=as_json(value), content_type="application/json")
