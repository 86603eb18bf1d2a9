"""The editor's objects, brush, zoom and exports, in real browsers."""

import base64
import json

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from enhstream import Finder, Pipeline, Prompt
from enhstream.media.indexed import read_objects
from tests.browsers import drag, on_screen, wait_for_pixel
from tests.media.kit import ffmpeg, frames_of, names_in
from tests.scenes import BLUE, RED, disc, iou, painted, wall
from tests.ui.test_editor import BLACK, WHITE, blue, editing, go, previewed, red, wait_for_discs

FRAMES = 8


def saved(path, pictures):
    raw = b"".join(picture.tobytes() for picture in pictures)
    inputs = "-f rawvideo -pix_fmt rgb24 -s 320x240 -r 12 -i -"
    ffmpeg(*inputs.split(), "-crf", 10, path, input=raw)
    return path


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    pictures = (painted(wall(), (red(n), RED), (blue(n), BLUE)) for n in range(FRAMES))
    return saved(tmp_path_factory.mktemp("clip") / "two.mp4", pictures)


@pytest.fixture
def shop(tmp_path):
    (folder := tmp_path / "shop").mkdir()
    for name in ("a.png", "b.png"):
        cv2.imwrite(folder / name, painted(wall(), (red(0), RED), (blue(0), BLUE))[..., ::-1])
    return folder


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def names(page):
    return expect(page.locator("#objects [aria-pressed]"))


def export(page, kind, name):
    page.get_by_label("Format").select_option(kind)
    press(page, "Export")
    expect(page.locator("#exported")).to_contain_text(name)


def choose_both(page):
    """Red as the first object, and blue as `ball`."""
    wait_for_discs(page, 0, WHITE, WHITE)
    page.mouse.click(*on_screen(page, 70, 120))
    wait_for_discs(page, 0, WHITE, BLACK)
    press(page, "New object")
    expect(page.locator("#objects [aria-pressed=true]")).to_have_text("object-2")
    page.mouse.click(*on_screen(page, 240, 80))
    wait_for_discs(page, 0, WHITE, WHITE)
    press(page, "Rename")
    page.keyboard.type("ball\n")
    names(page).to_have_text(["subject", "ball"])


def test_objects_are_added_named_hidden_deleted_and_exported(page, clip, tmp_path):
    with editing(clip, tmp_path, page):
        choose_both(page)
        expect(page.locator(".lane .key")).to_have_count(2)
        go(page, 2)
        page.keyboard.press("i")
        go(page, 5)
        page.keyboard.press("o")
        expect(page.locator("#what")).to_contain_text("Frames 2 to 5")
        press(page, "Hide")
        wait_for_discs(page, 5, WHITE, BLACK)
        export(page, "mkv", "two.mkv")
        press(page, "Show")
        wait_for_discs(page, 5, WHITE, WHITE)
        press(page, "Delete")
        names(page).to_have_text(["subject"])
        wait_for_discs(page, 5, WHITE, BLACK)
        press(page, "Undo")
        wait_for_discs(page, 5, WHITE, WHITE)
        both = previewed(page)
        for kind, name in (("coco", "two.coco.json"), ("mot", "two.mot.txt"), ("yolo", "two-yolo")):
            export(page, kind, name)
        page.get_by_label("Format").select_option("frames")
        page.get_by_label("Each object").check()
        export(page, "frames", "two-layers")
    out = tmp_path / "exports"
    without = [frame.image[..., 0] > 127 for frame in frames_of(out / "two.mkv")]
    assert len(without) == 4 and iou(without[0], red(2)) > 0.9
    layers = [cv2.imread(out / "two-layers" / name / "00003.png", 0) > 0 for name in ("subject", "ball")]
    assert iou(layers[0], red(5)) > 0.9 and iou(layers[1], blue(5)) > 0.9
    assert np.array_equal(layers[0] | layers[1], both)
    annotations = json.loads((out / "two.coco.json").read_text())["annotations"]
    assert [one["name"] for one in annotations] == ["subject", "ball"] * 4
    assert [one["area"] for one in annotations[-2:]] == [layer.sum() for layer in layers]
    tracks = np.loadtxt(out / "two.mot.txt", delimiter=",")[:, :2].tolist()
    assert tracks == [[frame + 1, id] for frame in range(2, 6) for id in (1, 2)]
    assert len(names_in(out / "two-yolo/labels")) == 4 and (out / "two.mot.json").exists()


def test_strokes_are_exact_in_the_zoomed_view_and_in_the_export(page, clip, tmp_path):
    with editing(clip, tmp_path, page):
        wait_for_discs(page, 0, WHITE, WHITE)
        page.mouse.click(*on_screen(page, 70, 120))
        wait_for_discs(page, 0, WHITE, BLACK)
        before = previewed(page)
        press(page, "matte")
        page.mouse.move(*on_screen(page, 100, 120))
        page.mouse.wheel(0, -300)
        expect(page.locator("#detail")).to_be_visible()
        press(page, "Pan")
        spot = on_screen(page, 100, 120)
        drag(page, (100, 120), (110, 120))
        assert on_screen(page, 90, 120) == pytest.approx(spot, abs=1)
        press(page, "Brush")
        page.get_by_label("Size").fill("4")
        drag(page, (105, 120), (135, 120))
        page.keyboard.down("Shift")
        drag(page, (60, 110), (60, 130))
        page.keyboard.up("Shift")
        wait_for_pixel(page, 60.5 / 320, 0.5, BLACK)
        page.wait_for_function("() => document.getElementById('wet').width === 1")
        x, y, width, height = map(int, page.locator("#detail").get_attribute("data-window").split(","))
        png = page.evaluate("() => document.getElementById('detail').toDataURL()").partition(",")[2]
        export(page, "frames", "two-frames")
    matte = cv2.imread(tmp_path / "exports/two-frames/00000.png", 0)
    detail = cv2.imdecode(np.frombuffer(base64.b64decode(png), np.uint8), 0)
    assert width < 320 and np.array_equal(detail, matte[y : y + height, x : x + width])
    expected = cv2.line(cv2.line(np.uint8(before), (105, 120), (135, 120), 1, 4), (60, 110), (60, 130), 0, 4)
    assert np.array_equal(matte > 127, expected)


def test_choke_and_feather_show_at_once_and_are_exported(page, shop, tmp_path):
    with editing(shop, out := tmp_path / "out", page):
        wait_for_pixel(page, 105 / 320, 0.5, WHITE)
        page.get_by_label("Choke").fill("10")
        wait_for_pixel(page, 105 / 320, 0.5, BLACK)
        press(page, "white")
        wait_for_pixel(page, 105 / 320, 0.5, WHITE)
        wait_for_pixel(page, 70 / 320, 0.5, [*RED, 255])
        press(page, "black")
        wait_for_pixel(page, 105 / 320, 0.5, BLACK)
        with page.expect_response("**/command"):
            page.get_by_label("Feather").fill("4")
        press(page, "cutout")
        wait_for_pixel(page, 0.02, 0.02, [0, 0, 0, 0])
        export(page, "png", "Saved as")
    alpha = cv2.imread(next(out.glob("exports/*.png")), cv2.IMREAD_UNCHANGED)[..., 3]
    assert iou(alpha[:, :160] > 127, disc(70, 120, 30)[:, :160]) > 0.9
    assert np.count_nonzero((alpha[120, :70] > 10) & (alpha[120, :70] < 245)) >= 4


def test_a_key_goes_to_where_an_object_is_lost(page, tmp_path):
    pictures = (painted(wall(), (red(n) & (n < 5), RED), (blue(n), BLUE)) for n in range(FRAMES))
    with editing(saved(tmp_path / "gone.mp4", pictures), tmp_path / "out", page):
        wait_for_discs(page, 0, WHITE, WHITE)
        page.mouse.click(*on_screen(page, 70, 120))
        wait_for_discs(page, 0, WHITE, BLACK)
        expect(page.locator(".lane .lost")).to_have_count(1)
        page.keyboard.press("d")
        expect(page.locator("#picture")).to_have_attribute("data-index", "5")


def test_a_picture_has_objects_of_its_own_and_the_folder_becomes_coco(page, shop, tmp_path):
    with editing(shop, out := tmp_path / "out", page):
        choose_both(page)
        first = page.locator("#where").inner_text().split()[-1]
        page.keyboard.press("Enter")
        names(page).to_have_text(["subject"])
        expect(page.locator("#choose")).to_have_attribute("aria-pressed", "true")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_have_text("2 of 2 saved")
        export(page, "coco", "shop.coco.json")
    ids = read_objects(out / "masks" / first)
    assert iou(ids == 1, red(0)) > 0.9 and iou(ids == 2, blue(0)) > 0.9
    coco = json.loads((out / "exports/shop.coco.json").read_text())
    files = {one["id"]: one["file_name"] for one in coco["images"]}
    areas = {(files[one["image_id"]] == first, one["name"]): one["area"] for one in coco["annotations"]}
    assert areas.pop((False, "subject")) == pytest.approx((red(0) | blue(0)).sum(), rel=0.1)
    assert areas == {(True, "subject"): (ids == 1).sum(), (True, "ball"): (ids == 2).sum()}


class Discs(Finder):
    def find(self, frame):
        return [Prompt(box=box, kind="disc") for box in ((28, 78, 84, 84), (202, 42, 76, 76))]


def test_find_all_makes_an_object_of_each_new_thing(page, clip, tmp_path):
    stages = [{"resize": {"size": 200}}, f"{__name__}:Discs", {"segment": {"method": "guided"}}, "upscale"]
    (method := tmp_path / "method.yaml").write_text(json.dumps({"stages": stages}))
    with editing(clip, tmp_path / "out", page, method):
        names(page).to_have_text(["subject"])
        press(page, "Find all")
        names(page).to_have_text(["disc-1", "disc-2"])
        press(page, "Find all")
        expect(page.get_by_role("alert")).to_contain_text("Nothing new")
    with Pipeline.from_config(tmp_path / "out/config.yaml").frames() as frames:
        left, right = [*frames][-1].objects
    assert (left.kind, right.name) == ("disc", "disc-2") and iou(right.mask, blue(FRAMES - 1)) > 0.9
