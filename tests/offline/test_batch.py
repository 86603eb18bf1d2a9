import os
import signal

import numpy as np
import pytest
from PIL import Image

from enhstream.errors import UserError
from enhstream.offline.batch import is_folder_job, run_folder
from tests.offline.kit import lines, make_stills, pipeline, plugin, save, scene


def job(root, *first, **sink):
    config = pipeline(*first, plugin("Threshold", level=0.6), {"folder": {"path": root / "out", **sink}})
    return config.with_setting("capture.source", root / "images")


def right(root, name, number):
    return np.array_equal(np.asarray(Image.open(root / "out" / f"{name}.png")) > 0, scene(number)[1])


def test_only_stills_to_folders_are_a_folder_job(tmp_path):
    config = job(make_stills(tmp_path, 1))
    assert is_folder_job(config)
    assert not is_folder_job(config.with_setting("capture.sequence", True))
    assert not is_folder_job(config.with_setting("capture.source", tmp_path / "images/0.png"))
    assert not is_folder_job(config.with_stage("stdout", {}, "threshold"))


@pytest.mark.parametrize("jobs", [1, 2, 3])
def test_bad_files_are_reported_and_the_rest_done(tmp_path, jobs):
    make_stills(tmp_path, 9)
    save(tmp_path / "images/0.bmp", scene(1)[0])
    save(tmp_path / "images/black.png", scene()[0] * 0)
    (tmp_path / "images/bad.jpg").write_bytes(b"no picture")
    stats = run_folder(job(tmp_path, plugin("Picky")), jobs)
    assert (stats.frames, stats.interrupted, len(os.listdir(tmp_path / "out"))) == (10, False, 10)
    bad, black = stats.failures
    assert "bad.jpg" in bad and "black.png: stage 'picky' failed" in black
    assert all(right(tmp_path, number, number) for number in range(1, 9))
    assert right(tmp_path, "0.png", 0) and right(tmp_path, "0.bmp", 1)
    assert list(stats.summary()["stages_ms"]) == ["capture", "picky", "threshold", "folder"]


def test_each_branch_gets_its_own_frames(tmp_path):
    config = job(make_stills(tmp_path, 2)).with_stage("folder", {"path": tmp_path / "copies"}, "capture")
    run_folder(config, 1)
    assert right(tmp_path, 1, 1)
    assert np.array_equal(np.asarray(Image.open(tmp_path / "copies/1.png")), scene(1)[0])


def test_existing_results(tmp_path):
    make_stills(tmp_path, 4)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/3.png").write_text("mine")
    with pytest.raises(UserError, match=r"3\.png exists"):
        run_folder(job(tmp_path), 1)
    assert os.listdir(tmp_path / "out") == ["3.png"]

    for frames in (3, 0):
        assert (
            run_folder(job(tmp_path, plugin("Tally", log=tmp_path / "log"), skip_existing=True), 1).frames
            == frames
        )
    assert (len(lines(tmp_path / "log")), (tmp_path / "out/3.png").read_text()) == (3, "mine")

    assert run_folder(job(tmp_path, overwrite=True), 1).frames == 4 and right(tmp_path, 3, 3)
    with pytest.raises(UserError, match="holds the input"):
        run_folder(job(tmp_path, path=tmp_path / "images", overwrite=True), 1)


def test_ctrl_c_leaves_whole_files_and_skip_existing_carries_on(tmp_path):
    make_stills(tmp_path, 200)
    sent = []

    def interrupt_once(done, total, words):
        if done and not sent:
            sent.append(done)
            signal.raise_signal(signal.SIGINT)

    stats = run_folder(job(tmp_path), 2, advance=interrupt_once)
    assert stats.interrupted and len(os.listdir(tmp_path / "out")) == stats.frames <= 24
    assert run_folder(job(tmp_path, skip_existing=True), 2).frames == 200 - stats.frames
    assert all(right(tmp_path, number, number) for number in range(200))
