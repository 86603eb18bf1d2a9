"""The thesis's and the lecture notes' methods, as stages."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from enhstream.errors import UserError
from enhstream.stages.methods.enhanced import Enhanced
from enhstream.stages.methods.kmeans import Kmeans
from enhstream.stages.methods.kmedoids import Kmedoids
from enhstream.stages.methods.kway import Kway
from enhstream.stages.methods.meanshift import Meanshift
from enhstream.stages.methods.ncut import Ncut
from enhstream.stages.methods.psc import Psc
from enhstream.stream.frame import Frame
from enhstream.stream.parameters import parameters
from tests.graph import references

TWO_WAY = [Ncut, Psc, Enhanced]
MANY_WAY = [Kway, Kmeans, Kmedoids, Meanshift]
SOLVERS = [(Ncut, references.solve_ncut), (Psc, references.solve_psc), (Enhanced, references.solve_enhanced)]


def run(stage, image):
    return stage.process(Frame(image).with_layers(small=image))[stage.gives[0]]


def assert_well_formed(result, image):
    assert result.shape == image.shape[:2]
    assert result.dtype == np.uint8 or (result.dtype == np.float32 and 0 <= result.min() <= result.max() <= 1)


def random_settings(method, rng):
    """Each parameter at one of its ends, or at its default."""
    options = {
        name: parameter.choices
        or [v for v in (parameter.low, parameter.high, parameter.default) if v is not None]
        for name, parameter in parameters(method).items()
    }
    return {name: values[rng.integers(len(values))] for name, values in options.items()}


@pytest.mark.parametrize("method", TWO_WAY)
@pytest.mark.parametrize(("subject", "wall"), [((220, 40, 40), (30, 60, 90)), (0, 255), (255, 0)])
def test_a_subject_on_a_wall_is_the_foreground(method, subject, wall):
    image, truth = np.full((30, 40, 3), wall, np.uint8), np.zeros((30, 40), bool)
    truth[8:, 12:27] = True
    image[truth] = subject
    assert np.array_equal(run(method(), image) > 0.5, truth)


@pytest.mark.parametrize("method", MANY_WAY)
def test_four_colours_are_four_segments(method):
    truth = np.kron([[0, 1], [2, 3]], np.ones((12, 16), int))
    colours = np.array([(220, 30, 30), (30, 220, 30), (30, 30, 220), (220, 220, 220)])
    image = (colours[truth] + np.random.default_rng(0).integers(-9, 9, (24, 32, 3))).astype(np.uint8)
    assert adjusted_rand_score(truth.ravel(), run(method(), image).ravel()) == 1


def test_texture_parts_what_has_the_same_colours():
    rows, columns = np.indices((40, 60))
    image = np.dstack([np.uint8(80 + 100 * (np.where(columns < 30, rows, columns) % 2))] * 3)
    assert references.agreement(run(Ncut(features="texture"), image) > 0.5, columns < 30) > 0.95


def test_intensity_ignores_hue():
    image = np.full((20, 40, 3), (0, 100, 0), np.uint8)
    image[:, :10], image[:, 28:] = (196, 0, 0), (0, 180, 0)  # as bright as the middle, and brighter
    columns = np.indices((20, 40))[1]
    assert references.agreement(run(Ncut(features="intensity"), image) > 0.5, columns >= 28) == 1


@pytest.mark.parametrize("method", TWO_WAY + MANY_WAY)
@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (30, 1), (20, 25)])
@pytest.mark.parametrize("colour", [0, 255, (10, 200, 90)])
def test_a_flat_picture_has_no_foreground(method, shape, colour):
    assert not run(method(), np.full((*shape, 3), colour, np.uint8)).any()


@pytest.mark.parametrize("method", TWO_WAY + MANY_WAY)
@pytest.mark.parametrize("seed", range(24))
def test_any_picture_and_any_settings_give_a_result(method, seed):
    rng = np.random.default_rng(seed)
    shape = [(1, 2), (2, 2), (1, 40), (33, 1), (3, 5), (17, 22)][seed % 6]
    noise = rng.integers(0, 256, (*shape, 3), np.uint8)
    speck = np.zeros_like(noise)
    speck[0, -1] = 255
    stage = method(**random_settings(method, rng)) if seed >= 6 else method()
    for image in (noise, noise // 128 * 255, speck, references.blobs(seed, *shape)):
        assert_well_formed(run(stage, image), image)


@pytest.mark.parametrize("method", TWO_WAY + MANY_WAY)
def test_settings_and_sizes_may_change_and_reset_forgets_them(method):
    stage, rng = method(), np.random.default_rng(0)
    for seed in range(4):
        for name, value in random_settings(method, rng).items():
            setattr(stage, name, value)
        image = references.blobs(seed, 8 + seed, 14 - seed)
        assert_well_formed(run(stage, image), image)
    stage.reset()
    assert np.array_equal(
        run(stage, references.blobs(9)), run(method(**stage.model_dump()), references.blobs(9))
    )


@pytest.mark.parametrize("stage", [Ncut(radius=40), Enhanced(radius=40), Kway(radius=40), Psc()])
def test_more_than_four_gibibytes_is_refused_with_the_figure(stage):
    with pytest.raises(UserError, match=r"1200×900 would need \d+\.\d GiB.*resize\.size"):
        run(stage, np.zeros((900, 1200, 3), np.uint8))


def agreements(method, solve, images):
    solved = ((image, *solve(image)) for image in images)
    return [
        references.agreement(run(method(), image) > 0.5, sides)
        for image, values, sides in solved
        if references.decided(values)
    ]


@pytest.mark.parametrize(("method", "solve"), SOLVERS)
def test_drawn_pictures_agree_with_a_dense_solve(method, solve):
    shares = agreements(method, solve, (references.blobs(seed, contrast=40) for seed in range(14)))
    assert len(shares) >= 5
    assert min(shares) >= 0.99


@pytest.mark.parametrize(("method", "solve"), SOLVERS)
def test_photographs_agree_with_a_dense_solve(method, solve, shared):
    shares = agreements(method, solve, references.photographs(shared / "data/msra10k-val", 50, 8))
    assert len(shares) >= 2
    assert min(shares) >= 0.99
