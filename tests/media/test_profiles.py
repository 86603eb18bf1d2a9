import io
import struct

import numpy as np
import pytest
from PIL import Image, ImageOps

from enhstream.media.masks import read_mask
from enhstream.media.profiles import tags_of, turned
from enhstream.media.reader import read_picture
from tests.media.kit import assert_alike, mask, scene, swapped_profile

BAD_EXIF = [b"Exif\0\0not a TIFF header", b"Exif\0\0II*\0\x08", b"Exif\0\0II*\0\x08\0\0\0\x09\0\x12"]


def grey_profile():
    tags = {b"wtpt": b"XYZ \0\0\0\0" + struct.pack(">3i", 63190, 65536, 54061), b"kTRC": b"curv" + bytes(8)}
    table, data = struct.pack(">I", len(tags)), b""
    for name, body in tags.items():
        table, data = table + name + struct.pack(">II", 156 + len(data), len(body)), data + body
    return (
        struct.pack(">I", 156 + len(data)) + swapped_profile()[4:128].replace(b"RGB ", b"GRAY") + table + data
    )


@pytest.mark.parametrize("exif", BAD_EXIF)
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_bad_exif_costs_nothing_else(tmp_path, suffix, exif):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(scene()).save(path, exif=exif, dpi=(300, 300), icc_profile=swapped_profile(), quality=98)
    assert_alike(read_picture(path), scene()[..., [1, 0, 2]])
    assert suffix == "webp" or round(tags_of(path).dpi[0]) == 300
    Image.fromarray(mask()).save(path, exif=exif, dpi=(300, 300), quality=98)
    assert np.array_equal(read_mask(path), mask() > 0)


@pytest.mark.parametrize("kind", ["png", "tiff"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_mask_is_turned_as_pillow_turns_it(kind, orientation):
    (exif := Image.Exif())[0x0112] = orientation
    Image.fromarray(mask()).save(file := io.BytesIO(), kind, exif=exif)
    assert np.array_equal(turned(Image.open(file)), ImageOps.exif_transpose(Image.open(file)))


def test_a_grey_profile_serves_only_a_grey_picture(tmp_path):
    Image.fromarray(scene()).save(tmp_path / "a.jpg", icc_profile=grey_profile(), quality=98)
    assert_alike(read_picture(tmp_path / "a.jpg"), scene())
    Image.new("L", (8, 8), 55).save(tmp_path / "b.jpg", icc_profile=grey_profile())
    assert abs(int(read_picture(tmp_path / "b.jpg")[4, 4, 1]) - 128) <= 2  # the profile's is linear light


def test_the_largest_photograph_keeps_its_tags(tmp_path):
    Image.fromarray(scene()).save(file := io.BytesIO(), "jpeg", dpi=(300, 300), icc_profile=swapped_profile())
    header = file.getvalue().replace(struct.pack(">BHH", 8, 64, 96), struct.pack(">BHH", 8, 12500, 20000))
    (tmp_path / "a.jpg").write_bytes(header)
    assert tags_of(tmp_path / "a.jpg")[:2] == (swapped_profile(), (300, 300))
