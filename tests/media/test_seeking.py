import random
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from enhstream import read
from enhstream.errors import UserError
from enhstream.media.decoder import Decoder
from enhstream.media.position import parse_position
from enhstream.media.reader import Reader
from tests.media.kit import captured, encode, ffmpeg, frames_of, make_video, scene

X264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p -bf 3 -g 25 -sc_threshold 0"
UNEVEN = "-vf settb=1/1000,setpts=N*100+gte(N\\,40)*3000+mod(N\\,3)*30 -vsync vfr -enc_time_base 1/1000"
QUICK = {
    "b-frames.mp4": X264,
    "open.mp4": f"{X264} -x264-params open-gop=1:b-adapt=0",
    "open.mkv": f"{X264} -x264-params open-gop=1:b-adapt=0",
    "uneven.mp4": f"{X264} {UNEVEN}",
    "uneven.mkv": f"{X264} {UNEVEN}",
    "fragments.mp4": f"{X264} -movflags frag_keyframe+empty_moov",
    "hevc.mov": "-c:v libx265 -preset ultrafast -pix_fmt yuv420p -x265-params keyint=25:log-level=none",
    "h264.ts": X264,
    "h264.flv": X264,
    "mpeg2.ts": "-c:v mpeg2video -bf 2 -g 15",
    "interlaced.mov": "-c:v mpeg2video -bf 2 -g 15 -flags +ilme+ildct -top 1",
    "vp9.webm": "-c:v libvpx-vp9 -pix_fmt yuv420p -g 25 -cpu-used 8",
    "no-cues.webm": "-c:v libvpx -g 25 -live 1",
    "prores.mov": "-c:v prores",
    "mjpeg.avi": "-c:v mjpeg",
}
OTHERS = {
    "raw.h264": X264,
    "b-frames.avi": X264,
    "xvid.avi": "-c:v mpeg4 -bf 2 -g 15",
    "refresh.mp4": f"{X264} -bf 0 -intra-refresh 1",
    "fields.ts": f"{X264} -flags +ilme+ildct",
    "a.mpg": "-c:v mpeg2video -bf 2 -g 15 -r 25",
    "a.gif": "",
}


def assert_seeks_as_it_reads(path):
    with Reader(path) as reader:
        pictures = list(reader)
    chosen = random.Random(1).sample(pictures, 14) + pictures[-1:] + pictures[:2] + pictures[26:20:-1]
    with Reader(path) as reader:
        for wanted in chosen:
            found = reader.picture(wanted.index)
            assert (found.index, found.time) == (wanted.index, wanted.time)
            assert np.array_equal(found.image, wanted.image), wanted.index
        reader.picture(pictures[-30].index)
        assert [picture.index for picture in reader] == [picture.index for picture in pictures[-29:]]
        with pytest.raises(UserError, match="ends before frame"):
            reader.picture(pictures[-1].index + 1)
        assert reader.picture(3).index == 3
    return [picture.index for picture in pictures]


@pytest.fixture
def decoded(monkeypatch):
    """The packets that have been decoded."""
    packets, decode = [], Decoder._decode
    monkeypatch.setattr(Decoder, "_decode", lambda self, packet: packets.append(1) or decode(self, packet))
    return packets


@pytest.mark.parametrize("name", QUICK | OTHERS)
def test_a_seek_gives_the_frame_that_reading_does(tmp_path, caplog, decoded, name):
    path = encode(tmp_path / name, (QUICK | OTHERS)[name], frames=120)
    numbers = assert_seeks_as_it_reads(path)
    assert numbers == list(range(len(numbers))) and len(numbers) >= 120 and not caplog.text
    decoded.clear()
    assert next(read(path, start=110)).index == 110
    assert name in OTHERS or len(decoded) < 50


def test_frames_that_an_edit_list_hides_are_not_counted(tmp_path):
    ffmpeg("-ss", 1.3, "-i", encode(tmp_path / "a.mp4", X264, frames=120), "-c", "copy", tmp_path / "b.mp4")
    assert assert_seeks_as_it_reads(tmp_path / "b.mp4") == list(range(107))


def test_a_broadcast_that_is_joined_late_or_spliced(tmp_path):
    data = encode(tmp_path / "a.ts", X264, frames=120).read_bytes()
    (tmp_path / "late.ts").write_bytes(data[: 188 * 3] + data[188 * 20 :])
    numbers = assert_seeks_as_it_reads(tmp_path / "late.ts")
    assert numbers == list(range(len(numbers))) and len(numbers) < 120
    (tmp_path / "twice.ts").write_bytes(data * 2)
    assert assert_seeks_as_it_reads(tmp_path / "twice.ts") == list(range(240))


def test_a_damaged_frame_keeps_its_number(tmp_path):
    path = encode(tmp_path / "a.mov", "-c:v mjpeg", frames=120)
    with av.open(path) as container:
        entry = container.streams.video[0].index_entries[40]
        start, size = entry.pos, entry.size
    data = path.read_bytes()
    path.write_bytes(data[:start] + bytes(size) + data[start + size :])
    assert assert_seeks_as_it_reads(path) == [n for n in range(120) if n != 40]
    assert [frame.index for frame in frames_of(path, every=20)] == [0, 20, 41, 60, 80, 100]


@pytest.mark.parametrize("start", [43, "43", "4.3s", "0:04.304", "0:00:04,27"])
def test_a_start_keeps_the_files_numbers_and_clock(tmp_path, start):
    stream, *frames, _ = captured(encode(tmp_path / "a.mp4", X264, frames=60), start=start, every=5)
    assert (stream.start, stream.frames) == (Fraction(43, 10), 4)
    assert [(frame.index, frame.time) for frame in frames] == [(43, 0), (48, 0.5), (53, 1), (58, 1.5)]


def test_a_time_is_found_among_uneven_frames(tmp_path):
    path = make_video(tmp_path / "a.mp4", [0, 0.1, 0.2, 5, 5.1, 9], options={"g": "2", "bf": "0"})
    assert [next(read(path, start=start)).index for start in ("0.2s", "3s", "5.1s", "9s")] == [2, 3, 4, 5]


def test_a_sequence_a_loop_and_the_demo_can_be_started_too(tmp_path):
    for step in range(5):
        Image.fromarray(scene(step)).save(tmp_path / f"{step}.png")
    frames = frames_of(tmp_path, sequence=True, fps=10, start=3)
    assert [(frame.index, 10 * frame.time) for frame in frames] == [(3, 0), (4, 1)]
    assert np.array_equal(frames[0].image, scene(3))
    assert frames_of("demo", width=32, height=18, start="4.9s")[0].index == 147
    looped = read(make_video(tmp_path / "a.mp4"), start=10, loop=True)
    assert [10 * next(looped).time for _ in range(4)] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("source", "start", "cause"),
    [
        ("a.mp4", 12, "ends before frame 12"),
        ("a.mp4", "1m", "ends before 60 s"),
        ("a.png", 1, "ends before frame 1"),
        (".", 1, "--sequence"),
        *(("a.mp4", bad, "write a frame") for bad in (-1, 1.5, "1:75", "", "s", True)),
    ],
)
def test_a_start_that_is_not_there_is_refused(tmp_path, source, start, cause):
    make_video(tmp_path / "a.mp4")
    Image.fromarray(scene()).save(tmp_path / "a.png")
    with pytest.raises(UserError, match=cause):
        next(read(tmp_path / source, start=start))


def test_times_as_people_type_them():
    assert {parse_position(text) for text in ("90s", "1m30s", " 1 min 30 s", "1.5m", "01:30.000")} == {90}
