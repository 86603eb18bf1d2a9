import numpy as np
import pytest

from enhstream import Frame
from enhstream.track import frames as frame_cache
from enhstream.vision.view import WHOLE, View, around


def reel_of(count, damaged=(), **more):
    read = []

    def frames_from(first):
        for index in range(first, count):
            read.append(index)
            if index not in damaged:
                yield Frame(np.full((2, 2, 3), index % 256, np.uint8), index)

    return frame_cache.FrameCache(frames_from, **more), read


@pytest.mark.parametrize("seed", range(5))
def test_any_frame_in_any_order_is_the_files_own(seed):
    random = np.random.default_rng(seed)
    frames, _ = reel_of(
        400, damaged={7, 300}, first=int(random.integers(9)), every=int(random.integers(1, 5))
    )
    for index, step in zip(random.integers(0, 420, 200).tolist(), random.choice([1, -1], 200), strict=True):
        frame = frames.get(index, step)
        assert (frame and frame.image[0, 0, 0]) == (
            None if index in (7, 300) or index >= 400 else index % 256
        )


@pytest.mark.parametrize("near", [0, 1, 350, 399, 400, 401, 1000, 10**9])
def test_the_end_is_found_whatever_the_header_says(near):
    assert reel_of(400)[0].find_end(near) == 400


def test_going_back_reads_each_frame_about_once():
    frames, read = reel_of(1000)
    assert all(frames.get(index, -1) for index in range(999, -1, -1)) and len(read) < 1100


@pytest.mark.parametrize("seed", range(10))
def test_a_view_holds_its_boxes_in_whole_pixels_and_gives_planes_back_where_they_were(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(60, 400, 2).tolist()
    left, top = random.uniform(0, 0.7, 2)
    view = around([box := View(left, top, left + 0.3, top + 0.25)], shape, margin=random.uniform(0.1, 1))
    assert np.all(np.subtract(view[:2], box[:2]) <= 0.01) and np.all(np.subtract(view[2:], box[2:]) >= -0.01)
    plane = np.zeros(shape, np.float32)
    plane[box.pixels(shape)] = 1
    back = WHOLE.taken(view.of(plane, (128, 128)), view, shape)
    assert np.mean((back > 0.5) != (plane > 0.5)) < 0.01
