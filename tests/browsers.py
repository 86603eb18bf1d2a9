"""Drive the system's own Chromium and Firefox."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)
PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}


@contextmanager
def launched(name, **options):
    program = next(filter(None, map(shutil.which, PROGRAMS[name])), None) or pytest.skip(
        f"{name} is not on PATH"
    )
    channel = "moz-firefox" if name == "firefox" else None
    with (
        sync_playwright() as playwright,
        playwright[name].launch(executable_path=program, channel=channel, **options) as browser,
    ):
        yield browser


def wait_for_pixel(page, x, y, rgba):
    """Until the picture has this colour at these shares of its width and height."""
    page.evaluate(
        """async ([x, y, rgba]) => {
            const canvas = document.getElementById("picture");
            for (const began = Date.now(); ; await new Promise((go) => setTimeout(go, 20))) {
                const context = canvas.getContext("2d");
                const { data } = context.getImageData(x * canvas.width, y * canvas.height, 1, 1);
                if (canvas.dataset.index && rgba.every((value, at) => Math.abs(value - data[at]) < 8)) return;
                if (Date.now() - began > 6e4) throw new Error(`the pixel is ${data}`);
            }
        }""",
        [x, y, rgba],
    )


def on_screen(page, x, y):
    """Where the page shows the picture's pixel (x, y)."""
    canvas = page.locator("#picture")
    box = canvas.bounding_box()
    width, height = (int(canvas.get_attribute(f"data-{side}")) for side in ("width", "height"))
    scale = min(box["width"] / width, box["height"] / height)
    return (
        box["x"] + box["width"] / 2 + (x + 0.5 - width / 2) * scale,
        box["y"] + box["height"] / 2 + (y + 0.5 - height / 2) * scale,
    )


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=3)
    page.mouse.up()
