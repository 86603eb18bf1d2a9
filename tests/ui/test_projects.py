"""What the editor keeps in `--out`, and what it refuses."""

import json
import os
import shutil
import struct
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest

from enhstream import Stage, UserError
from enhstream.api.configs import for_method
from enhstream.media.indexed import read_objects
from enhstream.offline.datasets import find_items
from enhstream.track.run import Run
from enhstream.ui.editor.album import Album
from enhstream.ui.editor.clip import Clip
from enhstream.ui.editor.editor import Editor, open_job
from enhstream.ui.editor.export import HAS_ALPHA
from enhstream.ui.editor.identity import Footage
from enhstream.ui.editor.method import Method
from tests.media.kit import ENHSTREAM, ffmpeg, frames_of, names_in
from tests.stages.subject.test_user_model import REDNESS, saved
from tests.ui.test_server import request

LEFT, RIGHT = (37, 60), (120, 44)


@pytest.fixture
def old(tmp_path):
    """A clip and three stills of two discs, with the projects that release 0.2.0 saved for them.

    The clip's has `people` at a size of 128, the left disc in frame 2, the right one added in frame 6, and
    one undone click. In the folder's, a.png is accepted, and b.png has the left disc and then the right one.
    """
    return shutil.copytree(Path(__file__).with_name("saved-by-0.2.0"), tmp_path / "old")


class Page:
    """Asks what the page would."""

    def __init__(self, job, editor):
        self.job, self._address = job, editor.address

    def at(self, place):
        if isinstance(place, int):
            return place
        return next(index for index in range(self.state()["count"]) if self.job.place(index) == place)

    def state(self):
        return json.loads(request(self._address + "state")[1])

    def until(self, is_so):
        while not is_so(state := self.state()):
            threading.Event().wait(0.02)
        return state

    def settled(self):
        return self.until(lambda state: not state.get("left"))

    def do(self, type, place=0, **more):
        status, answer = request(self._address + "command", {"type": type, "index": self.at(place), **more})
        if status != 200:
            raise UserError(answer.decode())

    def click(self, place, point, afresh=True):
        self.do("click", place, x=point[0], y=point[1], subject=True, afresh=afresh)

    def states(self):
        return {self.job.place(int(index)): state for index, state in self.state()["states"].items()}


@contextmanager
def opened(source, folder, sequence=False):
    with Editor(job := open_job(for_method("guided"), source, folder, sequence), port=0) as editor:
        yield Page(job, editor)


@contextmanager
def command(*arguments):
    """The lines that `edit` prints as it starts. It is killed at the end."""
    options = ["--set", "web.port=0", "--set", "web.browser=false"]
    with subprocess.Popen(
        [*ENHSTREAM, "edit", *arguments, *options], stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            yield dict(next(run.stderr).strip().split(": ", 1) for _ in range(2))
        finally:
            run.kill()


def data_set(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob("[im]*s/*")}


def discs(mask):
    mask = cv2.imread(mask, 0) if isinstance(mask, Path) else mask
    return [bool(mask[y, x]) for x, y in (LEFT, RIGHT)]


def turn_in_place(path):
    """By half a turn, as a phone does: in the header, and with the same size and date."""
    data, facts = bytearray(path.read_bytes()), path.stat()
    matrix = data.rindex(b"tkhd") + 44
    data[matrix : matrix + 4] = data[matrix + 16 : matrix + 20] = struct.pack(">i", -65536)
    path.write_bytes(data)
    os.utime(path, ns=(facts.st_atime_ns, facts.st_mtime_ns))


# The source


@pytest.mark.parametrize("names", ["abc", "xyz"])
def test_another_folder_of_the_same_name_is_refused(old, tmp_path, names):
    (other := tmp_path / "tuesday/shop").mkdir(parents=True)
    for name in names:
        cv2.imwrite(other / f"{name}.png", cv2.imread(old / "shop/a.png")[::-1, ::-1])
    with opened(old / "shop", tmp_path / "out") as page:
        page.do("accept", "a.png")
    before = data_set(tmp_path / "out")
    with pytest.raises(UserError, match=r"holds the edits of shop in .*old, not of .*tuesday"):
        open_job(for_method("guided"), other, tmp_path / "out")
    assert data_set(tmp_path / "out") == before


@pytest.mark.parametrize("has_been_opened", [False, True])
def test_a_labelled_picture_that_has_changed_is_refused(old, has_been_opened):
    if has_been_opened:
        with opened(old / "shop", old / "shop-edit"):
            pass
    shutil.copy(old / "shop/c.png", old / "shop/a.png")
    with pytest.raises(UserError, match=r"a\.png is not the picture of that name"):
        open_job(for_method("guided"), old / "shop", old / "shop-edit")


def test_a_picture_that_changes_in_view_is_not_labelled_unseen(old, tmp_path):
    with opened(old / "shop", tmp_path / "out") as page:
        page.job.shown(page.at("a.png"), "mask")
        cv2.imwrite(old / "shop/a.png", cv2.imread(old / "shop/a.png")[:100])
        with pytest.raises(UserError, match="has changed since it was shown"):
            page.do("accept", "a.png")
        page.job.shown(page.at("a.png"), "mask")
        page.do("accept", "a.png")
    assert cv2.imread(tmp_path / "out/masks/a.png").shape[0] == 100


def test_a_folder_may_move_and_its_pictures_come_and_go(old, tmp_path):
    with opened(old / "shop", old / "shop-edit"):
        before = data_set(old / "shop-edit")
    shop = (old / "shop").rename(tmp_path / "renamed")
    (shop / "a.png").unlink()
    odd = os.fsdecode(b"caf\xe9.png")
    for name in ("a.jpg", "b.jpg"):
        cv2.imwrite(shop / name, cv2.imread(shop / "c.png"))
    shutil.copy(shop / "c.png", shop / odd)
    with opened(shop, old / "shop-edit") as page:
        for name in ("a.jpg", "b.jpg", odd):
            page.do("accept", name)
    with opened(shop, old / "shop-edit") as page:
        assert page.states() == dict.fromkeys(("a.jpg", "b.jpg", odd), "accepted") | {"b.png": "corrected"}
    assert before.items() < data_set(old / "shop-edit").items()
    assert len(find_items(old / "shop-edit")) == 5


def test_a_clip_may_be_renamed_but_not_turned(old):
    with opened(old / "two.mp4", old / "two-edit"):
        pass
    clip = (old / "two.mp4").rename(old / "renamed.mp4")
    with opened(clip, old / "two-edit") as page:
        assert page.settled()["keys"] == [2, 6]
        clip.touch()
        assert not page.state()["problem"]
        turn_in_place(clip)
        assert "has changed since it was opened" in page.state()["problem"]
        for refused in (lambda: page.click(0, LEFT), lambda: page.do("export", format="mp4", style="mask")):
            with pytest.raises(UserError, match="has changed since it was opened"):
                refused()
    with pytest.raises(UserError, match="has changed since the edits"):
        open_job(for_method("guided"), clip, old / "two-edit")


def test_long_clips_that_differ_only_at_the_start_are_told_apart(tmp_path):
    for name in "ab":
        with (tmp_path / name).open("wb") as file:
            file.write(name.encode())
            file.truncate(2**26)
    assert Footage(tmp_path / "a").digest != Footage(tmp_path / "b").digest


def test_a_long_clip_is_known_without_being_read_and_by_a_header_at_its_end(old):
    data = (old / "two.mp4").read_bytes()
    with (old / "long.mp4").open("wb") as file:
        file.seek(2**30)  # a hole
        file.write(data + bytes(2**22))
    before = psutil.Process().io_counters().read_chars
    footage = Footage(old / "long.mp4")
    assert psutil.Process().io_counters().read_chars - before < 2**25
    turn_in_place(old / "two.mp4")
    with (old / "long.mp4").open("rb+") as file:
        file.seek(2**30)
        file.write((old / "two.mp4").read_bytes())
    with pytest.raises(UserError, match="has changed"):
        footage.check(thoroughly=True)


def test_a_sequence_is_known_by_its_frames(old, tmp_path):
    ffmpeg("-i", old / "two.mp4", "-frames:v", 3, old / "%d.bmp")
    (frames := tmp_path / "frames").mkdir()
    for path in old.glob("*.bmp"):
        shutil.copy(path, frames)
    with opened(frames, tmp_path / "out", sequence=True) as page:
        page.click(0, LEFT)
    with pytest.raises(UserError, match="--sequence"):
        open_job(for_method("guided"), frames, tmp_path / "out")
    shutil.copy(frames / "3.bmp", frames / "1.bmp")
    with pytest.raises(UserError, match="has changed"):
        open_job(for_method("guided"), frames, tmp_path / "out", sequence=True)


# Release 0.2.0


def test_a_clip_saved_by_0_2_0_opens_with_its_method_and_history(old):
    method = Method.for_project(old / "two-edit", None, [])
    assert (method.name, method.config()["resize"].values["size"]) == ("people", 128)
    with Editor(job := open_job(method.config(), old / "two.mp4", old / "two-edit"), port=0) as editor:
        page, seen = Page(job, editor), []
        for step in ("redo", "undo", "undo", "undo"):
            page.do(step)
            seen.append((page.settled()["keys"], discs(job.shown(6, "mask")[0].picture)))
        assert seen[:3] == [([2, 6], [False, True]), ([2, 6], [True, True]), ([2], [True, False])]
        assert page.state()["can"] == {"undo": False, "redo": True}


def test_a_folder_saved_by_0_2_0_opens_with_its_labels_and_history(old):
    before = data_set(out := old / "shop-edit")
    with opened(old / "shop", out) as page:
        assert page.states() == {"a.png": "accepted", "b.png": "corrected"}
        page.do("undo")
        assert discs(out / "masks/b.png") == [True, False]
        page.do("undo")
        assert page.states() == {"a.png": "accepted"} and not page.state()["can"]["undo"]
        for step in ("redo", "redo"):
            page.do(step)
        page.do("clear", "a.png")
        assert names_in(out / "masks") == ["b.png"]
        page.do("undo")
    assert data_set(out) == before


def test_a_project_saved_by_0_2_0_takes_more_objects_and_keeps_its_history(old):
    with opened(old / "two.mp4", old / "two-edit") as page:
        page.do("redo")
        page.do("add", 6)
        page.do("click", 6, object="object-2", x=LEFT[0], y=LEFT[1], subject=True)
    assert json.loads((old / "two-edit/edits.json").read_text())["format"] == 2
    with opened(old / "two.mp4", old / "two-edit") as page:
        assert [lane["keys"] for lane in page.settled()["lanes"].values()] == [[2, 6], [6]]
        seen = []
        for _ in range(5):
            seen.append(discs(page.job.shown(6, "mask")[0].picture))
            page.do("undo")
            page.settled()
        assert seen == [[True, True], [False, True], [False, True], [True, True], [True, False]]


# Objects


@pytest.mark.parametrize(("source", "place"), [("two.mp4", 0), ("shop", "a.png")])
def test_what_is_shown_stays_when_an_object_is_added_and_nothing_shows_without_one(old, source, place):
    with opened(old / source, old / "out") as page:

        def seen():
            return discs(page.job.shown(page.at(place), "mask")[0].picture)

        page.do("add", place)
        assert seen() == [True, True]
        with pytest.raises(UserError, match="another object is called"):
            page.do("change", place, object="object-2", name="Subject")
        page.do("change", place, hidden=True)
        assert seen() == [False, False]
        with pytest.raises(UserError, match="nothing to export"):
            page.do("export", place, format="webp", style="mask")
        for name in ("subject", "object-2"):
            page.do("delete", place, object=name)
        page.click(place, RIGHT, afresh=False)
        assert seen() == [False, True]


def test_the_latest_paint_lies_on_top_and_an_eraser_takes_only_its_own(old):
    with opened(old / "shop", old / "out") as page:

        def paint(name, x, y, erase=False):
            page.do("stroke", "a.png", object=name, stroke={"path": [[x, y]], "size": 5, "erase": erase})
            return read_objects(old / "out/masks/a.png")[y, x]

        page.click("a.png", LEFT)
        page.do("add", "a.png")
        page.do("click", "a.png", object="object-2", x=RIGHT[0], y=RIGHT[1], subject=True)
        assert [paint(name, 80, 10) for name in ("subject", "object-2", "subject")] == [1, 2, 1]
        assert [paint(name, *RIGHT, erase=True) for name in ("subject", "object-2")] == [2, 0]
        assert paint("object-2", *LEFT) == 2


class LeftHalf(Stage):
    needs, gives = ("small",), ("prior",)

    def process(self, frame):
        prior = np.zeros(frame["small"].shape[:2], np.float32)
        prior[:, : prior.shape[1] // 2] = 1
        return frame.with_layers(prior=prior)


@pytest.mark.parametrize(("source", "kind"), [("two.mp4", "mkv"), ("shop", "png")])
@pytest.mark.parametrize("own", ["plugin", "model"])
def test_a_plugin_or_a_model_above_segment_counts(old, tmp_path, monkeypatch, source, kind, own):
    monkeypatch.chdir(tmp_path)
    stages = ["resize", f"{__name__}:LeftHalf", {"segment": {"method": "guided"}}, "upscale"]
    Path("own.yaml").write_text(json.dumps({"stages": stages}))
    model = saved(tmp_path, f"{REDNESS} least = ReduceMin<axes = [1]>(x) y = Sub(red, least)")
    given = ("own.yaml", []) if own == "plugin" else (None, [f"saliency.model={model}"])
    method = Method.for_project(out := tmp_path / "out", *given)
    monkeypatch.chdir(old)
    with Editor(job := open_job(method.config(), old / source, out), port=0) as editor:
        (page := Page(job, editor)).settled()
        seen = job.shown(1, "mask")[0].picture
        page.do("export", 1, format=kind, style="mask")
        path = page.until(lambda state: not state["export"]["running"])["export"]["path"]
    is_left = (own, source) != ("model", "shop")  # in the stills, the right disc is the red one
    assert discs(seen) == [is_left, not is_left]
    assert np.array_equal(frames_of(Path(path))[kind == "mkv"].image[..., 0] > 127, seen > 127)


# Labels


def test_the_data_set_holds_only_what_was_checked(old, tmp_path):
    with opened(old / "shop", out := tmp_path / "out") as page:
        page.do("clear", "c.png")
        assert not page.state()["can"]["undo"]
        seen = [({}, {})]
        for act, states in (
            (lambda: page.click("a.png", LEFT), {"a.png": "corrected"}),
            (lambda: page.do("accept", "b.png"), {"a.png": "corrected", "b.png": "accepted"}),
            (lambda: page.do("leave", "a.png"), {"a.png": "left out", "b.png": "accepted"}),
            (lambda: page.do("clear", "b.png"), {"a.png": "left out"}),
            (lambda: page.do("accept", "a.png"), {"a.png": "corrected"}),
            (lambda: page.do("clear", "a.png"), {}),
        ):
            act()
            labelled = sorted(name for name in states if states[name] != "left out")
            assert page.states() == states
            assert names_in(out / "masks") == names_in(out / "images") == labelled
            seen.append((states, data_set(out)))
        assert seen[5] == seen[1]
    with opened(old / "shop", out) as page:
        for step, expected in [
            *(("undo", one) for one in seen[-2::-1]),
            *(("redo", one) for one in seen[1:]),
        ]:
            page.do(step)
            assert (page.states(), data_set(out)) == expected


def test_a_label_that_was_undone_does_not_come_back_with_a_later_edit(old, tmp_path):
    with opened(old / "shop", tmp_path / "out") as page:
        for step in ("accept", "undo", "leave"):
            page.do(step, "a.png")
    assert not data_set(tmp_path / "out")


def test_undoing_the_edit_of_a_picture_that_is_gone_labels_no_other(old, tmp_path):
    with opened(old / "shop", tmp_path / "out") as page:
        page.click("b.png", LEFT)
    (old / "shop/b.png").unlink()
    before = data_set(tmp_path / "out")
    with opened(old / "shop", tmp_path / "out") as page:
        page.do("undo")
        assert not data_set(tmp_path / "out")
        page.do("redo")
    assert data_set(tmp_path / "out") == before


def test_a_label_outlasts_a_kill_in_the_middle_of_a_step(old, tmp_path):
    with opened(old / "shop", old / "shop-edit") as page, page.job.project.labels.changing("b.png"):
        shutil.copytree(old / "shop-edit", tmp_path / "killed")
    with opened(old / "shop", tmp_path / "killed"):
        assert data_set(tmp_path / "killed") == data_set(old / "shop-edit")


# Starting again


def test_a_second_editor_is_refused_until_the_first_is_killed(old, tmp_path):
    out, token = tmp_path / "out", tmp_path / "token"
    settings = ["--set", "resize.size=96", "--set", f"web.token_file={token}"]
    with command(old / "two.mp4", "--out", out, "--method", "people", *settings) as said:
        assert said["Editor"].endswith(f"/{token.read_text()}/")
        with pytest.raises(UserError, match="is open in another editor"):
            open_job(for_method("guided"), old / "two.mp4", out)
    for name in ("unfinished-x_1y2z3q", "unfinished-business-frames"):
        (out / "exports" / name).mkdir(parents=True)
    with command(old / "two.mp4", "--out", out) as said:
        assert said["Method"] == "people, resize.size=96"
        assert token.read_text() not in said["Editor"]
    assert names_in(out / "exports") == ["unfinished-business-frames"]
    assert Method.for_project(out, None, ["resize.size=64"]).settings == ["resize.size=64"]
    assert Method.for_project(out, "guided", []) == Method()


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_lost_key_costs_only_its_own_correction(old, spoil):
    [key] = (old / "two-edit/keys").iterdir()
    data = key.read_bytes()
    spoil(key)
    with opened(old / "two.mp4", old / "two-edit") as page:
        assert "the correction of frame 6 is left out" in page.settled()["problem"]
        assert discs(page.job.shown(6, "mask")[0].picture) == [True, False]
        page.do("clear", 6)
        assert not page.state()["problem"]
        page.do("undo")
        key.write_bytes(data)
        assert not page.settled()["problem"]
        assert discs(page.job.shown(6, "mask")[0].picture) == [True, True]


def test_no_mask_passes_for_final_before_its_key_frame_has_been_followed_there(old, monkeypatch):
    may_read, add = threading.Event(), Run.advance
    monkeypatch.setattr(Run, "advance", lambda run: (run.state.frames and may_read.wait(), add(run)))
    with opened(old / "two.mp4", old / "two-edit") as page:
        try:
            assert not page.job.shown(0, "mask")[1]["final"]
            with pytest.raises(UserError, match="has not reached this frame"):
                page.click(0, RIGHT, afresh=False)
        finally:
            may_read.set()
        page.settled()
        frame, facts = page.job.shown(0, "mask")
        assert facts["final"] and discs(frame.picture) == [True, False]


@pytest.mark.parametrize(("source", "kind"), [("two.mp4", Clip), ("shop", Album)])
def test_the_page_knows_which_formats_take_a_cutout(old, tmp_path, source, kind):
    with opened(old / source, tmp_path / "out") as page:
        for name in set(kind.formats) - {"jsonl", "coco", "yolo", "mot"}:
            if HAS_ALPHA[name]:
                page.do("export", format=name, style="cutout")
                page.do("cancel")
            else:
                with pytest.raises(UserError, match="no transparency"):
                    page.do("export", format=name, style="cutout")
