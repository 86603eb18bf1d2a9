"""The editor's server."""

import asyncio
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, Self

from aiohttp import web

from enhstream.errors import UserError
from enhstream.media.files import check_folder
from enhstream.media.review import is_list, listed_pictures
from enhstream.stages.capture import Capture
from enhstream.stream.codecs import compress
from enhstream.stream.config import Config
from enhstream.stream.frame import Frame, Stream
from enhstream.ui import access
from enhstream.ui.editor import commands
from enhstream.ui.editor.album import Album
from enhstream.ui.editor.clip import Clip
from enhstream.ui.editor.export import HAS_ALPHA, Export
from enhstream.ui.editor.job import Job
from enhstream.ui.editor.stages import VIEWS
from enhstream.ui.screen import listed, packet_of
from enhstream.ui.site import Site, json_response, page
from enhstream.ui.steering import parsed
from enhstream.vision.resample import fitted, resized

_QUALITY, _SIZE = 88, 1600
_DETAIL = 2048
"""The longest side of a zoomed view's picture."""
_LONGEST_COMMAND = 1 << 18
"""In bytes. A stroke may be long."""


def open_job(method: Config, source: Path, folder: Path, sequence: bool = False) -> Job:
    if not source.exists():
        raise UserError(f"{source}: no such file or folder. For a camera or a stream, use 'enhstream run'")
    check_folder(folder)
    if is_list(source):
        pictures = listed_pictures(source)
        return Album(method, pictures[0].parent, folder, {picture.name for picture in pictures})
    with closing(Capture.model_validate({"source": str(source.absolute()), "sequence": sequence})) as capture:
        capture.open()
        stream = next(capture.messages())
    assert isinstance(stream, Stream)
    return Album(method, source, folder) if stream.still else Clip(method, source, folder, stream)


class Editor:
    """Serves within a `with` block. It writes only in the job's folder, under names of its own."""

    def __init__(
        self, job: Job, host: str = "127.0.0.1", port: int | None = None, token_file: Path | None = None
    ) -> None:
        token = access.token(token_file)
        self._job, self._site = job, Site(host, port)
        self._export: Export | None = None
        self._run, self._version = secrets.token_hex(4), 0
        self._drawn: tuple[tuple[int, str], Frame] | None = None  # the last, for a zoomed view of it
        self._turns = ThreadPoolExecutor(1)  # the job is asked one thing at a time
        routes = [
            web.get("/", page("editor.html")),
            web.get("/state", self._state),
            web.get("/frame", self._frame),
            web.get("/detail", self._detail),
            web.post("/command", self._command),
            web.get("/download", self._download),
        ]
        self.address = self._site.add(token, routes)

    def __enter__(self) -> Self:
        self._job.start()
        self._site.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._site.stop()
        self._turns.shutdown()
        if self._export:
            self._export.cancel()
        self._job.close()

    def open_browser(self) -> None:
        self._site.open_browser(self.address)

    async def _in_turn[T](self, call: Callable[[], T]) -> T:
        return await asyncio.shield(asyncio.wrap_future(self._turns.submit(call)))

    async def _state(self, request: web.Request) -> web.Response:
        job = self._job

        def state() -> dict[str, Any]:
            return job.state() | {
                "kind": job.kind,
                "name": job.source.name,
                "folder": job.folder,
                "problem": job.project.problem() or job.problem,
                "styles": [*VIEWS],
                "formats": job.formats,
                "alpha": HAS_ALPHA,
                "finds": job.stages.finds,
                "can": job.edits.can,
                "options": job.edits.options.model_dump(),
                "run": self._run,
                "version": self._version,
                "export": self._export and self._export.state(),
            }

        return json_response(await self._in_turn(state))

    async def _frame(self, request: web.Request) -> web.Response:
        job, (index, view) = self._job, _asked(request)

        def packet() -> bytes:
            frame, facts = job.shown(index, view)
            self._drawn, place = ((index, view), frame), job.place(index)
            objects = listed(thing.model_dump() for thing in job.edits.objects(place))
            for one in objects:
                choice = job.edits.choices.get(place, {}).get(one["id"])
                one["marks"] = choice and choice.model_dump(include={"points", "not_points", "box"})
            chosen = {prompt.id for prompt in job.edits.throughout(place)}
            objects = [one | {"chosen": one["id"] in chosen} for one in objects]
            return packet_of(frame, _QUALITY, _SIZE, objects=objects, version=self._version, **facts)

        return web.Response(body=await self._in_turn(packet))

    async def _detail(self, request: web.Request) -> web.Response:
        """A part of the picture as it is at full size, with no loss."""
        asked, window = _asked(request), request.query.get("window", "").split(",")
        if len(window) != 4 or not all(map(_is_number, window)):
            raise UserError("ask for a window: x,y,width,height")
        x, y, width, height = map(int, window)

        def png() -> bytes:
            frame = self._drawn[1] if self._drawn and self._drawn[0] == asked else self._job.shown(*asked)[0]
            if not (part := frame.picture[y : y + height, x : x + width]).size:
                raise UserError("that window is outside the picture")
            return compress(resized(part, fitted(part.shape, _DETAIL)), "png").tobytes()

        return web.Response(body=await self._in_turn(png), content_type="image/png")

    async def _command(self, request: web.Request) -> web.Response:
        body = await request.clone(client_max_size=_LONGEST_COMMAND).read()
        command, job = parsed(commands.ANY, body), self._job
        answer: dict[str, Any] = {"index": command.index}
        if isinstance(command, commands.Export):
            await self._in_turn(lambda: self._start_export(command))
        elif isinstance(command, commands.Cancel):
            await self._in_turn(lambda: self._export.cancel() if self._export else None)
        elif isinstance(command, commands.Find):
            frame, _ = await self._in_turn(lambda: job.segmented(command.index))
            finds = await asyncio.to_thread(job.stages.found, frame, command.classes)  # the page goes on
            answer["found"] = await self._changing(lambda: job.admit(command.index, finds))
        elif (place := await self._changing(lambda: commands.obey(job, command))) is not None:
            answer["index"] = place
        return json_response(answer)

    async def _changing[T](self, change: Callable[[], T]) -> T:
        def counted() -> T:
            self._version, self._drawn = self._version + 1, None
            return change()

        return await self._in_turn(counted)

    async def _download(self, request: web.Request) -> web.StreamResponse:
        if not (self._export and self._export.is_done and self._export.path.is_file()):
            raise web.HTTPNotFound(text="Nothing has been exported.")
        return web.FileResponse(self._export.path)

    def _start_export(self, command: commands.Export) -> None:
        job, index, kind = self._job, command.index, command.format
        if kind not in job.formats or command.style not in VIEWS or (command.each and kind not in HAS_ALPHA):
            raise UserError("that is not a format and a style that the page offers")
        if self._export and self._export.is_running:
            raise UserError("an export is running; wait for it, or cancel it")
        job.check(index)
        if isinstance(job, Album) and kind not in HAS_ALPHA:
            config, name = Config.parse({"stages": [job.labelled()]}), job.source.stem
        else:
            config = job.exported(index, command.style)
            name = Path(config.source.values["source"]).stem
        options = job.edits.options
        frames = None if options.last is None else options.last - options.first + 1
        self._export = Export(
            config, job.folder / "exports" / name, kind, lambda: job.check(index), command.each, frames
        )


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 10


def _asked(request: web.Request) -> tuple[int, str]:
    index, view = request.query.get("index", ""), request.query.get("style", "")
    if not (_is_number(index) and view in VIEWS):
        raise UserError("ask for an index and a style")
    return int(index), view
