"""The sink for one video or picture file."""

import logging
from fractions import Fraction
from pathlib import Path

from pydantic import Field

from enhstream.errors import UserError
from enhstream.media.animation import AnimationWriter, check_length
from enhstream.media.depth import Deep
from enhstream.media.encodings import ANIMATIONS, DEEP_PICTURES, MUXERS, PICTURES, Codec, Encoding, Preset
from enhstream.media.files import check_target
from enhstream.media.indexed import write_objects
from enhstream.media.writer import VideoWriter, write_picture
from enhstream.stages.deep import DEEP_LAYERS, deep_picture
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.stage import Sink

log = logging.getLogger("enhstream")


class File(Sink):
    """Write a video, with the input's sound, subtitles and chapters; an animation; or one picture."""

    path: Path = Field(
        description="The file. Its ending picks the format: .mp4, .mkv, .mov, .webm, .gif, .png, .jpg…"
    )
    overwrite: bool = Field(False, description="Replace an existing file, once the new one is whole.")
    codec: Codec = Field("auto", description="The video codec; auto suits the file's ending and the style.")
    preset: Preset = Field("veryfast", description="How much time H.264 spends on making the file small.")
    crf: int = Field(23, ge=1, le=51, description="The loss in H.264 and VP9: lower is better and larger.")
    sound: bool = Field(True, description="Copy the input's sound.")
    deep: bool = Field(True, description="Keep more than eight bits, in ProRes, FFV1, PNG and TIFF.")

    _stream: Stream | None = None
    _video: VideoWriter | AnimationWriter | None = None
    _picture: Frame | None = None

    @property
    def wants(self) -> tuple[str, ...]:
        return (
            DEEP_LAYERS if self.deep and self.path.suffix.lower() in (".mov", ".mkv", *DEEP_PICTURES) else ()
        )

    @property
    def wants_sound(self) -> bool:
        return self.sound and self.path.suffix.lower() in MUXERS

    def check_input(self, many_streams: bool, transparent: bool) -> None:
        self._encoding().check(self.path, transparent)
        if many_streams:
            raise self._many_stills()

    def open(self) -> None:
        self._stream = None
        self._encoding().check(self.path, transparent=False)
        check_target(self._target(), self.overwrite, *self.inputs)

    def begin(self, stream: Stream) -> None:
        if self._stream:
            raise self._many_stills()
        self._stream = stream
        check_target(self._target(), self.overwrite, stream.path)
        is_endless = stream.live and not stream.frames and self.path.suffix.lower() in PICTURES
        if not stream.still and stream.frames != 1 and (self._is_picture() or is_endless):
            raise self._many_frames()

    def process(self, frame: Frame) -> Frame:
        if self._is_picture():
            if self._picture is not None:
                raise self._many_frames()
            self._picture = frame
            return frame
        # A writer that fails has cleaned up after itself, and must not be finished.
        video, self._video = self._video or self._start_video(frame), None
        shown = frame.picture, frame.time, Fraction(frame.info.get("duration", 0))
        if isinstance(video, VideoWriter):
            video.write(*shown, self._deep(frame))
        else:
            video.write(*shown)
        self._video = video
        return frame

    def end(self, end: End) -> None:
        video, picture, self._video, self._picture = self._video, self._picture, None, None
        if picture is not None and (end.complete or (self._stream and self._stream.still)):
            self._write_picture(picture)
        if video and (kept := video.finish(end.complete, self.overwrite)) != self._target():
            log.warning("stopped early; the frames so far are in %s", kept)

    def _write_picture(self, frame: Frame) -> None:
        if self.path.suffix.lower() == ".png" and frame.info.get("rendered") == "ids":
            return write_objects(self._target(), frame.picture, self.overwrite)
        dpi = self._stream.dpi if self._stream else None
        write_picture(self._target(), frame.picture, self.overwrite, dpi, self._deep(frame))

    def _start_video(self, first: Frame) -> VideoWriter | AnimationWriter:
        stream = self._stream or Stream()
        if self.path.suffix.lower() in ANIMATIONS:
            check_length(self.path, stream.frames or 1, first.picture)
            return AnimationWriter(self._target(), stream.rate, stream.loops)
        source = stream.path if stream.path and stream.path.is_file() and not stream.still else None
        return VideoWriter(
            self._target(),
            first.picture,
            Fraction(1) if stream.still else stream.rate,
            encoding=self._encoding(),
            live=stream.live,
            source=source,
            sound=(source or stream.sound) if self.sound else None,
            start=stream.start,
            index=first.index,
            depth=deep.depth if (deep := self._deep(first)) else None,
        )

    def _deep(self, frame: Frame) -> Deep | None:
        return deep_picture(frame) if self.wants else None

    def _target(self) -> Path:
        return self.path.expanduser()

    def _encoding(self) -> Encoding:
        return Encoding(self.codec, self.preset, self.crf)

    def _is_picture(self) -> bool:
        suffix, stream = self.path.suffix.lower(), self._stream or Stream()
        is_one = suffix in (".png", ".webp") and (stream.still or stream.frames == 1)
        return is_one or (suffix in PICTURES and suffix not in ANIMATIONS)

    def _many_stills(self) -> UserError:
        return UserError(
            f"{self.path}: a folder of stills does not fit in one file. Write to a folder, such as "
            f"{self.path.stem}/, or add --sequence if they are the frames of one video"
        )

    def _many_frames(self) -> UserError:
        return UserError(
            f"{self.path}: a video does not fit in one picture. Write to a video, such as "
            f"{self.path.stem}.webm, or to a folder, such as {self.path.stem}/, or add --frames 1"
        )
