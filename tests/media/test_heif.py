import struct

import av
import numpy as np
import pytest

from enhstream.errors import UserError
from enhstream.media.reader import read_picture
from tests.media.kit import assert_alike, scene

TILE = 64


def box(kind, *parts):
    body = b"".join(parts)
    return struct.pack(">I4s", 8 + len(body), kind) + body


def tiled_heic(folder, image, *transforms):
    """A grid of HEVC tiles, as phones write."""
    height, width = image.shape[:2]
    rows, columns = -(-height // TILE), -(-width // TILE)
    padded = np.pad(image, ((0, rows * TILE - height), (0, columns * TILE - width), (0, 0)), "edge")
    with av.open(str(folder / "tiles.mp4"), "w") as output:
        stream = output.add_stream("libx265", 1, {"x265-params": "keyint=1:qp=8:log-level=none:pools=none"})
        stream.codec_context.width = stream.codec_context.height = TILE
        for row, column in np.ndindex(rows, columns):
            tile = padded[row * TILE :, column * TILE :][:TILE, :TILE]
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(tile), "rgb24")))
        output.mux(stream.encode())
    with av.open(str(folder / "tiles.mp4")) as coded:
        setup = coded.streams.video[0].codec_context.extradata
        tiles = [bytes(packet) for packet in coded.demux() if packet.size]

    items = [struct.pack(">4BHH", 0, 0, rows - 1, columns - 1, width, height), *tiles]
    numbers = range(1, len(items) + 1)
    sizes = [box(b"ispe", struct.pack(">3I", 0, *size)) for size in ((TILE, TILE), (width, height))]
    uses = [bytes(range(3, 4 + len(transforms))), *[b"\x81\x02"] * len(tiles)]
    head = box(b"ftyp", b"heic\0\0\0\0mif1heic")

    def meta(data_start):
        starts = data_start + np.cumsum([0, *map(len, items)])
        places = [struct.pack(">3H2I", n, 0, 1, starts[n - 1], len(items[n - 1])) for n in numbers]
        kinds = [
            box(b"infe", struct.pack(">B3xH2x4sx", 2, n, b"hvc1" if n > 1 else b"grid")) for n in numbers
        ]
        table = [struct.pack(">HB", n, len(uses[n - 1])) + uses[n - 1] for n in numbers]
        return box(
            b"meta",
            bytes(4),
            box(b"hdlr", bytes(8), b"pict", bytes(13)),
            box(b"pitm", struct.pack(">4xH", 1)),
            box(b"iloc", struct.pack(">4xBxH", 0x44, len(items)), *places),
            box(b"iinf", struct.pack(">4xH", len(items)), *kinds),
            box(
                b"iref",
                bytes(4),
                box(b"dimg", struct.pack(f">{2 + len(tiles)}H", 1, len(tiles), *numbers[1:])),
            ),
            box(
                b"iprp",
                box(b"ipco", box(b"hvcC", setup), *sizes, *transforms),
                box(b"ipma", struct.pack(">4xI", len(items)), *table),
            ),
        )

    path = folder / "photo.heic"
    path.write_bytes(head + meta(len(head) + len(meta(0)) + 8) + box(b"mdat", *items))
    return path


@pytest.mark.parametrize(
    ("transforms", "shown"),
    [
        ([], lambda image: image),
        ([box(b"irot", b"\3")], lambda image: np.rot90(image, -1)),
        (
            [box(b"clap", struct.pack(">4IiIiI", 101, 1, 80, 1, -49, 2, 0, 1))],
            lambda image: image[10:90, :101],
        ),
    ],
)
def test_tiles_are_put_together(tmp_path, transforms, shown):
    image = scene(0, 150, 100)
    assert_alike(read_picture(tiled_heic(tmp_path, image, *transforms)), shown(image))


def test_missing_tiles_are_refused(tmp_path):
    path = tiled_heic(tmp_path, scene(0, 150, 100))
    path.write_bytes(path.read_bytes()[:-150])
    with pytest.raises(UserError, match="damaged"):
        read_picture(path)
