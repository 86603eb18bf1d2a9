import numpy as np
import pytest

from enhstream.media.demo import demo_frame


@pytest.mark.parametrize(("width", "height"), [(320, 180), (121, 161), (16, 16), (400, 16)])
def test_the_mask_covers_the_skin(width, height):
    for time in np.arange(0, 5, 0.4):
        image, mask = demo_frame(time, width, height)
        assert image.shape == (height, width, 3) and mask.dtype == bool and mask.any()
        assert np.mean((image[..., 0] > image[..., 2]) != mask) < 0.02 + 1 / min(width, height)


def test_the_hand_moves_and_always_in_the_same_way():
    first, later, again = (demo_frame(time, 160, 90) for time in (0, 0.6, 0))
    assert (first[1] ^ later[1]).sum() > first[1].sum() / 2
    assert np.array_equal(first[0], again[0])
