"""The page, in real headless Chromium and Firefox."""

import logging
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from enhstream import Pipeline
from enhstream.api.configs import configure
from enhstream.stream.frame import End, Stream
from tests.browsers import drag, on_screen, wait_for_pixel
from tests.media.kit import frames_of, make_video
from tests.scenes import BLUE, RED, disc, painted, wall
from tests.stages.driven import FED, feeding, free_address, numbered, running
from tests.ui.painter import console

WEB = {"web.port": 0, "web.browser": False}
WHITE, BLACK, CLEAR = [255, 255, 255, 255], [0, 0, 0, 255], [0, 0, 0, 0]


def started(*arguments, **options):
    return running(*configure(*arguments, **options).to_document()["stages"])


def settings(page):
    return page.evaluate("async () => (await fetch(document.getElementById('settings').href)).text()")


def test_frames_arrive_and_a_lost_stream_shows(page):
    with console() as (run, address):
        page.goto(address.rstrip("/"))
        run.put(Stream())
        for index in range(3):
            run.put(numbered(index))
            expect(page.locator("#picture")).to_have_attribute("data-index", str(index))
        wait_for_pixel(page, 0.5, 0.5, [200, 0, 0, 255])
        expect(page.locator("#times")).to_contain_text("painter")
        expect(page.locator("#lost")).to_be_hidden()
    expect(page.locator("#lost")).to_be_visible()


def test_each_kind_of_control_changes_the_picture(page):
    with console() as (run, address):
        page.goto(address)
        page.locator("summary").click()
        red = page.locator("[type=number]")

        def do(action, rgba):
            with page.expect_response("**/command") as response:
                action()
            assert response.value.ok
            run.put(numbered(0))
            wait_for_pixel(page, 0.75, 0.5, rgba)

        expect(red).to_have_value("200")
        do(lambda: page.locator("[type=range]").fill("78"), [99, 0, 0, 255])
        do(page.get_by_label("blue").check, [99, 0, 250, 255])
        do(lambda: page.get_by_label("green").select_option("250"), [99, 250, 250, 255])
        do(page.get_by_role("button", name="cutout").click, [0, 0, 0, 0])

        for _ in range(2):  # until the page has heard of those changes, it may still redraw the box
            with page.expect_response("**/state"):
                pass
        red.fill("999")
        red.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("less than or equal to 255")
        expect(red).to_have_value("99")
        page.get_by_role("button", name="Close").click()
        red.fill("")
        red.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("red needs a number")
        expect(red).to_have_value("99")
        do(lambda: page.locator("[type=range]").press("ArrowRight"), [0, 0, 0, 0])
        assert "red: 100, blue: true, green: 250, style: cutout" in settings(page)


def test_a_plugins_own_info_is_shown_as_text(page):
    with console() as (run, address):
        run.put(numbered(0, brightness=0.25, **{"<i>": "<b>"}))
        page.goto(address)
        expect(page.locator("#info table")).to_have_text("brightness0.25<i><b>")


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)  # OBS's engine
def test_the_picture_only_address_is_transparent(page):
    with console() as (run, address):
        run.stages["painter"].style = "cutout"
        run.put(numbered(0))
        page.goto(address + "picture")
        wait_for_pixel(page, 0.25, 0.5, [200, 0, 0, 255])
        shot = cv2.imdecode(
            np.frombuffer(page.screenshot(omit_background=True), np.uint8), cv2.IMREAD_UNCHANGED
        )
        assert (shot[360, 400, 3], shot[360, 900, 3]) == (255, 0)
    wait_for_pixel(page, 0.25, 0.5, [0, 0, 0, 0])


@pytest.mark.parametrize(
    "page", [{"viewport": {"width": 390, "height": 800}, "has_touch": True}], indirect=True
)
@pytest.mark.parametrize("browser", ["chromium"], indirect=True)  # Firefox cannot be told to tap
def test_a_phone_marks_both_sides_in_input_pixels_and_text_stays_text(page):
    markup = "<img id=injected>"
    with console(name=markup, size=16) as (run, address):
        run.put(numbered(0, size=(64, 32), parts=[{markup: markup, "area": float("nan")}]))
        page.goto(address)
        expect(page.locator("#parts")).to_contain_text(markup * 2)
        expect(page.locator("summary")).to_have_text(markup)
        assert not page.locator("#injected").count()
        assert page.evaluate("() => document.documentElement.scrollWidth") == 390
        wait_for_pixel(page, 0.5, 0.5, [200, 0, 0, 255])
        for mode, (x, y), shown in [
            ("+ Add", (5, 60), "on5, 60off"),
            ("− Remove", (30, 2), "onoff30, 2"),
        ]:
            page.get_by_role("button", name=mode).tap()
            with page.expect_response("**/command"):
                page.touchscreen.tap(*on_screen(page, x, y))
            run.put(numbered(1, size=(64, 32)))
            expect(page.locator("#parts table")).to_have_text(shown)


@pytest.fixture
def pair(tmp_path):
    picture = painted(wall(), (disc(85, 120, 50), RED), (disc(235, 120, 45), BLUE))
    cv2.imwrite(tmp_path / "pair.png", picture[..., ::-1])
    return tmp_path / "pair.png"


def wait_for_pair(page, left, right):
    wait_for_pixel(page, 85 / 320, 0.5, left)
    wait_for_pixel(page, 235 / 320, 0.5, right)


def test_the_console_lists_objects_and_a_click_goes_to_the_selected_one(page, pair, tmp_path):
    with started("guided", input=pair, settings=WEB) as run:
        page.goto(run.stages["web"].address)
        page.get_by_role("button", name="mask").click()
        wait_for_pair(page, WHITE, WHITE)
        page.mouse.click(*on_screen(page, 235, 120))
        wait_for_pair(page, BLACK, WHITE)
        page.get_by_placeholder("Name").fill("<b>")
        page.get_by_role("button", name="New object").click()
        page.mouse.click(*on_screen(page, 85, 120))
        expect(page.get_by_role("alert")).to_contain_text("a name has 1 to 60 letters")
        page.get_by_placeholder("Name").fill("left & red")
        page.get_by_role("button", name="New object").click()
        page.mouse.click(*on_screen(page, 85, 120))
        wait_for_pair(page, WHITE, WHITE)
        expect(page.locator("#objects button")).to_have_text(["subject", "left & red"])
        (tmp_path / "saved.yaml").write_text(settings(page))
    with Pipeline.from_config(tmp_path / "saved.yaml").frames() as frames:
        assert [one.name for one in next(frames).objects if one.mask[120, 85]] == ["left & red"]


def test_choosing_boxing_undoing_and_saving_on_a_finished_still(page, pair, tmp_path):
    with started("webcam", input=pair, settings=WEB) as run:
        page.goto(run.stages["web"].address)
        page.get_by_role("button", name="mask").click()
        wait_for_pair(page, BLACK, BLACK)  # a disc is nobody
        page.get_by_role("button", name="guided").click()
        wait_for_pair(page, WHITE, WHITE)
        expect(page.get_by_role("status")).to_contain_text("Ended")
        page.mouse.click(*on_screen(page, 235, 120))  # the first click chooses
        wait_for_pair(page, BLACK, WHITE)
        drag(page, (25, 60), (145, 180))
        wait_for_pair(page, WHITE, BLACK)
        page.get_by_role("button", name="Undo").click()
        wait_for_pair(page, BLACK, WHITE)
        (tmp_path / "saved.yaml").write_text(settings(page))
        page.get_by_role("button", name="Reset").click()
        wait_for_pair(page, WHITE, WHITE)
    with Pipeline.from_config(tmp_path / "saved.yaml").frames() as frames:
        assert next(frames).mask[120, [85, 235]].tolist() == [False, True]


def test_the_style_buttons_change_the_page_and_no_recording(page, tmp_path):
    clip, recording = make_video(tmp_path / "a.mp4"), tmp_path / "rec.webm"
    with started("guided", input=clip, outputs=[recording, "web"], live=True, settings=WEB) as run:
        page.goto(run.stages["web"].address)
        expect(page.get_by_role("status")).to_contain_text("Ended")  # --live too keeps its last frame
        page.get_by_role("button", name="mask").click()
        wait_for_pixel(page, 0.9, 0.9, BLACK)
        assert run.runner.config[run.runner.config["file"].after].values["style"] == "cutout"
    assert "opacity" in frames_of(recording)[-1]


def test_a_change_that_a_stage_fails_on_is_undone(page, tmp_path):
    cv2.imwrite(tmp_path / "large.png", wall((1500, 2000)))
    with started("enhanced", input=tmp_path / "large.png", settings=WEB) as run:
        page.goto(run.stages["web"].address)
        expect(page.get_by_role("status")).to_contain_text("Ended")
        page.locator("summary", has_text="resize").click()
        size = page.locator("[data-stage=resize] [type=number]")
        before = size.input_value()
        page.locator("[data-stage=resize] [type=range]").press("End")
        expect(page.get_by_role("alert")).to_contain_text("Undone")
        expect(size).to_have_value(before)
        assert not run.outcome.done()


def test_an_address_fixes_its_style_and_goes_clear_when_frames_stop(page):
    stages = FED, {"upscale": {}}, "render", {"web": {"port": 0, "browser": False}}
    with running(*stages) as run:
        page.goto(run.stages["web"].picture_address + "?style=cutout")
        frame = numbered(0).only(()).with_layers(mask=np.indices((48, 64))[1] < 32)
        run.put(Stream(live=True))
        with feeding(run, frame.altered(image=np.full((48, 64, 3), 200, np.uint8))):
            wait_for_pixel(page, 0.2, 0.5, [200, 200, 200, 255])
            wait_for_pixel(page, 0.8, 0.5, CLEAR)
        wait_for_pixel(page, 0.2, 0.5, CLEAR)


ROOM = np.indices((48, 64, 3))[0].astype(np.uint8) % 2 * 250
"""Stripes, which any blur turns grey."""


@contextmanager
def in_a_room(*stages, **web):
    """The subject is the left quarter."""
    with running(FED, "upscale", *stages, {"web": {"port": 0, "browser": False, **web}}) as run:
        frame = numbered(0).only(()).with_layers(mask=np.indices((48, 64))[1] < 16).altered(image=ROOM)
        run.put(Stream(live=True))
        with feeding(run, frame):
            yield run.stages["web"]


def shows_room(page):
    expect(page.locator("#picture")).to_have_attribute("data-index", "0")
    column = "() => [...document.getElementById('picture').getContext('2d').getImageData(56, 8, 1, 32).data]"
    while not any(pixels := page.evaluate(column)):  # under load, it may have gone clear
        pass
    return np.std(pixels[::4]) > 40


@pytest.mark.parametrize("stages", [["render"], []])
def test_the_picture_only_link_hides_the_room_until_a_style_is_chosen_for_it(page, stages):
    with in_a_room(*stages) as web:
        for chosen, expected in ((None, False), ("overlay", True), ("console", True)):
            page.goto(web.address)
            assert shows_room(page)
            expect(page.get_by_label("In the style")).to_contain_text("room hidden")
            if chosen:
                page.get_by_label("In the style").select_option(chosen)
            page.goto(page.get_by_role("link", name="Picture only").evaluate("link => link.href"))
            assert shows_room(page) == expected


@pytest.mark.parametrize(("rendered", "layers"), [("overlay", None), ("blur", ["image", "mask"])])
def test_an_address_says_why_it_cannot_show_a_style(page, rendered, layers):
    address = free_address()
    with (
        running(FED, {"send": {"address": address, "layers": layers}}) as sender,
        running({"receive": {"address": address}}, {"web": {"port": 0, "browser": False}}) as view,
    ):
        sender.put(Stream(live=True))
        with feeding(sender, numbered(0, rendered=rendered)):
            for query, words in (("", "sender with --render blur"), ("?style=<b>", "no style '<b>'")):
                page.goto(view.stages["web"].picture_address + query)
                expect(page.get_by_role("alert")).to_contain_text(words)
                assert page.locator("#picture").get_attribute("data-index") is None


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)  # OBS's engine
def test_obs_may_start_first(page, caplog, tmp_path):
    caplog.set_level(logging.INFO, "enhstream")
    port = urlsplit(free_address()).port
    with in_a_room({"render": {"style": "blur"}}, port=port, for_call=True) as web:
        page.goto(web.address)
        expect(page.get_by_label("In the style")).to_contain_text("room hidden")
        with page.expect_download() as download:
            page.get_by_role("link", name="File for OBS").click()
        download.value.save_as(tmp_path / "obs.html")
    printed = Path(next(line for line in caplog.text.splitlines() if line.endswith("obs.html")).strip())
    assert printed.read_text() == (tmp_path / "obs.html").read_text() and not printed.stat().st_mode & 0o77
    page.set_viewport_size({"width": 1920, "height": 1080})
    with page.expect_event("requestfailed"):
        page.goto(printed.as_uri())
    with in_a_room("render", port=port) as web:
        page.wait_for_url(web.picture_address)
        assert not shows_room(page)
        assert page.locator("#picture").bounding_box() == {"x": 0, "y": 0, "width": 1920, "height": 1080}


def test_a_stopped_view_does_not_pass_for_live(page):
    address = free_address()
    with running({"receive": {"address": address}}, {"web": {"port": 0, "browser": False}}) as view:
        page.goto(view.stages["web"].address)
        with running(FED, {"send": {"address": address}}) as sender:
            sender.put(Stream(live=True))
            with feeding(sender, numbered(0)):
                expect(page.get_by_role("status")).to_have_text("Live")
                view.stop()
    expect(page.locator("#fps")).to_have_text("–")
    expect(page.locator("#fault")).to_have_text("The run has ended.")


def test_the_side_panel_holds_still_while_hands_come_and_go(page):
    hand = {"id": 1, "area": 900, "centroid": [3, 4], "palm": [5, 6], "box": [1, 2, 3, 4]}
    tops = set()
    with console() as (run, address):
        page.goto(address)
        for count, info in ((1, {"a": 1}), (0, {}), (3, {"a": 1, "b": 2})):
            run.put(numbered(0, parts=[hand] * count, **info))
            expect(page.locator("#parts table")).to_have_count(count)
            tops.add(page.locator("#controls").bounding_box()["y"])
    assert len(tops) == 1


@pytest.mark.parametrize(
    "page", [{"viewport": {"width": 800, "height": 380}, "has_touch": True, "is_mobile": True}], indirect=True
)
@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_on_a_phone_held_sideways_a_swipe_scrolls_and_is_no_box(page):
    touch, asked = page.context.new_cdp_session(page), []

    def swipe(x, y, across, down):
        for step in range(9):
            at = {"x": x + across * step / 8, "y": y + down * step / 8}
            touch.send(
                "Input.dispatchTouchEvent",
                {"type": "touchMove" if step else "touchStart", "touchPoints": [at]},
            )
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    with console() as (run, address):
        run.put(numbered(0))
        page.goto(address)
        wait_for_pixel(page, 0.5, 0.5, [200, 0, 0, 255])
        expect(page.locator("#tools")).to_be_visible()
        page.on("request", lambda request: request.method == "POST" and asked.append(request.post_data_json))
        swipe(300, 200, 200, 15)
        with page.expect_response("**/command"):
            swipe(300, 150, 200, 120)
        swipe(400, 330, 40, -200)
        page.wait_for_function("() => scrollY > 100")
    assert len(asked) == 1 and asked[0]["box"][3] > 10


def test_only_the_consoles_own_view_of_a_camera_is_mirrored(page):
    with console(mirror_preview=True) as (run, address):
        page.goto(address)
        run.put(Stream(faces_user=True), numbered(0, parts=[{"id": 7, "palm": [10, 20]}]))
        expect(page.locator("#picture")).to_have_css("scale", "-1 1")
        label = page.locator(".palm")
        expect(label).to_have_text("7")
        expect(page.locator("#tools")).to_be_visible()  # the last thing to move the picture
        page.evaluate("() => new Promise((go) => requestAnimationFrame(() => setTimeout(go)))")
        box = label.bounding_box()
        assert box["x"] + box["width"] / 2 == pytest.approx(on_screen(page, 53, 20)[0], abs=2)
        with page.expect_response("**/command"):
            page.mouse.click(*on_screen(page, 3, 5))
        run.put(numbered(1), End())
        expect(page.locator("#parts table")).to_have_text("on60, 5off")
        viewer = page.context.new_page()
        viewer.goto(run.stages["web"].picture_address)
        expect(viewer.locator("#picture")).to_have_css("scale", "none")
        viewer.close()
    expect(page.get_by_role("status")).to_have_text("Finished")


def test_a_viewer_names_the_address_that_it_waits_for(page):
    address = free_address()
    with running({"receive": {"address": address}}, {"web": {"port": 0, "browser": False}}) as run:
        page.goto(run.stages["web"].address)
        expect(page.get_by_role("status")).to_have_text(f"Waiting for {address}")
        expect(page.get_by_role("button", name="Reset")).to_be_hidden()


def test_on_an_ended_video_a_change_of_style_keeps_the_mask_and_updates_the_times(page, tmp_path):
    with started("guided", input=make_video(tmp_path / "a.mp4"), settings=WEB) as run:
        page.goto(run.stages["web"].address)
        expect(page.get_by_role("status")).to_contain_text("Ended")
        screen, samples = run.stages["web"]._screen, len(run.runner.totals._samples)
        before = screen.shot.frame.alpha
        page.get_by_role("button", name="mask").click()
        wait_for_pixel(page, 0.95, 0.95, BLACK)
        assert np.array_equal(screen.shot.frame.alpha, before)
        assert len((stats := run.stop())._samples) == samples + 1 and stats.frames == 12


@pytest.mark.parametrize("page", [{"viewport": {"width": 390, "height": 700}}], indirect=True)
def test_on_a_phone_nothing_idle_is_offered_and_focus_stays_in_view(page, pair):
    with started("kmeans", input=pair, settings=WEB) as run:
        page.goto(run.stages["web"].address)
        expect(page.locator("#styles")).to_contain_text("labels")
        expect(page.locator("#styles")).not_to_contain_text("confidence")
        for summary in page.locator("summary").all():
            summary.click()
        for _ in range(12):
            page.keyboard.press("Shift+Tab")
            picture = page.locator("#screen").bounding_box()
            assert page.locator(":focus").bounding_box()["y"] >= picture["y"] + picture["height"]
