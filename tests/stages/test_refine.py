import cv2
import numpy as np
import pytest
from scipy.signal import convolve2d

import enhstream
from enhstream.graph.confidence import confidence_map
from enhstream.stages.confidence import Confidence
from enhstream.stages.refine import Refine
from enhstream.stream.frame import Frame


def rough_frame():
    """A red square, and scores at a quarter of its size that miss it by some pixels."""
    image, scores = np.full((120, 200, 3), (40, 70, 90), np.uint8), np.zeros((30, 50), np.float32)
    image[30:90, 60:140] = (210, 60, 50)
    scores[9:24, 16:37] = 1
    return Frame(image).with_layers(scores=scores), image[::2, ::2, 0] > 100


def test_confidence_follows_the_equations():
    mask = np.random.default_rng(0).random((20, 25)) > 0.6
    gaussian = np.exp(-(np.mgrid[-5:6, -5:6] ** 2).sum(axis=0) / (2 * 3**2))
    confidence = confidence_map(mask, 3, 5)
    for side in (mask, ~mask):
        count = convolve2d(side, gaussian, "same")[side]
        assert confidence[side] == pytest.approx(count / count.max(), abs=1e-5)


def test_single_seeds_are_the_first_of_highest_confidence():
    seeds = Confidence(seeds="single").process(rough_frame()[0])["seeds"]
    assert np.argwhere(seeds > 0).tolist() == [[18 + 5, 32 + 5]]
    assert np.argwhere(seeds < 0).tolist() == [[5, 5]]


@pytest.mark.parametrize(("seeds", "plain"), [("confident", False), ("single", True)])
def test_refinement_finds_the_true_outline(seeds, plain):
    frame, truth = rough_frame()
    scores = Refine(plain=plain).process(Confidence(seeds=seeds).process(frame))["scores"]
    assert np.array_equal(scores > 0.5, truth)
    assert scores.dtype == np.float32
    assert 0 <= scores.min() <= scores.max() <= 1


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (30, 40)])
@pytest.mark.parametrize("score", [0, 1])
def test_one_side_alone_stays_that_side(plain, shape, score):
    frame = Frame(np.zeros((*shape, 3), np.uint8)).with_layers(scores=np.full(shape, score, np.float32))
    scores = Refine(plain=plain).process(Confidence().process(frame))["scores"]
    assert ((scores > 0.5) == score).all()


def test_refinement_raises_the_mean_iou(shared):
    folder, gains = shared / "data/msra10k-val", []
    for path in sorted((folder / "images").iterdir())[:60]:
        truth = cv2.imread(str(folder / "masks" / f"{path.stem}.png"), cv2.IMREAD_GRAYSCALE) > 127
        masks = (enhstream.segment(path, method).mask for method in ("enhanced", "thesis-still"))
        before, after = ((mask & truth).sum() / (mask | truth).sum() for mask in masks)
        gains.append(after - before)
    assert np.mean(gains) > 0.02
