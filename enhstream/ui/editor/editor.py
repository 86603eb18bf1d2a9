"""The editor's server: its addresses, and the commands of its page."""

import asyncio
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal, Self

from aiohttp import web
from pydantic import Field, TypeAdapter

from enhstream.errors import UserError
from enhstream.media.files import check_folder
from enhstream.stages.capture import Capture
from enhstream.stream.config import Config
from enhstream.stream.frame import Stream
from enhstream.ui import access
from enhstream.ui.editor.album import Album
from enhstream.ui.editor.clip import Clip
from enhstream.ui.editor.export import HAS_ALPHA, Export
from enhstream.ui.editor.job import STYLES, Job
from enhstream.ui.screen import packet_of
from enhstream.ui.site import Site, json_response, page
from enhstream.ui.steering import Click, Drag, PageRequest, parsed

_QUALITY, _SIZE = 88, 1600


class _Click(Click):
    index: int


class _Drag(Drag):
    index: int


class _Plain(PageRequest):
    type: Literal["undo", "redo", "clear", "accept", "leave", "cancel"]
    index: int


class _Export(PageRequest):
    type: Literal["export"]
    index: int
    format: str
    style: str


_Request = _Click | _Drag | _Plain | _Export
_REQUEST: TypeAdapter[_Request] = TypeAdapter(Annotated[_Request, Field(discriminator="type")])


def open_job(method: Config, source: Path, folder: Path, sequence: bool = False) -> Job:
    if not source.exists():
        raise UserError(f"{source}: no such file or folder. For a camera or a stream, use 'enhstream run'")
    check_folder(folder)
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
        self._turns = ThreadPoolExecutor(1)  # the job is asked one thing at a time
        routes = [
            web.get("/", page("editor.html")),
            web.get("/state", self._state),
            web.get("/frame", self._frame),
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
        facts = {"kind": job.kind, "name": job.source.name, "folder": job.folder, "problem": job.problem}
        offers = {"styles": STYLES, "formats": job.formats, "alpha": HAS_ALPHA, "can": job.edits.can}
        progress = {
            "run": self._run,
            "version": self._version,
            "export": self._export and self._export.state(),
        }
        return json_response(facts | offers | progress | await self._in_turn(job.state))

    async def _frame(self, request: web.Request) -> web.Response:
        index, style = request.query.get("index", ""), request.query.get("style", "")
        if not (index.isdecimal() and len(index) < 10 and style in STYLES):
            raise UserError("ask for an index and a style")

        def packet() -> bytes:
            frame, facts = self._job.shown(int(index), style)
            choice = self._job.edits.choices.get(self._job.place(int(index)))
            marks = choice and choice.model_dump(include={"points", "not_points", "box"})
            return packet_of(frame, _QUALITY, _SIZE, marks=marks, version=self._version, **facts)

        return web.Response(body=await self._in_turn(packet))

    async def _command(self, request: web.Request) -> web.Response:
        command = parsed(_REQUEST, await request.read())
        return json_response({"index": await self._in_turn(lambda: self._obey(command))})

    async def _download(self, request: web.Request) -> web.StreamResponse:
        if not (self._export and self._export.is_done and self._export.path.is_file()):
            raise web.HTTPNotFound(text="Nothing has been exported.")
        return web.FileResponse(self._export.path)

    def _obey(self, command: _Request) -> int:
        """Returns the place to show."""
        job, index = self._job, command.index
        if isinstance(command, _Export):
            self._start_export(command)
            return index
        if command.type == "cancel":
            if self._export:
                self._export.cancel()
            return index
        self._version += 1
        if isinstance(command, _Click | _Drag):
            job.choose(index, command.prompt())
        elif command.type == "clear":
            job.clear(index)
        elif command.type in ("undo", "redo"):
            changed = job.step(-1 if command.type == "undo" else 1)
            return index if changed is None else changed
        elif not isinstance(job, Album):
            raise UserError("only a still can be accepted or left out")
        elif command.type == "accept":
            job.accept(index)
        else:
            job.leave_out(index)
        return index

    def _start_export(self, command: _Export) -> None:
        if command.format not in self._job.formats or command.style not in STYLES:
            raise UserError("that is not a format and a style that the page offers")
        if self._export and self._export.is_running:
            raise UserError("an export is running; wait for it, or cancel it")
        job, index = self._job, command.index
        job.check(index)
        self._export = Export(
            job.exported(index),
            job.folder / "exports",
            command.format,
            command.style,
            lambda: job.check(index),
        )
