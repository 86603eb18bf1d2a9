"""Draw the pictures of a call, a matte and the editor: `python -m docs.pictures.manual`.

It needs scikit-image, for its samples, and Chromium. The astronaut's photograph is NASA's, and in the
public domain; that of the coffee is by Rachel Michetti, under CC0.
"""

import tempfile
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import expect
from skimage import data

import enhstream
from enhstream.api.configs import for_method
from enhstream.media.writer import VideoWriter
from enhstream.ui.editor.editor import Editor, open_job
from enhstream.vision.composite import opaque
from tests.browsers import drag, launched

GAP = 6


def save(name: str, *panels: np.ndarray) -> None:
    sheet = np.hstack(
        [np.pad(opaque(one), ((0, 0), (0, GAP), (0, 0)), constant_values=255) for one in panels]
    )
    cv2.imwrite(Path(__file__).with_name(name), sheet[:, :-GAP, ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])


def call() -> None:
    caller, settings = data.astronaut()[:300, 20:400], {"render.background": "#33507a"}
    drawn = (
        enhstream.segment(caller, "people", render=style, settings=settings) for style in ("blur", "replace")
    )
    save("call.jpg", caller, *(frame.picture for frame in drawn))


def matte() -> None:
    head = np.s_[5:165, 115:305]
    frame = enhstream.segment(data.astronaut()[:300, 20:400], "quality", render="cutout")
    panels = frame.image, np.uint8(255 * frame.mask), frame.alpha, frame.picture
    save("matte.jpg", *(cv2.resize(panel[head], None, fx=1.5, fy=1.5) for panel in panels))


def editor(folder: Path) -> None:
    pan = [np.ascontiguousarray(data.coffee()[20:380, n : 540 + n]) for n in range(60)]
    writer = VideoWriter(folder / "coffee.mp4", pan[0], Fraction(30))
    for index, picture in enumerate(pan):
        writer.write(picture, Fraction(index, 30))
    job = open_job(for_method("guided"), writer.finish(), folder / "edit")
    with Editor(job, port=0) as opened, launched("chromium") as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 760})
        page.goto(opened.address)
        picture = page.locator("#picture")
        for count, corners in enumerate([((168, 0), (412, 288)), ((322, 205), (412, 310))], 1):
            expect(picture).to_have_attribute("data-final", "true", timeout=60_000)
            if count > 1:
                page.get_by_role("button", name="New object").click()
                page.wait_for_timeout(1000)  # its lane makes the picture smaller
            drag(page, *corners)
            expect(page.locator("#objects [aria-pressed]")).to_have_count(count, timeout=60_000)
        expect(page.get_by_text("Up to date")).to_be_visible(timeout=60_000)
        page.wait_for_timeout(3000)
        save("editor.jpg", cv2.imdecode(np.frombuffer(page.screenshot(), np.uint8), cv2.IMREAD_COLOR_RGB))


if __name__ == "__main__":
    call()
    matte()
    with tempfile.TemporaryDirectory() as name:
        editor(Path(name))
