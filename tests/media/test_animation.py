from fractions import Fraction

import numpy as np
import pytest
from PIL import Image, ImageSequence

from enhstream import Pipeline
from enhstream.media.animation import AnimationWriter
from tests.media.kit import ffmpeg, mask, scene


def written(path, pictures, rate=10):
    writer = AnimationWriter(path, Fraction(rate))
    for number, picture in enumerate(pictures):
        writer.write(picture, Fraction(number, rate))
    return writer.finish()


@pytest.mark.parametrize("colour", [(0, 0, 0), (1, 2, 3)])
@pytest.mark.parametrize("is_cutout", [False, True])
def test_no_colour_is_taken_for_clear_in_a_gif(tmp_path, colour, is_cutout):
    plain = np.full_like(scene(), colour)
    spotted = np.where(mask()[..., None], scene(), plain)
    pictures = [scene(), spotted, plain, spotted]
    if is_cutout:
        alphas = [mask(), 255 - mask(9), mask(), 0 * mask()]
        pictures = [np.dstack(pair) for pair in zip(pictures, alphas, strict=True)]
    raw = ffmpeg("-i", written(tmp_path / "a.gif", pictures), "-f", "rawvideo", "-pix_fmt", "rgba", "-")
    opaque = [np.asarray(Image.fromarray(picture).convert("RGBA"))[..., 3] for picture in pictures]
    assert np.array_equal(np.frombuffer(raw, np.uint8).reshape(4, 64, 96, 4)[..., 3], opaque)


@pytest.mark.parametrize(("suffix", "rate"), [("gif", 60), ("gif", 240), ("webp", 120), ("png", 120)])
def test_a_quick_animation_plays_as_long_as_it_should(tmp_path, suffix, rate):
    path = written(tmp_path / f"a.{suffix}", [scene(step % 32) for step in range(rate)], rate)
    with Image.open(path) as animation:
        delays = [frame.load() and frame.info["duration"] for frame in ImageSequence.Iterator(animation)]
    assert min(delays) > 10 and sum(delays) == pytest.approx(1000, abs=20)


@pytest.mark.parametrize(
    ("suffix", "loop", "plays"), [("webp", 3, 3), ("gif", 65535, 65535), ("png", 10**6, 65535)]
)
def test_how_often_an_animation_plays_is_kept(tmp_path, suffix, loop, plays):
    first, *rest = (Image.fromarray(scene(step)) for step in (0, 9))
    first.save(
        source := tmp_path / f"in.{suffix}", save_all=True, append_images=rest, duration=100, loop=loop
    )
    Pipeline.from_config({"stages": ["capture"]}, input=source, outputs=tmp_path / "out.webp").run()
    with Image.open(tmp_path / "out.webp") as result:
        assert (result.n_frames, result.info["loop"]) == (2, plays)
