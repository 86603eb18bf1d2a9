"""`send` and `receive`, over real sockets."""

import json
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import zmq

from enhstream.errors import StageError, UserError
from enhstream.stream import wire
from enhstream.stream.config import Config
from enhstream.stream.frame import End, Frame, Stream
from tests.stages.driven import FED, PATIENCE, SEEN, free_address, numbered, running

CAMERA = Stream(live=True, rate=Fraction(30))
CLIP = Stream("clip", Path("/home/someone/clip.mp4"), Fraction(30), frames=20)
ASK = wire.encode(wire.Signal("ready"))


@pytest.fixture
def address():
    return free_address()


def sender(address, **values):
    return running(FED, {"send": {"address": address, **values}})


def viewer(address, **values):
    return running({"receive": {"address": address, **values}}, SEEN)


@contextmanager
def bare(kind, address):
    with zmq.Context() as context, context.socket(kind) as socket:
        socket.linger, socket.rcvtimeo = 0, 1000 * PATIENCE
        (socket.bind if kind == zmq.ROUTER else socket.connect)(address)
        yield socket


def until_end(run):
    messages = [run.take()]
    while not isinstance(messages[-1], End):
        messages.append(run.take())
    return messages


def test_a_viewer_gets_the_picture_the_exact_mask_and_the_measurements(address):
    sent = numbered(0, parts=[{"area": 5}])
    with viewer(address) as early, sender(address) as source:
        source.put(CAMERA, sent)
        with viewer(address) as late:
            for run in early, late:
                assert run.take().live
                frame = run.take()
                np.testing.assert_allclose(frame.picture, sent.picture, atol=3)
                np.testing.assert_array_equal(frame.mask, sent.mask, strict=True)
                assert frame.info["parts"] == [{"area": 5}]


@pytest.mark.parametrize(
    ("values", "frame", "arrays"),
    [
        ({}, numbered(0), {"picture": "jpeg", "mask": "png"}),
        ({}, numbered(0).only([]), {"image": "jpeg"}),
        ({"layers": ["image", "picture"], "codec": "png"}, numbered(0), {"image": "png", "picture": "png"}),
        ({"lossless": True}, numbered(0), {"picture": "raw", "mask": "raw"}),
    ],
)
def test_only_the_chosen_pixels_and_no_paths_leave(address, values, frame, arrays):
    with sender(address, **values) as source, bare(zmq.DEALER, address) as socket:
        source.put(replace(CLIP, live=True), frame.with_info(cut=True))
        socket.send_multipart(ASK)
        begin, header = socket.recv_multipart()[0], json.loads(socket.recv_multipart()[0])
    assert b"someone" not in begin and not {"cut", "ms"} & header["info"].keys()
    assert {array["name"]: array["codec"] for array in header["arrays"]} == arrays


def test_a_frozen_viewer_holds_up_nobody_and_wakes_to_the_newest_frame(address):
    with sender(address) as source, viewer(address) as quick, viewer(address) as frozen:
        source.put(CAMERA, numbered(0))
        for run in quick, frozen:
            assert [type(run.take()), type(run.take())] == [Stream, Frame]
        for index in range(1, 40):
            source.put(numbered(index, cut=index == 20))
            assert quick.take().index == index
        frame = frozen.take()
        assert frame.index == 39 and frame.info["cut"]


def test_a_viewer_outlives_a_restart(address):
    frames = []
    with viewer(address) as run:
        for first in (50, 0):
            with sender(address) as source:
                source.put(CAMERA, numbered(first))
                if not frames:
                    run.take()
                frames.append(run.take())
                source.put(numbered(first + 1))
                frames.append(run.take())
        assert run.stages["receive"].rejected == 0
    assert [frame.time * 30 for frame in frames] == [0, 1, 2, 3]
    assert [frame.info["cut"] for frame in frames] == [False, False, True, False]


def test_when_a_file_ends_even_a_busy_viewer_gets_its_last_frame_and_ends(address):
    with sender(address) as source, viewer(address) as run:
        source.put(CLIP, numbered(0))
        run.take(), run.take()
        source.put(*map(numbered, range(1, 20)), End(), None)
        assert source.result().frames == 20
        last, end = until_end(run)
        assert (last.index, end, run.result().failures) == (19, End(), [])


def test_a_lossless_link_waits_for_its_receiver_and_loses_nothing(address):
    sent = [numbered(index).only([]) for index in range(20)]
    with sender(address, lossless=True) as source:
        source.put(CLIP, *sent, End(), None)
        with viewer(address, window=1) as run:
            assert run.take() == replace(CLIP, path=None)
            for index, frame in enumerate(sent):
                got = run.take()
                assert source.runner.totals.frames <= index + 3
                assert (got.index, got.time) == (frame.index, frame.time)
                np.testing.assert_array_equal(got.image, frame.image)
            assert run.take() == End()
            assert run.result().frames == source.result().frames == 20


def test_stills_keep_their_names_and_a_bad_one_fails_alone(address):
    good, bad = Stream("good", still=True), Stream("bad", still=True)
    with sender(address, lossless=True) as source, viewer(address) as run:
        source.put(bad, End(False, "/home/someone/bad.jpg: damaged"), good, numbered(0), End(), None)
        assert until_end(run) == [bad, End(False, "the sender: bad could not be read")]
        assert until_end(run)[::2] == [good, End()]
        assert run.result().frames == source.result().frames == 1


def test_a_lossless_link_has_one_receiver_and_fails_without_it(address):
    with sender(address, lossless=True) as source:
        source.put(CLIP, *map(numbered, range(20)), End(), None)
        with bare(zmq.DEALER, address) as first:
            first.send_multipart(ASK)
            first.recv_multipart()
            with viewer(address) as second, pytest.raises(UserError, match="already has its one receiver"):
                second.result()
        with pytest.raises(StageError, match="left before the end"):
            source.result()


def test_a_lossless_sender_with_no_receiver_can_be_stopped(address):
    with running(FED, SEEN, {"send": {"address": address, "lossless": True}}) as source:
        source.put(CLIP, numbered(0))
        source.take(), source.take()
        assert source.stop().interrupted


def test_bad_messages_are_counted_and_the_stream_goes_on(address, caplog):
    good = wire.encode(numbered(0))
    swelling = wire.encode(Frame(np.zeros((1000, 1000, 3), np.uint8)), {"image": "png"})
    with bare(zmq.ROUTER, address) as socket, viewer(address, max_megabytes=1) as run:
        for parts in ([b"\x80pickle"], good[:-1], swelling, [good[0], bytes(2 << 20)], good):
            socket.send_multipart([socket.recv_multipart()[0], *parts])
        run.take()
        np.testing.assert_array_equal(run.take().mask, numbered(0).mask)
        assert run.stages["receive"].rejected == 4
    assert "rejected in all: 4" in caplog.text


@pytest.mark.parametrize("high", [9, 4000])
def test_a_viewer_gets_the_objects(address, high):
    sent = numbered(0, objects=[{"id": 2, "name": "dog", "kind": "animal"}])
    sent = sent.with_layers(ids=sent.mask * np.uint16(np.where(np.arange(64) < 30, 2, high)))
    with viewer(address) as run, sender(address) as source:
        source.put(CAMERA, sent)
        run.take()
        frame = run.take()
    assert [(one.id, one.name, one.kind) for one in frame.objects] == [
        (2, "dog", "animal"),
        (high, str(high), None),
    ]
    assert np.array_equal(frame["ids"], sent["ids"]) and frame.layers.keys() == sent.layers.keys()


def test_a_frame_as_release_0_2_0_sent_it_is_read(address):
    header = (
        b'{"version": 1, "type": "frame", "index": 4, "time": [2, 15], "info": {"cuts": 0, '
        b'"rendered": "overlay", "objects": 3, "parts": [{"id": 1, "area": 2}]}, "arrays": ['
        b'{"name": "picture", "dtype": "uint8", "shape": [2, 3, 3], "codec": "raw"}, '
        b'{"name": "mask", "dtype": "bool", "shape": [2, 3], "codec": "png"}]}'
    )
    mask = bytes.fromhex(
        "89504e470d0a1a0a0000000d4948445200000003000000020800000000b81f39c60000001049444154081d63fccfc8c0c8"
        "f09f11000912020314d8ff5c0000000049454e44ae426082"
    )
    with bare(zmq.ROUTER, address) as socket, viewer(address) as run:
        socket.send_multipart([socket.recv_multipart()[0], header, bytes([90] * 18), mask])
        run.take()
        frame = run.take()
    assert np.array_equal(frame.mask, np.eye(2, 3)) and (frame.picture == 90).all()
    assert frame.info["parts"] == [{"id": 1, "area": 2}] and frame.info["objects"] == 3


def test_viewers_can_only_watch(address):
    with sender(address) as source, bare(zmq.DEALER, address) as socket:
        source.put(CAMERA, numbered(0))
        for parts in ([b""], wire.encode(wire.Signal("failed")), wire.encode(numbered(0)), ASK):
            socket.send_multipart(parts)
        assert wire.decode(socket.recv_multipart()) == CAMERA
        assert source.stages["send"].rejected == 3


def test_a_promised_layer_that_is_not_sent_is_named(address):
    with sender(address) as source, viewer(address, layers=["alpha"]) as run:
        source.put(CAMERA, numbered(0))
        with pytest.raises(UserError, match="sends no layer 'alpha'"):
            run.result()


@pytest.mark.parametrize("host", ["*", "0.0.0.0", "192.0.2.1", "[::]", "127.0.0.1.invalid"])
@pytest.mark.parametrize("stages", [lambda v: [FED, {"send": v}], lambda v: [{"receive": v}]])
def test_beyond_loopback_needs_keys_or_consent(host, stages):
    def build(**values):  # checks the config, and opens nothing
        return Config.parse({"stages": stages({"address": f"tcp://{host}:5555", **values})}).build()

    with pytest.raises(UserError, match="enhstream keygen"):
        build()
    assert build(insecure=True) and build(keys="keys")


def test_a_busy_port_is_a_clear_error(address):
    with sender(address), sender(address) as second, pytest.raises(UserError, match="already in use"):
        second.result()


def test_ipc_leaves_no_file_and_replaces_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with sender("ipc://link") as source, viewer("ipc://link") as run:
        source.put(CAMERA)
        assert run.take() == CAMERA
    assert not list(tmp_path.iterdir())
    Path("notes").write_text("mine")
    with sender("ipc://notes") as source, pytest.raises(UserError, match="would replace a file"):
        source.result()
    assert Path("notes").read_text() == "mine"
