"""An aiohttp application in a thread of its own."""

import asyncio
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future

from aiohttp import web


def serve(app: web.Application, listener: socket.socket) -> Callable[[], None]:
    """Serve on a socket that is already listening. Returns the function that stops the server."""
    stopping: Future[None] = Future()

    async def main() -> None:
        # No access log: every path holds the token.
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        await asyncio.wrap_future(stopping)
        await runner.cleanup()

    def stop() -> None:
        stopping.set_result(None)
        thread.join()

    thread = threading.Thread(target=asyncio.run, args=[main()], name="web server", daemon=True)
    thread.start()
    return stop
