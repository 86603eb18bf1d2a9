"""A user's own ONNX model. Each of these finds what is red."""

import numpy as np
import onnx
import pytest

import enhstream
from enhstream import UserError
from tests.scenes import BLUE, RED, disc, iou, painted

LEFT = disc(85, 120, 50)
PICTURE = painted(np.zeros((240, 320, 3), np.uint8), (LEFT, RED), (disc(235, 120, 45), BLUE))
REDNESS = "red = Gather<axis = 1>(x, zero)"
LOGITS = f"{REDNESS} less = Sub(red, half) odds = Mul(less, twenty)"


def segmented(tmp_path, body, shape="1,3,64,48", method="guided", **parameters):
    constants = "<int64[1] zero = {0}, float half = {0.5}, float twenty = {20}>"
    text = f'<ir_version: 8, opset_import: ["": 17]> red (float[{shape}] x) => (y) {constants} {{ {body} }}'
    onnx.save(onnx.parser.parse_model(text), tmp_path / "model.onnx")
    return enhstream.segment(PICTURE, method, model=tmp_path / "model.onnx", **parameters).mask


@pytest.mark.parametrize(
    ("body", "how"),
    [
        (f"{REDNESS} y = Identity(red)", {}),
        (f"{REDNESS} y = Identity(red)", {"method": "people"}),
        (f"{REDNESS} y = Squeeze(red, zero)", {"shape": "N,3,H,W", "side": 80}),
        (f"{LOGITS} y = Identity(odds)", {}),
        (f"{LOGITS} rest = Neg(odds) y = Concat<axis = 1>(rest, odds)", {}),
        (f"{LOGITS} rest = Neg(odds) both = Concat<axis = 1>(rest, odds) y = Softmax<axis = 1>(both)", {}),
        (f"{LOGITS} rest = Neg(odds) both = Concat<axis = 1>(rest, odds) y = ArgMax<axis = 1>(both)", {}),
        ("y = Gather<axis = 3>(x, zero)", {"shape": "1,48,64,3"}),
        ("y = Identity(x)", {"plane": 0}),
        (f"{REDNESS} y = Mul(red, twenty)", {"mean": 0.5, "deviation": [0.5, 1, 1]}),
        (f"{REDNESS} y = Mul(red, twenty)", {"normalize": True}),
    ],
)
def test_the_usual_kinds_of_model(tmp_path, body, how):
    assert iou(segmented(tmp_path, body, **how), LEFT) > 0.93


@pytest.mark.parametrize(
    ("body", "how", "message"),
    [
        ("y = Identity(x)", {}, "gives 3 maps; set saliency.plane"),
        ("y = Identity(x)", {"plane": 3}, "gives 3 maps"),
        ("y = Identity(x)", {"shape": "1,4,64,64"}, "should take one RGB picture"),
        (f"{REDNESS} y = Identity(red)", {"side": 320}, r"declares the size \[64, 48\]"),
        ("y = GlobalAveragePool(x)", {}, "no map of the picture"),
        (f"{REDNESS} y = Log(red)", {}, "NaN or infinity"),
        ("y = Identity(x)", {"normalize": True, "mean": 0.5}, "not both"),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, body, how, message):
    with pytest.raises(UserError, match=message):
        segmented(tmp_path, body, **how)


@pytest.mark.parametrize(
    ("name", "message"), [("bad.onnx", "not an ONNX model"), ("gone.onnx", "No such file")]
)
def test_a_bad_file(tmp_path, name, message):
    (tmp_path / "bad.onnx").write_text("not a model")
    with pytest.raises(UserError, match=message):
        enhstream.segment(PICTURE, model=tmp_path / name)
