from itertools import pairwise

import numpy as np
import pytest

import enhstream
from enhstream.api.configs import configure
from enhstream.graph.candidates import judged
from enhstream.models import network
from enhstream.offline.datasets import find_items
from enhstream.offline.evaluation import evaluate
from enhstream.stages.methods import adaptive
from tests.scenes import BLUE, disc, iou, painted, through, wall


def test_it_finds_a_subject_across_a_horizon_without_a_network(monkeypatch):
    monkeypatch.delattr(network, "ours")
    picture = painted(
        np.vstack([wall((100, 320), (150, 190, 230)), wall((140, 320), (90, 140, 70))]),
        (disc(150, 110, 45), (200, 60, 40)),
    )
    assert iou(enhstream.segment(picture, "adaptive").mask, disc(150, 110, 45)) > 0.93


def test_a_video_keeps_its_setting_until_the_scene_changes(monkeypatch):
    made, cuts = [], adaptive.cuts
    monkeypatch.setattr(
        adaptive, "cuts", lambda tiny, setting: made.append(tiny.shape) or cuts(tiny, setting)
    )
    truths = [disc(140 + n, 120, 50) for n in range(12)]
    frames = through(
        ["resize", {"segment": {"method": "adaptive"}}, "upscale"],
        [painted(wall(), (t, BLUE)) for t in truths],
    )
    assert made.count((20, 26, 3)) == len(adaptive.SETTINGS) + 11
    assert (
        min(iou(a.mask, b.mask) for a, b in pairwise(frames)) > 0.95
        and iou(frames[-1].mask, truths[-1]) > 0.95
    )


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (300, 3), (5, 5), (40, 60)])
def test_any_picture_gives_a_defined_result(shape):
    picture = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert np.isfinite(enhstream.segment(picture, "adaptive")["scores"]).all()


def test_a_judge_is_a_quadratic_form():
    random = np.random.default_rng(0)
    measured, weights = random.random((7, 4)), np.triu(random.normal(size=(5, 5)))
    rows = np.column_stack([np.ones(7), measured])
    np.testing.assert_allclose(judged(measured, weights), np.einsum("ni,ij,nj->n", rows, weights, rows))


def test_floor(shared):
    assert (
        evaluate(configure("adaptive"), find_items(shared / "data/msra10k-val")[::8], jobs=1).summary()["iou"]
        > 0.66
    )
