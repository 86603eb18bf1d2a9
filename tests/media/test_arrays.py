import numpy as np
import pytest

from enhstream.errors import UserError
from enhstream.media.arrays import as_picture
from tests.media.kit import BLOCK, cutout, mask, scene

GREY = scene()[..., 0]


def test_plain_rgb_is_not_copied():
    image = scene()
    image.flags.writeable = False
    rgb, opacity = as_picture(image)
    assert rgb is image and opacity is None


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (scene() / 255, scene()),
        ((scene() / 255).astype(np.float16), scene()),
        (scene().astype(">u2") * np.uint16(257), scene()),
        (np.asfortranarray(scene()), scene()),
        (scene()[::-1, ::2, ::-1], scene()[::-1, ::2, ::-1]),
        (np.broadcast_to(np.uint8(7), (4, 5, 3)), np.full((4, 5, 3), 7)),
        (GREY, np.dstack([GREY] * 3)),
        (GREY[..., None], np.dstack([GREY] * 3)),
        (mask() > 0, np.dstack([mask()] * 3)),
        (np.dstack([scene(), np.full_like(GREY, 255)]), scene()),
        (np.array([[-0.004, 1.004]]), [[[0] * 3, [255] * 3]]),
    ],
)
def test_other_arrays_become_contiguous_rgb(array, expected):
    rgb, opacity = as_picture(array)
    assert rgb.dtype == np.uint8 and rgb.flags.c_contiguous and opacity is None
    assert np.array_equal(rgb, expected)


@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize("seed", range(10))
def test_hidden_pixels_make_no_difference(seed, channels):
    random = np.random.default_rng(seed)
    one = random.integers(0, 256, (*random.integers(1, 20, 2), channels), np.uint8)
    one[random.random(one.shape[:2]) < 0.4, -1] = one[0, 0, -1] = 0
    other = one.copy()
    other[one[..., -1] == 0, :-1] ^= 255
    assert np.array_equal(as_picture(one)[0], as_picture(other)[0])
    assert np.array_equal(as_picture(one)[1], one[..., -1])


def test_a_lone_subject_gets_a_backdrop_unlike_it():
    dark, light = cutout(), np.dstack([mask()] * 4)
    assert tuple(as_picture(dark)[0][20, 30]) == BLOCK
    assert as_picture(dark)[0][0, 0].min() == 255 and as_picture(light)[0][0, 0].max() == 0


@pytest.mark.parametrize(
    ("array", "reason"),
    [
        (scene().astype(float), "from 0 to 1"),
        (np.full((2, 2), np.nan), "NaN"),
        (scene().astype(np.int64), "astype"),
        (scene().transpose(2, 0, 1), "channels last"),
        (scene()[None], "shape"),
        (scene()[:0], "shape"),
        (None, "shape"),
        ([[1], [1, 2]], "not an array"),
        (np.broadcast_to(np.uint8(0), (20000, 20000)), "limit"),
    ],
)
def test_the_rest_are_refused_with_the_reason(array, reason):
    with pytest.raises(UserError, match=reason):
        as_picture(array)
