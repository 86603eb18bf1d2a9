from fractions import Fraction

import av
import numpy as np
import pytest

from enhstream import Pipeline
from enhstream.errors import StageError, UserError
from enhstream.stages.hls import Hls
from enhstream.stream.frame import End, Frame, Stream
from tests.media.kit import drive, flashes, flashes_and_beeps, names_in, piped, probe, scene, video

COPY = {"stages": ["capture"]}


def listed(playlist):
    return [line for line in playlist.read_text().splitlines() if not line.startswith("#")]


@pytest.mark.parametrize("is_piped", [False, True])
def test_the_whole_of_a_file_with_its_sound(tmp_path, is_piped):
    source, playlist = flashes(tmp_path / "a.mkv", 21), tmp_path / "100% é" / "my film #1.m3u8"
    with piped(tmp_path / "pipe", source) as pipe:
        Pipeline.from_config(COPY, input=pipe if is_piped else source, outputs=playlist, start=12).run()
    assert (
        names_in(playlist.parent) == sorted([playlist.name, *listed(playlist)])
        and len(listed(playlist)) == 10
    )
    playlist = playlist.rename(playlist.with_name("a.m3u8"))
    assert (
        probe(playlist)["streams"][0]["nb_read_frames"] == "198" and "#EXT-X-ENDLIST" in playlist.read_text()
    )
    with av.open(playlist) as container:
        times, lit, beeps = flashes_and_beeps(container)
    assert np.subtract(lit, times[0]) == pytest.approx(np.arange(20) + 0.3)
    assert beeps == pytest.approx(lit, abs=0.02)


def test_a_playlist_is_replaced_only_by_a_whole_one(tmp_path):
    playlist = tmp_path / "a.m3u8"
    (tmp_path / "a-holiday.ts").touch()
    drive(Hls(path=playlist), video([scene()] * 50))
    before, text = names_in(tmp_path), playlist.read_text()
    with pytest.raises(UserError, match="--overwrite"):
        drive(Hls(path=playlist), video([scene()]))
    drive(Hls(path=playlist, overwrite=True), video([scene()], End(complete=False)))
    assert playlist.read_text() == text and set(names_in(tmp_path)) > {*before, "a.partial.m3u8"}
    drive(Hls(path=playlist, overwrite=True), video([scene()]))
    assert set(names_in(tmp_path)) & set(before) == {"a.m3u8", "a-holiday.ts"}


def test_a_live_playlist_is_a_rolling_window(tmp_path):
    sink = Hls(path=(playlist := tmp_path / "a.m3u8"), seconds=1, window=3)
    sink.open()
    sink.begin(Stream(live=True, rate=Fraction(10)))
    for number in range(3000):
        sink.process(Frame(scene(number % 32), number, Fraction(number, 10)))
        if sink.stopping.wait(0.005) or (playlist.exists() and int(listed(playlist)[0][-8:-3]) >= 5):
            break
    assert len(listed(playlist)) == 3 and "ENDLIST" not in playlist.read_text()
    sink.end(End())
    assert len(names_in(tmp_path)) <= 5 and "ENDLIST" in playlist.read_text() and probe(playlist)


def test_a_path_that_ffmpeg_would_change_is_refused(tmp_path):
    with pytest.raises(UserError, match="%20d"):
        Hls(path=tmp_path / "my%20dir/a.m3u8").open()


@pytest.mark.parametrize("live", [False, True])
def test_a_folder_that_cannot_be_made_fails_the_run(tmp_path, live):
    sink, (stream, frame, end) = Hls(path=tmp_path / "new/a.m3u8"), video([scene()], live=live)
    sink.begin(stream)
    (tmp_path / "new").touch()
    with pytest.raises(StageError, match="cannot write"):
        sink.process(frame)
        sink.end(end)
