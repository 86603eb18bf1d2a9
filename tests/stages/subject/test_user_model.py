"""A user's own ONNX model. Each of these finds what is red."""

import numpy as np
import onnx
import pytest

import enhstream
from enhstream import UserError
from tests.scenes import BLUE, RED, disc, iou, painted, through

LEFT = disc(85, 120, 50)
PICTURE = painted(np.zeros((240, 320, 3), np.uint8), (LEFT, RED), (disc(235, 120, 45), BLUE))
REDNESS = "red = Gather<axis = 1>(x, zero)"
LOGITS = f"{REDNESS} less = Sub(red, half) odds = Mul(less, twenty)"


def saved(tmp_path, body, shape="1,3,64,48", inputs="", outputs="y"):
    numbers = {"half": 0.5, "twenty": 20, "full": 255, "more": 1.27, "little": 0.03, "fifteen": 15}
    constants = "".join(f", float {name} = {{{value}}}" for name, value in numbers.items())
    graph = f"red (float[{shape}] x {inputs}) => ({outputs}) <int64[1] zero = {{0}} {constants}> {{ {body} }}"
    onnx.save(
        onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {graph}'), tmp_path / "a.onnx"
    )
    return tmp_path / "a.onnx"


def segmented(tmp_path, body, shape="1,3,64,48", method="guided", inputs="", **parameters):
    return enhstream.segment(PICTURE, method, model=saved(tmp_path, body, shape, inputs), **parameters).mask


def priors(model, pictures, **parameters):
    frames = through(["resize", {"saliency": {"model": model, **parameters}}], pictures)
    return [round(float(frame["prior"].mean()), 2) for frame in frames]


def flat(red):
    return np.full((8, 8, 3), (red, 0, 0), np.uint8)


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
        (f"{REDNESS} y = Mul(red, full)", {}),
        (f"{REDNESS} y = Mul(red, more)", {}),
        (f"{REDNESS} over = Mul(red, more) y = Sub(over, little)", {}),
        (f"{REDNESS} is = Round(red) y = Mul(is, fifteen)", {}),
        (f"{REDNESS} is = Round(red) y = Mul(is, full)", {}),
        (f"{REDNESS} is = Round(red) n = Mul(is, fifteen) y = Cast<to = 2>(n)", {"scale": "classes"}),
        (f"{REDNESS} y = Mul(red, twenty)", {"scale": 20}),
        (f"{REDNESS} y = Mul(red, gain)", {"inputs": ", float gain", "constants": {"gain": 1.2}}),
        (f"{REDNESS} y = Identity(red)", {"threads": 2, "device": "auto"}),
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
        (f"{REDNESS} n = Mul(red, full) y = Mul(n, twenty)", {"deviation": 1.1}, "Set saliency.scale"),
        (f"{REDNESS} y = Mul(red, gain)", {"inputs": ", float gain"}, r"constants to \{gain: NUMBER\}"),
        (f"{REDNESS} y = Add(red, past)", {"inputs": ", float[1,1,64,48] past"}, "memory that it also gives"),
        (f"{REDNESS} y = Identity(red)", {"device": "directml"}, "install onnxruntime-directml"),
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


def test_one_empty_or_full_frame_does_not_change_how_maps_are_read(tmp_path):
    assert priors(saved(tmp_path, f"{REDNESS} y = Mul(red, full)"), [flat(255), flat(1), flat(9)]) == [
        1,
        0,
        0.04,
    ]
    assert priors(saved(tmp_path, f"{LOGITS} y = Identity(odds)"), [flat(255), flat(135)]) == [1, 0.64]


def test_a_range_that_says_too_little_marks_nothing_and_is_named(tmp_path, caplog):
    assert not segmented(tmp_path, f"{REDNESS} y = Mul(red, twenty)").any()
    assert "Set saliency.scale" in caplog.text


@pytest.mark.parametrize("mirror_too", [False, True])
def test_a_recurrent_matting_model_remembers_until_a_scene_cut(tmp_path, mirror_too):
    """Its inputs and outputs are those of Robust Video Matting. Its matte is a running mean of redness."""
    inputs = ", float[N,C,A,B] r1i, float[N,D,E,F] r2i, float[1] downsample_ratio"
    body = f"""{REDNESS} fgr = Identity(x) sum = Add(red, r1i) r1o = Mul(sum, half) r2o = Add(r2i, x)
        pha = Mul(r1o, downsample_ratio)"""
    model = saved(tmp_path, body, "N,3,H,W", inputs, "fgr, pha, r1o, r2o")
    assert priors(model, [flat(255)] * 3, mirror_too=mirror_too) == [0.5, 0.75, 0.88]
    config = {"stages": ["capture", "resize", {"saliency": {"model": model}}]}
    with enhstream.Pipeline.from_config(config) as pipeline:
        for change in (pipeline.reset, lambda: pipeline.set("saliency.side", 32)):
            pipeline.step(flat(255))
            change()
            assert pipeline.step(flat(255))["prior"].mean() == 0.5
