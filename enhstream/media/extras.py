"""Add to a finished video what cannot be written as it goes: subtitles, chapters, and a stream's sound."""

import logging
import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import InputContainer, OutputContainer

from enhstream.media.container import open_input
from enhstream.media.decoder import fraction
from enhstream.media.sound import sound_tracks
from enhstream.media.timecode import TAGS

log = logging.getLogger("enhstream")

_TEXT = {"mp4": "mov_text", "mov": "mov_text", "matroska": "subrip", "webm": "webvtt"}
_PLAIN = ("subrip", "srt", "webvtt", "text", "mov_text", "ass", "ssa")
_MILLISECOND = Fraction(1, 1000)


class _Cue(NamedTuple):
    first: int
    last: int
    """In milliseconds."""
    data: bytes


def has_extras(source: Path) -> bool:
    with open_input(source) as container:
        return bool(container.streams.subtitles or container.chapters())


def with_extras(
    video: Path,
    target: Path,
    muxer: str,
    *,
    source: Path | None,
    sound: Path | None,
    start: Fraction,
    end: Fraction,
) -> None:
    """Copy `video` to `target`, with the subtitles and chapters of `source` and the sound of `sound`.

    `start` is the first picture's time in those, and `end` the video's length.
    """
    with open_input(video) as written, av.open(f"file:{target}", "w", muxer) as output:
        tracks = [*written.streams.video, *written.streams.audio]  # a timecode track is made anew
        copies: dict[int, Any] = {
            track.index: output.add_stream_from_template(track, opaque=True) for track in tracks
        }
        picture = copies[tracks[0].index]
        picture.codec_context.framerate = written.streams.video[0].average_rate
        for place in (tracks[0], *written.streams.data):
            picture.metadata.update({k: v for k, v in place.metadata.items() if k.lower() in TAGS})
        for track in tracks:
            copies[track.index].metadata.update(_titles(track))
            copies[track.index].disposition = track.disposition
        late = sound_tracks(sound, start, output) if sound else []
        lines: list[av.Packet] = []
        if source:
            with open_input(source) as original:
                output.set_chapters(list(_chapters(original, start, end)))
                lines = sorted(_subtitles(original, output, start, end), key=lambda line: line.pts or 0)[::-1]
        for packet in written.demux(tuple(tracks)):
            if not packet.size or packet.pts is None:
                continue
            time = packet.pts * (fraction(packet.time_base) or _MILLISECOND)
            packet.stream = copies[packet.stream_index]
            output.mux(packet)
            for sound_track in late:
                sound_track.write_until(time)
            while lines and (lines[-1].pts or 0) * _MILLISECOND <= time:
                output.mux(lines.pop())
        output.mux(lines[::-1])
        for sound_track in late:
            sound_track.write_until(end)
            sound_track.close()


def _titles(track: Any) -> dict[str, str]:
    return {key: value for key, value in track.metadata.items() if key in ("language", "title")}


def _chapters(original: InputContainer, start: Fraction, end: Fraction) -> Iterator[Any]:
    for number, chapter in enumerate(original.chapters(), start=1):
        tick = fraction(chapter["time_base"]) or _MILLISECOND
        first, last = (min(max(chapter[side] * tick - start, Fraction(0)), end) for side in ("start", "end"))
        if first < last:
            span = {"start": round(1000 * first), "end": round(1000 * last), "time_base": _MILLISECOND}
            yield {"id": number, **span, "metadata": {"title": chapter["metadata"].get("title", "")}}


def _subtitles(
    original: InputContainer, output: OutputContainer, start: Fraction, end: Fraction
) -> Iterator[av.Packet]:
    """Copied where the container takes their codec, and else as plain text."""
    wanted, streams = _TEXT[output.format.name], {}
    for track in original.streams.subtitles:
        codec = track.codec_context.codec.canonical_name if track.codec_context else ""
        if codec == wanted or (
            output.format.name == "matroska" and codec not in ("mov_text", "", "dvb_teletext")
        ):
            stream, codec = output.add_stream_from_template(track, opaque=True), ""
        elif codec in _PLAIN:
            stream = _text_stream(output, wanted)
        else:
            log.warning("subtitle track %d is not text, which only .mkv takes; it is left out", track.index)
            continue
        stream.metadata.update(_titles(track))
        stream.disposition, streams[track.index] = track.disposition, (stream, codec)
    cues: dict[int, list[_Cue]] = {index: [] for index in streams}
    for packet in original.demux(original.streams.subtitles) if streams else ():
        if not packet.size or packet.pts is None or packet.stream_index not in streams:
            continue
        codec, tick = streams[packet.stream_index][1], fraction(packet.time_base) or _MILLISECOND
        first, last = (
            min(max(at * tick - start, Fraction(0)), end)
            for at in (packet.pts, packet.pts + (packet.duration or 0))
        )
        data = _as_text(bytes(packet), codec) if codec else bytes(packet)
        if data and first < end and (first < last or not packet.duration):
            cues[packet.stream_index].append(_Cue(round(1000 * first), round(1000 * last), data))
    for index, (stream, codec) in streams.items():
        for cue in _as_mov_text(cues[index]) if codec and wanted == "mov_text" else cues[index]:
            line = av.Packet(cue.data)
            line.stream, line.time_base, line.is_keyframe = stream, _MILLISECOND, True
            line.pts = line.dts = cue.first
            line.duration = cue.last - cue.first
            yield line


def _text_stream(output: OutputContainer, codec: str) -> Any:
    stream: Any = output.add_stream(codec) if codec == "mov_text" else output.add_mux_stream(codec)
    if codec == "mov_text":  # its encoder writes the track's header, from a style sheet
        stream.codec_context.subtitle_header = b"[Script Info]\nScriptType: v4.00+\n"
    stream.time_base = _MILLISECOND
    return stream


def _as_text(data: bytes, codec: str) -> bytes:
    if codec == "mov_text":
        return data[2 : 2 + int.from_bytes(data[:2])]
    if codec in ("ass", "ssa"):
        return re.sub(rb"\{[^}]*\}", b"", data.split(b",", 8)[-1]).replace(b"\\N", b"\n")
    return data


def _as_mov_text(cues: list[_Cue]) -> Iterator[_Cue]:
    """An MP4 shows one cue at a time, so those that overlap share one for as long as they do."""
    waiting, shown = sorted(cues, key=lambda cue: cue.first)[::-1], list[_Cue]()
    for first, last in pairwise(sorted({time for cue in cues for time in cue[:2]})):
        while waiting and waiting[-1].first <= first:
            shown.append(waiting.pop())
        if shown := [cue for cue in shown if cue.last > first]:
            text = re.sub(rb"</?[a-z][^>]*>", b"", b"\n".join(cue.data for cue in shown))[:65535]
            yield _Cue(first, last, len(text).to_bytes(2) + text)
