import cv2
import numpy as np
import pytest

from enhstream.cli.compare import compare
from enhstream.errors import UserError
from enhstream.offline.compare import MANY_WAY, TWO_WAY, panels
from enhstream.stream import registry


@pytest.fixture
def photo(tmp_path):
    image = np.full((60, 80, 3), 40, np.uint8)
    image[15:45, 25:55] = (30, 60, 220)
    cv2.imwrite(str(tmp_path / "photo.png"), image)
    return tmp_path / "photo.png"


def test_every_method_has_a_panel(photo):
    pictures = dict(panels(cv2.imread(str(photo))))
    assert {*TWO_WAY, *MANY_WAY} == set(registry.methods("segment")) - {"sam"} < set(pictures)
    assert {picture.shape for picture in pictures.values()} == {(60, 80, 3)}


def test_a_figure_is_replaced_only_when_asked(photo, tmp_path):
    figure = tmp_path / "figure.png"
    figure.write_text("mine")
    with pytest.raises(UserError, match="--overwrite"):
        compare(str(photo), figure)
    assert figure.read_text() == "mine"
    compare(str(photo), figure, overwrite=True)
    assert cv2.imread(str(figure)).shape[1] == 1200


@pytest.mark.parametrize(
    ("name", "frame", "problem"), [("figure.mp4", 0, "must end in"), ("figure.png", 3, "no frame 3")]
)
def test_mistakes_are_named(photo, tmp_path, name, frame, problem):
    with pytest.raises(UserError, match=problem):
        compare(str(photo), tmp_path / name, frame)


def test_the_input_is_never_replaced(photo):
    before = photo.read_bytes()
    with pytest.raises(UserError):
        compare(str(photo), photo, overwrite=True)
    assert photo.read_bytes() == before
