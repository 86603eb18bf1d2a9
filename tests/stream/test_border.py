from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enhstream.stream.frame import End, Stream
from enhstream.stream.remote.border import admit
from enhstream.stream.remote.endpoint import Rejections
from tests.stages.driven import numbered

LIVE = Stream(live=True, rate=Fraction(30))


def admitted(*messages):
    return list(admit(messages, Rejections()))


def test_a_peer_cannot_write_the_runtimes_info():
    _, frame = admitted(LIVE, numbered(0, cut=True, ms=1, duration="x", parts=[]))
    assert frame.info == {"parts": [], "cut": False}


@pytest.mark.parametrize("name", ["../../up", "/root", "C:\\a", "..", "", "a\0b\x1b[2J"])
def test_a_peer_cannot_name_a_local_file(name):
    (stream,) = admitted(Stream(name, Path("private.mp4"), rate=Fraction(-1)))
    assert stream.path is None and stream.rate is None
    assert stream.name.isprintable() and stream.name[0] != "." and not set(stream.name) & set("/\\:")


def test_a_late_viewer_starts_at_zero_and_keeps_the_gaps():
    frames = admitted(LIVE, numbered(90), numbered(93))[1:]
    assert [(frame.index, frame.time) for frame in frames] == [(0, 0), (3, Fraction(1, 10))]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 2**62), st.fractions()) | st.none()), st.booleans())
def test_times_rise_whatever_the_sender_says(stamps, tiny):
    scale = Fraction(1, 10**12) if tiny else 1
    sent = [stamp and replace(numbered(0), index=stamp[0], time=stamp[1] * scale) for stamp in stamps]
    frames = admitted(LIVE, *sent)[1:]
    assert len(frames) == len(list(filter(None, stamps)))
    assert all(a.time < b.time and a.index < b.index for a, b in pairwise(frames))


def test_a_lossless_stream_with_a_rejected_frame_is_not_complete():
    misfit = numbered(1).with_layers(mask=np.ones((2, 2), bool))
    _, *frames, end = admitted(Stream(), numbered(0), misfit, numbered(2), End())
    assert [frame.index for frame in frames] == [0, 2]
    assert not end.complete and "rejected" in end.error


@pytest.mark.parametrize("noticed", [[None], []])
def test_a_restart_is_a_cut_in_a_live_stream_and_fails_a_lossless_one(noticed):
    _, _, frame = admitted(LIVE, numbered(0), *noticed, LIVE, numbered(5))
    assert frame.info["cut"] and frame.time == Fraction(1, 30)
    end = admitted(Stream(), numbered(0), *noticed, Stream(), numbered(0), End())[-1]
    assert not end.complete and "went away" in end.error
