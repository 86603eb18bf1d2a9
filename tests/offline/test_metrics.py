import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays

from enhstream.offline.metrics import boundary_f, flicker, iou


def square(left, side=40):
    mask = np.zeros((300, 400), bool)
    mask[100 : 100 + side, left : left + side] = True
    return mask


def plain_boundary_f(mask, truth):
    def outline(m):
        return [(y, x) for y, x in np.ndindex(m.shape) if len(np.unique(m[y : y + 2, x : x + 2])) == 2]

    ours, theirs = outline(mask), outline(truth)
    if not (ours and theirs):
        return float(ours == theirs)
    radius = math.ceil(0.008 * math.hypot(*mask.shape))
    precision, recall = (
        np.mean([any(math.dist(p, q) <= radius for q in b) for p in a])
        for a, b in ((ours, theirs), (theirs, ours))
    )
    return 2 * precision * recall / (precision + recall) if precision + recall else 0


def test_iou():
    empty = square(0, 0)
    assert iou(square(100), square(120)) == pytest.approx(1 / 3)
    assert (iou(empty, empty), iou(empty, square(9)), iou(square(9), square(9))) == (1, 0, 1)


def test_boundary_f_forgives_four_pixels_of_a_diagonal_of_500():
    assert boundary_f(square(100), square(104)) == 1
    assert 0.4 < boundary_f(square(100), square(105)) < 0.7
    assert boundary_f(square(100), square(200)) == 0


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(arrays(bool, (2, 7, 9)))
def test_boundary_f_equals_its_definition(pair):
    assert boundary_f(*pair) == pytest.approx(plain_boundary_f(*pair))


def test_flicker_is_change_that_the_truth_does_not_have():
    moving, still = (square(100), square(120)), (square(100), square(100))
    assert flicker(moving, moving) == flicker(still, moving) == 0
    assert flicker(moving, still) == pytest.approx(2 / 3)
    assert flicker((square(100), square(0, 0)), still) == 1
