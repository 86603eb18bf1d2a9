"""`enhstream edit`, in real browsers."""

import base64
import json
import subprocess
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from enhstream import Pipeline, UserError
from enhstream.api.configs import for_method
from enhstream.offline.datasets import find_items
from enhstream.ui.editor.editor import Editor, open_job
from tests.browsers import drag, on_screen, wait_for_pixel
from tests.media.kit import ENHSTREAM, ffmpeg, frames_of, names_in, probe
from tests.scenes import BLUE, RED, disc, iou, painted, wall
from tests.ui.test_server import request

WHITE, BLACK = [255, 255, 255, 255], [0, 0, 0, 255]
FRAMES = 24


def red(index):
    return disc(70 + index, 120, 40)


def blue(index):
    return disc(240, 80 + 3 * index, 36)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path, room = tmp_path_factory.mktemp("clip") / "two.mp4", wall()
    raw = b"".join(painted(room, (red(n), RED), (blue(n), BLUE)).tobytes() for n in range(FRAMES))
    inputs = "-f rawvideo -pix_fmt rgb24 -s 320x240 -r 12 -i - -f lavfi -i sine=d=2"
    ffmpeg(*inputs.split(), "-pix_fmt", "yuv420p", path, input=raw)
    return path


@contextmanager
def editing(source, folder, page=None, method="guided"):
    with Editor(open_job(for_method(method), source, folder), port=0) as editor:
        if page:
            page.goto(editor.address)
            page.get_by_role("button", name="mask").click()
        yield editor


def go(page, index):
    page.get_by_label("Position").fill(str(index))
    expect(page.locator("#picture")).to_have_attribute("data-index", str(index))


def wait_for_discs(page, index, left, right):
    expect(page.locator("#picture")).to_have_attribute("data-index", str(index))
    wait_for_pixel(page, (70 + index) / 320, 0.5, left)
    wait_for_pixel(page, 0.75, (80 + 3 * index) / 240, right)


def previewed(page):
    expect(page.locator("#picture")).to_have_attribute("data-final", "true")
    png = page.evaluate("() => document.getElementById('picture').toDataURL()").partition(",")[2]
    return cv2.imdecode(np.frombuffer(base64.b64decode(png), np.uint8), cv2.IMREAD_GRAYSCALE) > 127


def test_a_choice_spreads_both_ways_and_can_be_mended_undone_and_redone(page, clip, tmp_path):
    with editing(clip, tmp_path, page):
        expect(page.get_by_role("status")).to_have_text("Up to date")
        go(page, 12)
        page.mouse.click(*on_screen(page, 240, 116))
        wait_for_discs(page, 12, BLACK, WHITE)
        expect(page.locator("#marks .on")).to_have_count(1)
        expect(page.locator("#spans .key")).to_have_count(1)
        page.keyboard.press("Home")
        wait_for_discs(page, 0, BLACK, WHITE)
        page.keyboard.press("Space")
        wait_for_discs(page, FRAMES - 1, BLACK, WHITE)
        page.keyboard.press("ArrowLeft")
        wait_for_discs(page, 22, BLACK, WHITE)
        page.mouse.click(*on_screen(page, 92, 120))  # the tool is now Add
        wait_for_discs(page, 22, WHITE, WHITE)
        page.mouse.click(*on_screen(page, 240, 146), button="right")
        wait_for_discs(page, 22, WHITE, BLACK)
        page.keyboard.press("Home")
        page.keyboard.press("Control+z")
        wait_for_discs(page, 22, WHITE, WHITE)
        page.keyboard.press("Control+Shift+z")
        wait_for_discs(page, 22, WHITE, BLACK)
        page.get_by_role("button", name="Clear here").click()
        wait_for_discs(page, 22, BLACK, WHITE)


def test_the_export_is_the_preview_and_the_saved_config_makes_it_again(page, clip, tmp_path):
    with editing(clip, tmp_path, page):
        expect(page.get_by_role("status")).to_have_text("Up to date")
        go(page, 5)
        drag(page, (28, 72), (122, 168))
        wait_for_discs(page, 5, WHITE, BLACK)
        expect(page.get_by_role("status")).to_have_text("Up to date")
        go(page, 18)
        wait_for_discs(page, 18, WHITE, BLACK)
        page.mouse.click(*on_screen(page, 240, 134))
        wait_for_discs(page, 18, WHITE, WHITE)
        previews = {}
        for index in (0, 9, 14, 23):
            go(page, index)
            previews[index] = previewed(page)
        page.get_by_label("Format").select_option("mkv")
        page.get_by_role("button", name="Export").click()
        expect(page.locator("#exported")).to_contain_text("Saved as")
    assert names_in(tmp_path / "exports") == ["two.mkv", "two.mkv.yaml"]
    exported = [frame.image[..., 0] > 127 for frame in frames_of(tmp_path / "exports/two.mkv")]
    assert min(iou(exported[index], mask) for index, mask in previews.items()) > 0.999
    assert iou(exported[0], red(0)) > 0.9 and iou(exported[23], red(23) | blue(23)) > 0.9
    assert probe(tmp_path / "exports/two.mkv")["streams"][1]["codec_type"] == "audio"
    for config in ("config.yaml", "exports/two.mkv.yaml"):
        with Pipeline.from_config(tmp_path / config).frames() as frames:
            assert np.array_equal([frame.mask for frame in frames], exported)


def test_a_cancelled_export_leaves_nothing(page, clip, tmp_path):
    ffmpeg("-stream_loop", 400, "-i", clip, "-an", "-c", "copy", tmp_path / "long.mp4")
    with editing(tmp_path / "long.mp4", tmp_path / "out", page):
        page.get_by_role("button", name="Export").click()
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator("#exported")).to_have_text("Cancelled.")
    assert not names_in(tmp_path / "out/exports")


def test_choices_come_back_after_a_crash(page, clip, tmp_path):
    command = [*ENHSTREAM, "edit", clip, "--set", "web.port=0", "--set", "web.browser=false"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path) as process:
        address = next(line for line in process.stderr if line.startswith("Editor:")).split()[1]
        click = {"type": "click", "index": 0, "x": 70, "y": 120, "subject": True, "afresh": True}
        assert request(address + "command", click)[0] == 200
        process.kill()
    with editing(clip, tmp_path / "two-edit", page):
        wait_for_discs(page, 0, WHITE, BLACK)
        page.get_by_role("button", name="Undo").click()
        wait_for_discs(page, 0, WHITE, WHITE)


def test_a_folder_is_labelled_into_a_data_set(page, tmp_path):
    (shop := tmp_path / "shop").mkdir()
    for name in ("a.png", "a.jpg"):
        cv2.imwrite(shop / name, painted(wall(), (red(0), RED), (blue(0), BLUE)))
    with editing(shop, tmp_path / "labels", page):
        wait_for_discs(page, 0, WHITE, WHITE)
        page.mouse.click(*on_screen(page, 70, 120))  # the first click chooses
        wait_for_discs(page, 0, WHITE, BLACK)
        page.keyboard.press("Enter")
        expect(page.locator("#where")).to_contain_text("2 of 2")
        page.get_by_role("button", name="Save and next").click()
        expect(page.get_by_role("status")).to_have_text("2 of 2 saved")
    masks = sorted((cv2.imread(item.masks[0], 0) > 0 for item in find_items(tmp_path / "labels")), key=np.sum)
    assert iou(masks[0], red(0)) > 0.9 and iou(masks[1], red(0) | blue(0)) > 0.9


def test_each_picture_shows_its_state_and_a_damaged_one_takes_no_click(page, tmp_path):
    (shop := tmp_path / "shop").mkdir()
    cv2.imwrite(shop / "a.png", painted(wall(), (red(0), RED), (blue(0), BLUE)))
    (shop / "b.png").write_bytes(b"not a picture")
    label, mask = page.locator("#label"), tmp_path / "labels/masks/a.png"
    with editing(shop, tmp_path / "labels", page):
        wait_for_discs(page, 0, WHITE, WHITE)
        expect(label).to_have_text("untouched")
        spot = on_screen(page, 240, 80)
        page.keyboard.press("Enter")
        expect(page.locator("#fault")).to_contain_text("b.png")
        wait_for_pixel(page, 0.75, 80 / 240, [0, 0, 0, 0])
        saved = mask.read_bytes()
        page.mouse.click(*spot, button="right")
        page.keyboard.press("x")
        expect(label).to_have_text("left out")
        expect(page.get_by_role("status")).to_have_text("1 of 2 saved, 1 left out")
        assert mask.read_bytes() == saved
        page.keyboard.press("Home")
        expect(label).to_have_text("accepted")
        page.mouse.click(*spot, button="right")
        expect(label).to_have_text("corrected")
        page.keyboard.press("Delete")
        expect(label).to_have_text("untouched")
        assert not mask.exists()


def test_a_format_and_a_style_suit_each_other(page, clip, tmp_path):
    formats, style = page.get_by_label("Format"), page.locator("#styles [aria-pressed=true]")
    with editing(clip, tmp_path, page):
        formats.select_option("webm")
        expect(style).to_have_text("mask")
        page.get_by_role("button", name="overlay").click()
        formats.select_option("mov")
        expect(style).to_have_text("cutout")
        formats.select_option("mp4")
        expect(style).to_have_text("replace")
        page.get_by_role("button", name="cutout").click()
        expect(formats).to_have_value("webm")
        page.get_by_role("button", name="Export").click()
        expect(page.locator("#exported")).to_contain_text("Saved as")
    assert iou(frames_of(tmp_path / "exports/two.webm")[0]["opacity"] > 0.5, red(0) | blue(0)) > 0.9


def test_the_least_certain_picture_comes_first(tmp_path, shared):
    (shop := tmp_path / "shop").mkdir()
    cv2.imwrite(shop / "a-plain.png", painted(wall(), (red(60), RED)))
    for path in sorted((shared / "data/things/images").iterdir())[:4]:
        (shop / path.name).write_bytes(path.read_bytes())
    job = open_job(for_method("guided"), shop, tmp_path / "labels")
    job.work()
    assert job.place(4) == "a-plain.png"


def test_the_page_names_no_path_and_edits_keep_to_their_source(clip, tmp_path):
    with editing(clip, tmp_path / "out") as editor:
        for body in (
            {"type": "export", "index": 0, "format": "/../../a.mp4", "style": "mask"},
            {"type": "export", "index": 0, "format": "mp4", "style": "cutout"},
            {"type": "click", "index": FRAMES, "x": 1, "y": 1, "subject": True},
            {"type": "box", "index": 0, "box": [400, 0, 5, 5]},
            {"type": "box", "index": 0, "box": [9, 9, 90, 90], "object": "nobody"},
            {"type": "change", "index": 0, "name": "../a"},
            {"type": "stroke", "index": 0, "stroke": {"path": [[0, 10**12]], "size": 5}},
            {"type": "adjust", "index": 0, "options": {"first": 9, "last": 3}},
            {"type": "adjust", "index": 0, "options": {"last": FRAMES}},
        ):
            assert request(editor.address + "command", body)[0] == 400
        assert not json.loads(request(editor.address + "state")[1])["keys"]
        assert (
            request(editor.address + "command", {"type": "box", "index": 0, "box": [9, 9, 90, 90]})[0] == 200
        )
    assert names_in(tmp_path) == ["out"]
    ffmpeg("-i", clip, "-t", 1, tmp_path / "two.mp4")
    with pytest.raises(UserError, match="holds the edits of two"):
        open_job(for_method("guided"), tmp_path / "two.mp4", tmp_path / "out")
