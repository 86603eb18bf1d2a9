import json
import struct
import tracemalloc
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.wire import Signal, WireError, decode, encode

seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)

random = np.random.default_rng(0)
FRAME = Frame(
    random.integers(0, 256, (6, 8, 3), np.uint8),
    7,
    Fraction(7007, 30000),
    {"parts": [{"area": 3}]},
    {
        "picture": random.integers(0, 256, (6, 8, 4), np.uint8),
        "mask": random.random((6, 8)) > 0.5,
        "flow": random.random((3, 4, 2), np.float32),
    },
)
CODED = {"image": "jpeg", "picture": "png", "mask": "png", "flow": "raw"}
OTHERS = [
    Stream("clip", Path("a/clip.mp4"), Fraction(30000, 1001), Fraction(-1, 3), frames=9),
    End(False, "broken"),
    Signal("failed", "why"),
]


def as_bytes(*arguments):
    return [bytes(part) for part in encode(*arguments)]


MESSAGES = [as_bytes(FRAME), as_bytes(FRAME, CODED), *map(as_bytes, OTHERS)]


def with_array(parts, at, **fields):
    header = json.loads(parts[0])
    header["arrays"][at].update(fields)
    return [json.dumps(header).encode(), *parts[1:]]


def assert_refused_or_sound(parts):
    try:
        message = decode(parts, max_bytes=1 << 20)
    except WireError:
        return
    assert isinstance(message, Frame | Stream | End | Signal)
    if isinstance(message, Frame):
        assert message.image.dtype == np.uint8 and message.image.shape[2:] == (3,) and message.image.size
        assert sum(layer.nbytes for layer in message.layers.values()) <= 1 << 20


@pytest.mark.parametrize("message", OTHERS)
def test_beginnings_ends_and_signals_survive(message):
    assert decode(encode(message)) == message


@pytest.mark.parametrize("codecs", [None, {**CODED, "image": "png"}])
def test_raw_and_png_frames_are_exact(codecs):
    frame = decode(as_bytes(FRAME, codecs))
    assert (frame.index, frame.time, frame.info) == (FRAME.index, FRAME.time, FRAME.info)
    np.testing.assert_array_equal(frame.image, FRAME.image, strict=True)
    for name, layer in FRAME.layers.items():
        np.testing.assert_array_equal(frame[name], layer, strict=True)


def test_jpeg_keeps_red_red():
    red = Frame(np.full((16, 16, 3), (250, 10, 10), np.uint8))
    np.testing.assert_allclose(decode(as_bytes(red, {"image": "jpeg"})).image, red.image, atol=3)


@pytest.mark.parametrize("shape", [(6, 8), (6, 8, 3), (6, 8, 4)])
def test_a_picture_stands_in_for_an_image_that_is_not_sent(shape):
    parts = as_bytes(FRAME.with_layers(picture=np.full(shape, 9, np.uint8)), {"picture": "png"})
    frame = decode(parts)
    assert len(parts) == 2 and frame.picture.shape == shape
    np.testing.assert_array_equal(frame.image, np.full((6, 8, 3), 9))


@pytest.mark.parametrize(
    "fields",
    [{"dtype": "object"}, {"dtype": "int8"}, {"shape": [-6, -8, 3]}, {"shape": [6, 24]}, {"name": "mask"}],
)
def test_an_unfit_image_is_refused(fields):
    with pytest.raises(WireError):
        decode(with_array(MESSAGES[0], 0, **fields))


def test_another_version_is_refused():
    with pytest.raises(WireError, match="wire format 1"):
        decode([MESSAGES[-1][0].replace(b'"version": 1', b'"version": 2')])


@pytest.mark.parametrize("admits_it", [False, True])
def test_a_small_file_of_a_huge_picture_is_refused_before_it_is_allocated(admits_it):
    parts = as_bytes(FRAME, {"image": "jpeg"})
    parts[1] = parts[1].replace(struct.pack(">BHH", 8, 6, 8), struct.pack(">BHH", 8, 9000, 9000))
    if admits_it:
        parts = with_array(parts, 0, shape=[9000, 9000, 3])
    tracemalloc.start()
    try:
        with pytest.raises(WireError):
            decode(parts, max_bytes=1 << 20)
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()


@seeded
@given(st.sampled_from(MESSAGES), st.data())
def test_truncated_messages_are_refused(parts, data):
    at = data.draw(st.integers(0, len(parts) - 1))
    cut = parts[at][: data.draw(st.integers(0, len(parts[at]) - 1))]
    for broken in (parts[:at], [*parts[:at], cut, *parts[at + 1 :]]):
        with pytest.raises(WireError):
            decode(broken)


@seeded
@given(st.sampled_from(MESSAGES), st.data())
def test_corrupted_bytes(parts, data):
    parts = [bytearray(part) for part in parts]
    part = parts[data.draw(st.integers(0, len(parts) - 1))]
    for at in data.draw(st.lists(st.integers(0, len(part) - 1), min_size=1, max_size=4)):
        part[at] = data.draw(st.integers(0, 255))
    assert_refused_or_sound(parts)


any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from([0, 2**31 - 1]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=5,
)


@seeded
@given(st.sampled_from(MESSAGES), any_json, st.data())
def test_any_value_in_any_header_field(parts, value, data):
    header = json.loads(parts[0])
    fields = data.draw(st.sampled_from([header, *header.get("arrays", ())]))
    fields[data.draw(st.sampled_from(sorted(fields)))] = value
    assert_refused_or_sound([json.dumps(header).encode(), *parts[1:]])
