"""The page, in real headless Chromium."""

import shutil

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from enhstream.api.configs import configure
from enhstream.stream.frame import Stream
from tests.stages.driven import PATIENCE, numbered, running
from tests.stages.web.painter import console

expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser


@pytest.fixture
def page(browser, request):
    errors = []
    with browser.new_context(**getattr(request, "param", {})) as context:
        context.set_default_timeout(1000 * PATIENCE)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors


def wait_for_pixel(page, x, y, rgba):
    """Until the picture has this colour at these shares of its width and height."""
    page.wait_for_function(
        """([x, y, rgba]) => {
            const canvas = document.getElementById("picture");
            const { data } = canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1);
            return canvas.dataset.index && rgba.every((value, at) => Math.abs(value - data[at]) < 6);
        }""",
        arg=[x, y, rgba],
    )


def on_screen(page, x, y):
    """Where the page shows the picture's pixel (x, y)."""
    canvas = page.locator("#picture")
    box, width, height = (
        canvas.bounding_box(),
        *(int(canvas.get_attribute(f"data-{s}")) for s in ("width", "height")),
    )
    scale = min(box["width"] / width, box["height"] / height)
    return (
        box["x"] + box["width"] / 2 + (x + 0.5 - width / 2) * scale,
        box["y"] + box["height"] / 2 + (y + 0.5 - height / 2) * scale,
    )


def test_frames_arrive_and_a_lost_stream_shows(page):
    with console() as (run, address):
        page.goto(address.rstrip("/"))
        run.put(Stream(live=True))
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
        do(lambda: page.locator("[type=range]").fill("100"), [100, 0, 0, 255])
        do(page.get_by_label("blue").check, [100, 0, 250, 255])
        do(lambda: page.get_by_label("green").select_option("250"), [100, 250, 250, 255])
        do(page.get_by_role("button", name="cutout").click, [0, 0, 0, 0])

        for _ in range(2):  # until the page has heard of those changes, it may still redraw the box
            with page.expect_response("**/state"):
                pass
        red.fill("999")
        red.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("less than or equal to 255")
        expect(red).to_have_value("100")
        with page.expect_download() as download:
            page.get_by_role("link", name="Settings").click()
        assert "red: 100, blue: true, green: 250, style: cutout" in download.value.path().read_text()


def test_a_plugins_own_info_is_shown_as_text(page):
    with console() as (run, address):
        run.put(numbered(0, brightness=0.25, **{"<i>": "<b>"}))
        page.goto(address)
        expect(page.locator("#info table")).to_have_text("brightness0.25<i><b>")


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
            ("Subject", (5, 60), "on5, 60off"),
            ("Background", (30, 2), "onoff30, 2"),
        ]:
            page.get_by_role("button", name=mode).tap()
            with page.expect_response("**/command"):
                page.touchscreen.tap(*on_screen(page, x, y))
            run.put(numbered(1, size=(64, 32)))
            expect(page.locator("#parts table")).to_have_text(shown)


def test_a_click_changes_the_mask_of_a_finished_still_and_reset_undoes_it(page, tmp_path):
    still = np.full((120, 160, 3), 110, np.uint8)
    cv2.circle(still, (80, 60), 30, (30, 40, 220), cv2.FILLED)
    cv2.rectangle(still, (6, 6), (30, 30), (130, 115, 100), cv2.FILLED)
    cv2.imwrite(tmp_path / "still.png", still)
    config = configure("webcam", input=tmp_path / "still.png", settings={"web.port": 0, "web.browser": False})
    white, black = [255, 255, 255, 255], [0, 0, 0, 255]
    with running(*config.to_document()["stages"]) as run:
        page.goto(run.stages["web"].address)
        page.get_by_role("button", name="mask").click()
        wait_for_pixel(page, 0.5, 0.5, black)  # a disc is nobody
        page.get_by_role("button", name="guided").click()
        expect(page.get_by_role("button", name="guided")).to_have_attribute("aria-pressed", "true")
        wait_for_pixel(page, 0.5, 0.5, white)
        wait_for_pixel(page, 0.11, 0.15, black)
        expect(page.get_by_role("status")).to_contain_text("Ended")
        page.mouse.click(*on_screen(page, 18, 18))
        wait_for_pixel(page, 0.11, 0.15, white)
        page.mouse.click(*on_screen(page, 80, 60), button="right")
        wait_for_pixel(page, 0.5, 0.5, black)
        page.get_by_role("button", name="Reset").click()
        wait_for_pixel(page, 0.5, 0.5, white)
        wait_for_pixel(page, 0.11, 0.15, black)
