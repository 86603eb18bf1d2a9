import os
import random
from contextlib import nullcontext
from pathlib import Path

import pytest

from enhstream.errors import StageError, UserError
from enhstream.media.files import Partial, check_target, whole_file
from enhstream.media.folders import list_pictures, result_names
from tests.media.kit import names_in


def test_a_file_appears_only_when_whole(tmp_path):
    path = tmp_path / "new" / "a.txt"
    with whole_file(path) as draft:
        draft.write_text("all")
        assert not path.exists()
    assert path.read_text() == "all" and names_in(path.parent) == ["a.txt"]


def test_a_failure_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_file(path, overwrite=True) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old" and names_in(tmp_path) == ["a.txt"]


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    path = tmp_path / "a.txt"
    with pytest.raises(UserError, match="appeared"), whole_file(path) as draft:
        draft.write_text("mine")
        path.write_text("theirs")
    assert path.read_text() == "theirs"


def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "a.txt").touch(0o600)
    with whole_file(path, overwrite=True) as draft:
        draft.write_text("new")
    assert path.read_text() == "new" and path.stat().st_mode & 0o777 == 0o600


def test_only_ordinary_files_in_folders_are_targets(tmp_path):
    os.mkfifo(tmp_path / "pipe.mp4")
    with pytest.raises(UserError, match="not an ordinary file"):
        check_target(tmp_path / "pipe.mp4", overwrite=True)
    with pytest.raises(UserError, match="not a folder"):
        check_target(tmp_path / "pipe.mp4" / "deep" / "a.mp4", overwrite=True)


def test_an_earlier_partial_is_kept(tmp_path):
    names = [Partial(tmp_path / "a.b.mp4").finish(False, False).name for _ in range(3)]
    assert names == ["a.b.partial.mp4", "a.b.2.partial.mp4", "a.b.3.partial.mp4"]


def test_pictures_are_listed_by_number_without_clutter(tmp_path):
    pictures = ["1.png", "2.JPG", "10.png", "shot.png", "Shot 2.webp", "shot 010.png"]
    for name in [*pictures, "._1.png", ".DS_Store", "Thumbs.db", "notes.txt", "clip.mp4"]:
        (tmp_path / name).touch()
    (tmp_path / "album.jpg").mkdir()
    assert [path.name for path in list_pictures(tmp_path)] == pictures


@pytest.mark.parametrize("seed", range(20))
def test_result_names_never_collide(seed):
    pick = random.Random(seed).choices
    files = sorted(
        {Path("".join(pick("aA") + pick([".png", ".PNG", ".jpg", "_"], k=n % 3)) + ".png") for n in range(20)}
    )
    assert len({name.casefold() for name in result_names(files).values()}) == len(files)


@pytest.mark.parametrize(("overwrite", "change"), [(False, "unlink"), (True, "replace")])
@pytest.mark.parametrize("refusals", [2, 99])
def test_a_scanner_that_holds_a_new_file_does_not_fail_the_job(
    tmp_path, monkeypatch, overwrite, change, refusals
):
    real, left = getattr(Path, change), iter(range(refusals))

    def held(*arguments, **options):
        if next(left, None) is not None:
            raise PermissionError(13, "The file is being used by another process")
        return real(*arguments, **options)

    monkeypatch.setattr("sys.platform", "win32")
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setattr(Path, change, held)
    is_lost = overwrite and refusals > 2
    with pytest.raises(StageError, match="another process") if is_lost else nullcontext():
        with whole_file(tmp_path / "a.txt", overwrite) as draft:
            draft.write_text("whole")
        assert (tmp_path / "a.txt").read_text() == "whole"
    assert refusals > 2 or not draft.exists()
