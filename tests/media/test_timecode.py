from fractions import Fraction

import pytest

from enhstream import Pipeline
from enhstream.media.timecode import advanced
from tests.media.kit import encode, probe

NTSC = Fraction(30000, 1001)


def tags_of(path):
    found = probe(path)
    return {
        k.lower(): v for one in (found["format"], *found["streams"]) for k, v in one.get("tags", {}).items()
    }


@pytest.mark.parametrize("suffix", ["mov", "mp4", "mkv"])
@pytest.mark.parametrize(("start", "timecode"), [(0, "10:20:30:22"), (10, "10:20:31:07")])
@pytest.mark.parametrize("subtitled", [False, True])
def test_timecode_and_reel_name_survive(tmp_path, suffix, start, timecode, subtitled):
    (tmp_path / "a.srt").write_text("1\n00:00:00,700 --> 00:00:01,000\nHello\n")
    options = "-pix_fmt yuv420p -c:s mov_text -r 25 -timecode 10:20:30:22 -metadata:s:v reel_name=A001C003"
    source = encode(tmp_path / "in.mov", options, inputs=["-i", tmp_path / "a.srt"] * subtitled)
    output = tmp_path / f"out.{suffix}"
    Pipeline.from_config({"stages": ["capture"]}, input=source, outputs=output, start=start).run()
    tags = tags_of(output)
    assert tags["timecode"] == timecode and (suffix == "mp4" or tags["reel_name"] == "A001C003")
    assert ("subtitle" in [stream["codec_type"] for stream in probe(output)["streams"]]) == subtitled


def test_drop_frame_timecode_is_counted_as_a_deck_does():
    labels = (
        f"00:{minute:02}:{second:02};{frame:02}"
        for minute in range(12)
        for second in range(60)
        for frame in range(30)
        if second or frame > 1 or minute % 10 == 0
    )
    labels = list(labels)
    for count, label in enumerate(labels[1799:]):
        assert advanced(labels[1799], count, NTSC, NTSC) == label


def test_a_timecode_wraps_at_midnight_and_fits_a_lower_rate():
    assert advanced("23:59:59:24", 1, 25, 25) == "00:00:00:00"
    assert advanced("01:00:00:40", 0, 50, 25) == "01:00:00:20"
    assert advanced("noon", 0, 25, 25) == ""
