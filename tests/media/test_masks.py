import cv2
import numpy as np
import pytest
from PIL import Image

from enhstream.errors import UserError
from enhstream.media.masks import read_mask
from tests.scenes import disc

ONE, TWO = disc(85, 120, 50), disc(235, 120, 45)
BOTH, NUMBERED = ONE | TWO, np.uint8(ONE + 2 * TWO)
OUTLINED = np.where(BOTH, NUMBERED, 255 * (disc(85, 120, 55) | disc(235, 120, 50))).astype(np.uint8)
WHITE = np.uint8(255 * BOTH)
SOFT = cv2.GaussianBlur(WHITE, (3, 3), 0.5)


def paletted(numbers, *colours):
    picture = Image.fromarray(np.uint8(numbers)).convert("P")
    picture.putpalette([level for colour in colours for level in colour])
    return picture


def with_a_speck(alpha):
    pixels = np.dstack([WHITE] * 3 + [np.full_like(WHITE, 255)])
    pixels[0, 0, 3] = alpha
    return pixels


MASKS = {
    "full.png": WHITE,
    "ones.png": np.uint8(BOTH),
    "bits.png": BOTH,
    "soft.png": SOFT,
    "lossy.jpg": WHITE,
    "dark-red.png": np.uint8(BOTH[..., None] * (128, 0, 0)),
    "cutout.png": np.dstack([WHITE * 0] * 3 + [WHITE]),
    "ones-in-16-bits.png": np.uint16(BOTH),
    "full-in-16-bits.png": np.uint16(BOTH) * 65535,
    "outlined.png": OUTLINED,
    "outlined-palette.png": paletted(OUTLINED, (0, 0, 0), (128, 0, 0), (0, 128, 0), *[(224, 224, 192)] * 253),
    "purple-background.png": paletted(NUMBERED, (68, 1, 84), (33, 145, 140), (253, 231, 37)),
    "white-background.png": paletted(BOTH, (255, 255, 255), (255, 0, 0)),
    "greys.png": paletted(NUMBERED, (0, 0, 0), (70, 70, 70), (255, 255, 255)),
    "grey-labels.png": np.uint8([0, 70, 255])[NUMBERED],
    "optimised.png": paletted(~BOTH, (255, 255, 255), (0, 0, 0)),
    "soft-palette.png": Image.fromarray(SOFT).convert("P"),
    "nearly-opaque.png": with_a_speck(254),
    "one-clear-pixel.png": with_a_speck(0),
    "floats.tiff": np.float32(BOTH),
    "chances.tiff": np.float32(SOFT / 255),
    "numbered-floats.tiff": np.float32(NUMBERED),
    "integers.tiff": np.int32(NUMBERED) * 1000,
}


@pytest.mark.parametrize("name", MASKS)
def test_masks_as_people_save_them(tmp_path, name):
    mask = MASKS[name]
    (mask if isinstance(mask, Image.Image) else Image.fromarray(mask)).save(tmp_path / name)
    assert np.array_equal(read_mask(tmp_path / name), BOTH)


@pytest.mark.parametrize(
    ("picture", "words"),
    [
        (paletted(BOTH, (255, 255, 255), (0, 0, 0)), "either could be the background"),
        (paletted(BOTH, (68, 1, 84), (253, 231, 37)).convert("RGB"), "no background"),
    ],
)
def test_an_ambiguous_mask_is_refused(tmp_path, picture, words):
    picture.save(tmp_path / "mask.png")
    with pytest.raises(UserError, match=words):
        read_mask(tmp_path / "mask.png")
