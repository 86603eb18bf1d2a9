from itertools import islice, pairwise

import numpy as np
import pytest

import enhstream
from tests.scenes import BLUE, RED, YELLOW, disc, iou, painted, through, wall

SHAPE = (48, 64)
WALL = wall(SHAPE)


def scored(mask, inverted=False, **layers):
    scores = np.where(mask != inverted, 0.9, 0.1).astype(np.float32)
    return painted(WALL, (mask, BLUE)), {"scores": scores, **layers}


def aligned(frames):
    return [frame["scores"] > 0.5 for frame in through(["align"], frames)]


@pytest.mark.parametrize("seed", range(5))
def test_random_swaps_are_undone(seed):
    swaps = np.random.default_rng(seed).random(30) < 0.5
    masks = [disc(10 + 1.5 * index, 24, 9, SHAPE) for index in range(30)]
    assert np.array_equal(aligned(map(scored, masks, swaps, strict=False)), masks)


def test_a_subject_that_grows_over_half_the_border_keeps_its_side():
    masks = [np.indices(SHAPE)[1] < width for width in range(10, 50, 2)]
    by_border = [scored(mask, inverted=mask.mean() > 0.5) for mask in masks]
    assert np.array_equal(aligned(by_border), masks)


def test_it_recovers_from_a_bad_first_frame():
    truth = disc(32, 24, 10, SHAPE)
    picture, _ = scored(truth)
    ring = disc(32, 24, 23, SHAPE) & ~truth  # a first cut that took the wall for the subject
    results = aligned([(picture, scored(ring)[1]), *[scored(truth)] * 10])
    assert all(iou(mask, truth) == 1 for mask in results[7:])


def test_it_recovers_from_a_cut_that_exchanges_the_colours():
    truth = disc(32, 24, 10, SHAPE)
    exchanged = painted(WALL, (~truth, BLUE)), scored(truth)[1]
    assert iou(aligned([scored(truth)] * 5 + [exchanged] * 8)[-1], truth) == 1


def test_a_subject_leaves_and_returns():
    masks = [disc(x, 24, 9, SHAPE) for x in (30, 45, 60, 99, 99, 99, 5, 20)]
    assert np.array_equal(aligned(map(scored, masks)), masks)


def test_a_prior_is_never_overruled():
    mask = ~disc(32, 24, 10, SHAPE)
    assert np.array_equal(aligned([scored(mask, prior=mask.astype(np.float32))] * 12), [mask] * 12)


def test_two_parts_keep_their_ids_as_they_cross():
    paths = [(disc(x, 20, 6, SHAPE), disc(64 - x, 27, 6, SHAPE)) for x in range(8, 57, 3)]
    frames = [(painted(WALL, (one, RED), (two, BLUE)), scored(one | two)[1]) for one, two in paths]
    results = through(["align"], frames)
    ids = [[set(results[at]["labels"][part].tolist()) for part in paths[at]] for at in (0, -1)]
    assert ids[0] == ids[1] and ids[0][0] | ids[0][1] == {1, 2}


def test_a_new_part_gets_a_new_id():
    frames = [
        scored(disc(8, 8, 4, SHAPE)),
        (painted(WALL, (other := disc(55, 40, 4, SHAPE), RED)), scored(other)[1]),
    ]
    assert [frame["labels"].max() for frame in through(["align"], frames)] == [1, 2]


def test_k_labels_are_renumbered_by_assignment():
    random = np.random.default_rng(1)
    truths = [np.digitize(np.indices(SHAPE)[1], [10 + n, 25 + n, 45]) for n in range(12)]
    colours = np.array([RED, BLUE, YELLOW, (0, 0, 0)], np.uint8)
    frames = [(colours[truth], {"labels": random.permutation(4)[truth]}) for truth in truths]
    results = [frame["labels"] for frame in through(["align"], frames)]
    numbering = results[0][0, [0, 15, 30, 60]]
    assert sorted(numbering) == [0, 1, 2, 3]
    assert np.array_equal(results, [numbering[truth] for truth in truths])


@pytest.mark.parametrize("scene", ["blue-on-crowded", "red-on-red", "bare-on-white"])
def test_ncut_never_swaps_sides_while_the_arm_is_in_view(shared, scene):
    pictures = [
        frame.image for frame in islice(enhstream.read(shared / f"data/gloves/videos/{scene}.mp4"), 95)
    ]
    stages = [{"resize": {"size": 50}}, {"segment": {"method": "ncut"}}, "align"]
    masks = [frame["scores"] > 0.5 for frame in through(stages, pictures)]
    assert not any(a[~b].mean() > 0.5 and b[~a].mean() > 0.5 for a, b in pairwise(masks))


def test_with_two_ids_to_give_a_speck_and_a_jump_make_no_third():
    left, right, speck = disc(12, 24, 8, SHAPE), disc(50, 24, 7, SHAPE), disc(32, 4, 2, SHAPE)
    jumped = painted(WALL, (left, BLUE), (far := disc(58, 44, 2, SHAPE), YELLOW)), scored(left | far)[1]
    frames = [scored(left | right), scored(left | right | speck), scored(left), scored(left | speck), jumped]
    labels = [frame["labels"] for frame in through([{"align": {"most_parts": 2}}], frames)]
    assert [int(one[24, 12]) for one in labels] == [1] * 5
    assert [int(one.max()) for one in labels] == [2, 2, 1, 2, 2]
    assert not labels[1][speck].any()


def ids_of(paths, colours):
    """In each frame, the id on most of what shows of each thing. The later ones are in front."""
    frames = [
        (painted(WALL, *zip(masks, colours, strict=True)), scored(np.any(masks, 0))[1]) for masks in paths
    ]
    return [
        [int(np.bincount(frame["labels"][shown]).argmax()) if shown.sum() > 12 else None for shown in showing]
        for frame, masks in zip(through(["align"], frames), paths, strict=True)
        for showing in [[mask & ~np.any(masks[place + 1 :], 0) for place, mask in enumerate(masks)]]
    ]


@pytest.mark.parametrize("colours", [(RED, BLUE), (BLUE, BLUE)])
@pytest.mark.parametrize("drop", [0, 7])
def test_parts_keep_their_ids_while_they_touch_and_pass_behind(colours, drop):
    paths = [(disc(x, 20, 7, SHAPE), disc(64 - x, 20 + drop, 6, SHAPE)) for x in np.arange(8, 57, 1.5)]
    ids = ids_of(paths, colours)
    is_clear = [colours[0] != colours[1] or (one & two).sum() < 40 for one, two in paths]
    assert all(pair in ([1, 2], [None, 2]) for pair, clear in zip(ids, is_clear, strict=True) if clear)


def test_three_that_come_to_stand_side_by_side_stay_three():
    gaps = [*range(20, 12, -1), *[12] * 50]
    paths = [
        [disc(32 + side * gap, 24 + n // 8, 7, SHAPE) for side in (-1, 0, 1)] for n, gap in enumerate(gaps)
    ]
    ids = ids_of(paths, [BLUE] * 3)
    assert sorted(ids[0]) == [1, 2, 3] and ids == [ids[0]] * len(gaps)


def test_a_piece_that_breaks_off_for_a_moment_joins_again():
    whole = disc(32, 24, 12, SHAPE)
    broken = whole & (np.indices(SHAPE)[0] != 20)
    last = through(["align"], map(scored, [whole] * 4 + [broken] * 5 + [whole]))[-1]
    assert np.unique(last["labels"]).tolist() == [0, 1]


@pytest.mark.parametrize(("colour", "id"), [(BLUE, 1), ((70, 60, 150), 2)])
def test_only_the_same_thing_gets_a_lost_id(colour, id):
    nobody, there = np.zeros(SHAPE, bool), disc(56, 24, 7, SHAPE)
    assert (
        ids_of([(there, nobody)] * 3 + [(nobody, nobody)] * 3 + [(nobody, there)], (BLUE, colour))[-1][1]
        == id
    )
