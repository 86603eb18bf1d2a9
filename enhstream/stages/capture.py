"""The source for cameras, files, folders, URLs, pipes and the demo."""

import logging
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from time import monotonic

from pydantic import Field, field_validator

from enhstream.errors import StageError, UserError
from enhstream.media.camera import Camera, ask_permission
from enhstream.media.container import STDIN, TIMEOUT, describe, is_url
from enhstream.media.demo import Demo
from enhstream.media.devices import camera_asked
from enhstream.media.excerpt import Excerpt
from enhstream.media.feed import Feed
from enhstream.media.folders import list_pictures, result_names
from enhstream.media.loop import Loop
from enhstream.media.picture import Picture
from enhstream.media.position import parse_position
from enhstream.media.reader import Reader
from enhstream.media.remote import Remote
from enhstream.media.sequence import PictureSequence
from enhstream.media.sound_spool import SoundSpool
from enhstream.stages.deep import with_deep_image
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.stage import ADDED, Source

log = logging.getLogger("enhstream")

_DEMO = "demo"


class Capture(Source):
    """Read a camera, a video, a still, a folder of stills, a URL, standard input or the demo."""

    source: str = Field(
        "camera",
        description="A file, a folder, camera, camera:N, camera:NAME, an rtsp:// or http(s):// URL, "
        "- (standard input) or demo.",
        repr=False,  # a URL may hold a password
    )
    width: int = Field(1280, ge=16, le=8192, description="The width to ask of a camera, and the demo's.")
    height: int = Field(720, ge=16, le=8192, description="The height to ask of a camera, and the demo's.")
    fps: float = Field(
        30,
        ge=0.01,
        le=1000,
        description="The rate to ask of a camera, and that of the demo and of a sequence.",
    )
    mirror: bool = Field(
        False, description="Mirror a camera for every output. `web.mirror_preview` is for the page alone."
    )
    start: int | str = Field(
        0,
        description="Begin at this frame, counted from 0, or at a time, such as 4.5s or 1:30.",
        json_schema_extra=ADDED,
    )
    every: int = Field(1, ge=1, description="Take every n-th frame.")
    live: bool = Field(
        False, description="Treat the input as a camera: play it at its pace, and drop frames."
    )
    loop: bool = Field(False, description="Play a video file again and again.")
    sequence: bool = Field(False, description="Read a folder as the frames of one video.")
    only: tuple[str, ...] | None = Field(
        None, description="Read only the files of a folder with these names."
    )
    timeout: float = Field(TIMEOUT, gt=0, le=600, description="Seconds to wait for a URL to send anything.")

    _feed: Feed | None = None
    _closed: Feed | None = None
    _stills: dict[Path, str] = {}

    @field_validator("source", mode="wrap")
    @classmethod
    def _any_name(cls, value: object, as_text: Callable[[object], str]) -> str:
        """A file's name need not be UTF-8, as pydantic's own strings are."""
        if value == "":
            raise ValueError("it is empty")
        return str(value) if type(value) in (str, int, float) else as_text(value)

    @field_validator("start", mode="before")
    @classmethod
    def _is_position(cls, value: object) -> object:
        position = parse_position(str(value))
        return position if isinstance(position, int) else value

    @property
    def many_streams(self) -> bool:
        return self._is_folder() and not self.sequence

    @property
    def trouble(self) -> str | None:
        return self._feed.trouble if self._feed else None

    @property
    def is_patient(self) -> bool:
        return not self.live and (self._is_folder() or (self._is_path() and os.path.isfile(self._path())))

    def ask_permission(self) -> None:
        if (asked := camera_asked(self.source)) is not None:
            ask_permission(asked)

    def open(self) -> None:
        if self.many_streams:
            if self.start:
                raise UserError(
                    "a folder of stills has no frame to start at; add --sequence if it is a video"
                )
            names = result_names(self._listed())
            self._stills = {path: names[path] for path in self._chosen(names)}
        else:
            self._feed = self._open_feed()
            if self.loop and self._feed.path and not self._feed.still:
                self._feed = Loop(self._feed, self._open_feed)

    def streams(self) -> int:
        return 1 if self._feed else len(self._stills)

    def messages(self) -> Iterator[Stream | Frame | End]:
        if self._feed:
            yield from self._stream(self._feed)
        for path, name in self._stills.items():
            if self.stopping.is_set():
                return
            yield from read_still(path, name, self._keeps_depth)

    def frames_from(self, index: int) -> Generator[Frame]:
        with closing(self._whole()) as feed:
            feed.seek(index)
            yield from (_frame(picture) for picture in feed if picture.index >= index)

    def close(self) -> None:
        if self._feed:
            self._feed.close()
        # A sink may yet need the sound that the feed has kept, which goes when that does.
        self._closed, self._feed, self._stills = self._feed, None, {}

    def _is_folder(self) -> bool:
        return self._is_path() and os.path.isdir(self._path())

    def _is_path(self) -> bool:
        return self.source not in (_DEMO, STDIN) and camera_asked(self.source) is None

    def _path(self) -> Path:
        return Path(os.path.expanduser(self.source))

    def _listed(self) -> list[Path]:
        if pictures := list_pictures(self._path()):
            return pictures
        raise UserError(f"{self.source}: no pictures in this folder. For a video, name the file itself")

    def _chosen(self, pictures: Iterable[Path]) -> list[Path]:
        if self.only is None:
            return list(pictures)
        wanted = set(self.only)
        chosen = [path for path in pictures if path.name in wanted]
        for name in wanted - {path.name for path in chosen}:
            raise UserError(f"{self.source}: no picture '{name}' in this folder")
        return chosen

    def _open_feed(self) -> Feed:
        position = parse_position(str(self.start))
        return Excerpt(self._whole(), position, describe(self.source)) if position else self._whole()

    def _whole(self) -> Feed:
        size, rate = (self.width, self.height), Fraction(self.fps).limit_denominator(1001)
        if self.source == _DEMO:
            return Demo(size, rate, endless=self.live)
        if (asked := camera_asked(self.source)) is not None:
            return Camera(asked, size, self.fps, self.mirror, self.stopping)
        if self.source == STDIN and os.isatty(0):
            raise UserError("standard input is a terminal; pipe a video into it, or name a file")
        if self.source == STDIN or is_url(self.source):
            return self._remote(self.source)
        path = self._path()
        if self._is_folder():
            return PictureSequence(path, self._chosen(self._listed()), rate, self._keeps_depth)
        if os.path.exists(path) and not path.is_file():  # a named pipe
            return self._remote(path)
        if "://" in self.source and not os.path.exists(path):
            scheme = self.source.partition("://")[0]
            raise UserError(
                f"cannot read {scheme}:// addresses, only rtsp://, rtsps://, http:// and https://"
            )
        return Reader(path, deep=self._keeps_depth)

    def _remote(self, source: Path | str) -> Remote:
        wanted = self._keeps_sound, self._passes_sound
        spool = SoundSpool(*wanted) if any(wanted) else None
        return Remote(source, self.timeout, self.live, self.stopping, spool, self._keeps_depth)

    def _stream(self, feed: Feed) -> Iterator[Stream | Frame | End]:
        live = (feed.live or self.live) and not feed.still
        path = feed.path.absolute() if feed.path else None
        yield Stream(
            name=(path and path.stem) or (_DEMO if isinstance(feed, Demo) else "stream"),
            path=path,
            rate=feed.rate and feed.rate / self.every,
            start=feed.start,
            live=live,
            still=feed.still,
            frames=feed.frames and -(-feed.frames // self.every),
            sound=feed.sound,
            dpi=feed.dpi,
            loops=feed.loops,
            faces_user=isinstance(feed, Camera) and not self.mirror,
        )
        began, cut, due = None, False, None
        try:
            for picture in feed:
                cut, due = cut or picture.cut, picture.index if due is None else due
                if picture.index < due:
                    continue
                due = picture.index + self.every - (picture.index - due) % self.every
                if live and not feed.live:
                    began = monotonic() if began is None else began
                    self.stopping.wait(began + picture.time - monotonic())
                if self.stopping.is_set():
                    break
                frame = _frame(picture)
                if picture.duration and self.every == 1:
                    frame = frame.with_info(duration=float(picture.duration))
                if picture.looped_at:
                    frame = frame.with_info(looped_at=float(picture.looped_at))
                yield frame.with_info(cut=True) if cut else frame
                cut = False
        except UserError as error:
            raise StageError(str(error)) from None
        yield End(complete=live or not self.stopping.is_set(), error="; ".join(feed.failures) or None)


def read_still(path: Path, name: str, deep: bool = True) -> Iterator[Stream | Frame | End]:
    stream = Stream(name=name, path=path.absolute(), still=True, frames=1, in_folder=True)
    try:
        with Reader(path, deep=deep) as reader:
            picture = next(iter(reader))
    except UserError as error:
        yield from (stream, End(complete=False, error=str(error)))
        return
    yield replace(stream, dpi=reader.dpi)
    if not reader.still:
        log.warning("%s is animated; in a folder, only its first frame is used", path)
    yield _frame(picture)
    yield End()


def _frame(picture: Picture) -> Frame:
    layers = {} if picture.opacity is None else {"opacity": picture.opacity}
    return with_deep_image(Frame(picture.image, picture.index, picture.time, layers=layers), picture.deep)
