import cv2
import numpy as np
import pytest

from tests.scenes import through, wall


@pytest.mark.parametrize(
    ("shape", "size", "expected"),
    [
        ((2160, 3840), 25, (14, 25)),
        ((1080, 721), 50, (50, 33)),
        ((10, 20), 50, (10, 20)),
        ((1, 900), 50, (1, 50)),
    ],
)
def test_the_longest_side_is_the_size_but_never_larger(shape, size, expected):
    (frame,) = through([{"resize": {"size": size}}], [np.zeros((*shape, 3), np.uint8)])
    assert frame["small"].shape == (*expected, 3)


def test_large_pictures_are_averaged_by_area():
    picture = wall((720, 1280), texture=30)
    exact = cv2.resize(picture, (200, 112), interpolation=cv2.INTER_AREA)
    assert np.abs(through(["resize"], [picture])[0]["small"] - exact.astype(int)).mean() < 1
