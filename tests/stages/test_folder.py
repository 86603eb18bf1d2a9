import cv2
import numpy as np
import pytest
from PIL import Image

from enhstream.errors import UserError
from enhstream.stages.folder import Folder
from tests.media.kit import captured, cutout, drive, make_video, mask, names_in, scene, video


@pytest.fixture
def album(tmp_path):
    (folder := tmp_path / "album").mkdir()
    for name in ["a.jpg", "a.png", "b.1.jpg"]:
        Image.fromarray(scene()).save(folder / name)
    return folder


def test_frames_are_numbered_and_exact(tmp_path):
    pictures, folder = [mask(), scene(), cutout()], tmp_path / "new" / "frames"
    drive(Folder(path=folder), video(pictures))
    assert names_in(folder) == ["00000.png", "00001.png", "00002.png"]
    for name, picture in zip(names_in(folder), pictures, strict=True):
        assert np.array_equal(Image.open(folder / name), picture)


def test_stills_keep_their_names(album, tmp_path):
    (album / "bad.png").touch()
    drive(Folder(path=tmp_path / "out"), captured(album))
    assert names_in(tmp_path / "out") == ["a.jpg.png", "a.png.png", "b.1.png"]


def test_a_name_cannot_leave_the_folder(tmp_path):
    drive(Folder(path=tmp_path / "out"), video([mask()], name="../escaped", still=True))
    assert names_in(tmp_path) == ["out"] and names_in(tmp_path / "out") == ["escaped.png"]


@pytest.mark.parametrize(("name", "still"), [("00001", False), ("photo", True)])
def test_existing_files_are_refused_skipped_or_replaced(tmp_path, name, still):
    (old := tmp_path / f"{name}.png").write_text("old")
    messages = video([mask()] * (1 if still else 3), name=name, still=still)
    with pytest.raises(UserError, match="--overwrite"):
        drive(Folder(path=tmp_path), messages)
    assert names_in(tmp_path) == [old.name]
    drive(Folder(path=tmp_path, skip_existing=True), messages)
    assert old.read_text() == "old" and len(names_in(tmp_path)) == len(messages) - 2
    drive(Folder(path=tmp_path, overwrite=True), messages)
    assert np.array_equal(cv2.imread(str(old), cv2.IMREAD_UNCHANGED), mask())


def test_frames_left_from_a_longer_video_are_pointed_out(tmp_path, caplog):
    drive(Folder(path=tmp_path), video([mask()] * 4))
    drive(Folder(path=tmp_path, overwrite=True), video([mask()] * 2))
    assert "00002.png and 1 more" in caplog.text


@pytest.mark.parametrize("sequence", [False, True])
def test_the_input_folder_is_never_the_output(album, tmp_path, sequence):
    (link := tmp_path / "link").symlink_to(album)
    with pytest.raises(UserError, match="holds the input"):
        drive(Folder(path=link, overwrite=True), captured(album, sequence=sequence))
    assert len(names_in(album)) == 3


@pytest.mark.parametrize("sequence", [False, True])
def test_what_an_input_links_to_is_never_overwritten(album, tmp_path, sequence):
    drive(Folder(path=tmp_path / "out"), video([scene()]))
    (album / "z.png").symlink_to(original := tmp_path / "out" / "00000.png")
    Image.fromarray(mask()).save(album / "00000.png")
    before = original.read_bytes()
    with pytest.raises(UserError, match="input"):
        drive(Folder(path=tmp_path / "out", overwrite=True), captured(album, sequence=sequence))
    assert original.read_bytes() == before


def test_frames_may_lie_beside_their_video(tmp_path):
    drive(Folder(path=tmp_path), captured(make_video(tmp_path / "a.mp4", [0])))
    assert names_in(tmp_path) == ["00000.png", "a.mp4"]


def test_a_file_is_not_a_folder(album):
    with pytest.raises(UserError, match="not a folder"):
        Folder(path=album / "a.png").open()
