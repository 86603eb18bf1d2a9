"""The console's addresses."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit

from aiohttp import web

from enhstream.errors import StageError, UserError
from enhstream.stream.codecs import compress
from enhstream.ui.obs import waiting_page
from enhstream.ui.screen import Screen, listed
from enhstream.ui.site import MAX_REQUEST_BYTES, json_response, page, redirect
from enhstream.ui.steering import Steering
from enhstream.ui.styles import OFFERED

FINISHED = 4000
"""The WebSocket's closing code when the stream has ended as it should."""


class Watching:
    """The picture alone. Whoever has only these addresses can change nothing."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._sockets: set[web.WebSocketResponse] = set()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/picture", page("picture.html")),
            web.get("/picture/", redirect("../picture")),
            web.get("/frames", self._frames),
            web.get("/ready", _ready),
        ]

    async def take_leave(self, app: web.Application) -> None:
        for socket in list(self._sockets) if self._screen.finished else ():
            with suppress(TimeoutError):
                await asyncio.wait_for(socket.close(code=FINISHED), 0.2)

    async def _frames(self, request: web.Request) -> web.WebSocketResponse:
        """Answer each message with the newest frame, so that nothing queues up for a slow browser."""
        socket = web.WebSocketResponse(compress=False, max_msg_size=MAX_REQUEST_BYTES)
        await socket.prepare(request)
        self._sockets.add(socket)
        shot, style = None, request.query.get("style")
        try:
            async for _ in socket:
                packet = None
                try:
                    while packet is None:
                        shot = await asyncio.wrap_future(self._screen.after(shot))
                        packet = shot.packet(style)
                    await socket.send_bytes(packet)
                except (UserError, StageError) as error:
                    await socket.send_str(str(error))
        except ConnectionError:
            pass
        finally:
            self._sockets.discard(socket)
        return socket


async def _ready(request: web.Request) -> web.Response:
    """An empty picture, and all that a page from elsewhere may load: it tells OBS's file that we are up."""
    return web.Response(
        text='<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>',
        content_type="image/svg+xml",
        headers={"Cross-Origin-Resource-Policy": "cross-origin"},
    )


def console(screen: Screen, steering: Steering, watch_address: str) -> list[web.RouteDef]:
    async def controls(request: web.Request) -> web.Response:
        return json_response(steering.controls() | {"watch": {"address": watch_address, "styles": OFFERED}})

    async def state(request: web.Request) -> web.Response:
        frame = screen.shot and screen.shot.frame
        shown = {"parts": frame and frame.info.get("parts"), "info": frame.own_info if frame else {}}
        objects = listed(frame.info.get("objects", ()) if frame else ())
        return json_response(steering.state() | shown | {"objects": objects, "ended": screen.ended})

    async def command(request: web.Request) -> web.Response:
        steering.obey(await request.read(), screen.shot.frame if screen.shot else None)
        return json_response({})

    async def snapshot(request: web.Request) -> web.Response:
        if not screen.shot:
            raise web.HTTPNotFound(text="There is no frame yet.")
        png = await asyncio.to_thread(compress, screen.shot.frame.picture, "png")
        return web.Response(body=png.tobytes(), content_type="image/png")

    async def settings(request: web.Request) -> web.Response:
        return web.Response(text=steering.settings(screen.stream), content_type="application/yaml")

    async def for_obs(request: web.Request) -> web.Response:
        address = request.url.with_path(urlsplit(watch_address).path).with_query(request.query)
        return web.Response(text=waiting_page(str(address)), content_type="text/html")

    return [
        web.get("/", page("console.html")),
        web.get("/controls", controls),
        web.get("/state", state),
        web.post("/command", command),
        web.get("/snapshot.png", snapshot),
        web.get("/settings.yaml", settings),
        web.get("/obs.html", for_obs),
    ]
