"""Assemble a HEIC or AVIF photo. PyAV decodes its tiles and its alpha, but does not say how they fit."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer

from enhstream.errors import UserError
from enhstream.media.colours import Colours
from enhstream.media.decoder import new_decoder
from enhstream.media.picture import MAX_STILL_PIXELS, Size, check_size, resize, size_of
from enhstream.media.profiles import in_srgb

_ALPHA_KINDS = (b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha", b"urn:mpeg:hevc:2015:auxid:1")


def decode(container: InputContainer, path: Path) -> np.ndarray:
    """The primary picture as upright RGB or RGBA."""
    try:
        items = _Items(memoryview(path.read_bytes()))
        packets = {packet.stream.id: packet for packet in container.demux() if packet.size and packet.stream}
        pixels = _assemble(items, items.primary, packets, path)
        if profile := items.properties[items.primary].get(b"icc"):
            pixels = in_srgb(pixels, bytes(profile[4:]), None)
        if (alpha := items.alpha()) is not None:
            opacity = resize(_assemble(items, alpha, packets, path), size_of(pixels))
            pixels = np.dstack([pixels, opacity[..., 0]])
        return np.ascontiguousarray(_transformed(pixels, items.properties[items.primary]))
    except UserError:
        raise
    except struct.error, LookupError, ValueError, ZeroDivisionError:
        raise UserError(f"{path}: damaged, or a kind of HEIF that is not supported") from None


class _Items:
    """What the `meta` box says of the file's pictures (ISO/IEC 23008-12)."""

    def __init__(self, data: memoryview) -> None:
        meta = dict(_boxes(next((body for kind, body in _boxes(data) if kind == b"meta"), data[:0])[4:]))
        (self.primary,) = struct.unpack_from(">" + _id_code(meta[b"pitm"]), meta[b"pitm"], 4)
        self.references = dict(_references(meta[b"iref"])) if b"iref" in meta else {}
        self.properties = dict(_properties(dict(_boxes(meta[b"iprp"]))))

    def size(self, item: int) -> Size:
        return struct.unpack_from(">II", self.properties[item][b"ispe"], 4)

    def alpha(self) -> int | None:
        for (kind, item), targets in self.references.items():
            role = bytes(self.properties.get(item, {}).get(b"auxC", b""))[4:].partition(b"\0")[0]
            if kind == b"auxl" and self.primary in targets and role in _ALPHA_KINDS:
                return item
        return None


def _assemble(items: _Items, item: int, packets: dict[int, av.Packet], path: Path) -> np.ndarray:
    width, height = items.size(item)
    tiles = items.references.get((b"dimg", item), [item])
    tile_width, tile_height = items.size(tiles[0])
    columns, rows = -(-width // tile_width), -(-height // tile_height)
    check_size(str(path), (columns * tile_width, rows * tile_height), MAX_STILL_PIXELS)
    canvas, colours = np.empty((height, width, 3), np.uint8), Colours(still=True)
    for (row, column), tile in zip(np.ndindex(rows, columns), tiles, strict=True):
        # A decoder of its own, so that each tile's buffers are freed before the next.
        stored = cast(av.VideoStream, packets[tile].stream).codec_context
        codec = new_decoder(stored.name)
        codec.extradata, codec.thread_count = stored.extradata, 1
        (frame,) = codec.decode(packets[tile]) + codec.decode(None)
        place = canvas[row * tile_height :, column * tile_width :][:tile_height, :tile_width]
        place[:] = colours.convert(frame)[: place.shape[0], : place.shape[1], :3]
    return canvas


def _transformed(pixels: np.ndarray, properties: dict[bytes, memoryview]) -> np.ndarray:
    for kind, body in properties.items():
        if kind == b"clap":
            numbers = struct.unpack_from(">4IiIiI", body)
            width, height, right, down = (a / b for a, b in zip(numbers[::2], numbers[1::2], strict=True))
            left, top = (pixels.shape[1] - width) / 2 + right, (pixels.shape[0] - height) / 2 + down
            pixels = pixels[max(0, int(top)) :, max(0, int(left)) :][: round(height), : round(width)]
        elif kind == b"irot":
            pixels = np.rot90(pixels, body[0] & 3)
        elif kind == b"imir":
            pixels = np.flip(pixels, body[0] & 1)
    if not pixels.size:
        raise ValueError("cropped to nothing")
    return pixels


def _boxes(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    while len(data) >= 8:
        (size, kind), header = struct.unpack_from(">I4s", data), 8
        if size == 1:
            (size,), header = struct.unpack_from(">Q", data, 8), 16
        size = size if size >= header else len(data)
        yield kind, data[header:size]
        data = data[size:]


def _id_code(box: memoryview) -> str:
    """Item numbers are 16 bits wide in version 0 of a box, and 32 after it."""
    return "I" if box[0] else "H"


def _references(box: memoryview) -> Iterator[tuple[tuple[bytes, int], list[int]]]:
    code = _id_code(box)
    for kind, body in _boxes(box[4:]):
        _, count = struct.unpack_from(f">{code}H", body)
        item, _, *targets = struct.unpack_from(f">{code}H{count}{code}", body)
        yield (kind, item), targets


def _properties(boxes: dict[bytes, memoryview]) -> Iterator[tuple[int, dict[bytes, memoryview]]]:
    listed, table = list(_boxes(boxes[b"ipco"])), boxes[b"ipma"]
    code = _id_code(table)
    index_code, index_bits = ("H", 0x7FFF) if table[3] & 1 else ("B", 0x7F)
    at = 8
    for _ in range(struct.unpack_from(">I", table, 4)[0]):
        item, count = struct.unpack_from(f">{code}B", table, at)
        layout = f">{code}B{count}{index_code}"
        indices = [index & index_bits for index in struct.unpack_from(layout, table, at)[2:]]
        found = (listed[index - 1] for index in indices if index)
        # An item may have two `colr` boxes, of which one is a profile.
        yield (
            item,
            {
                b"icc" if kind == b"colr" and body[:4] in (b"prof", b"rICC") else kind: body
                for kind, body in found
            },
        )
        at += struct.calcsize(layout)
