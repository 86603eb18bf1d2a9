import copy

import numpy as np
import pytest

from enhstream import Frame


def test_a_frame_cannot_be_changed_and_leaves_its_arguments_writable():
    image, layer = np.zeros((2, 2, 3), np.uint8), np.zeros((2, 2))
    frame = Frame(image).with_layers(scores=layer).with_info(note=1)
    for array in (frame.image, frame["scores"], copy.deepcopy(frame)["scores"]):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
    with pytest.raises(TypeError):
        frame.info["note"] = 2
    assert image.flags.writeable and layer.flags.writeable
    assert "scores" not in frame.only(()) and "scores" in frame


def test_a_missing_layer_names_those_that_are_there():
    with pytest.raises(KeyError, match=r"no layer 'mask', only \['small'\]"):
        _ = Frame(np.zeros((1, 1, 3), np.uint8), layers={"small": np.zeros(1)}).mask
