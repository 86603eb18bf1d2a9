"""The `sam` method, with the real model. All but the first test need `enhstream[sam]`."""

import subprocess
import sys
import threading
from importlib.util import find_spec

import pytest

import enhstream
from enhstream import Pipeline, Stream, UserError
from enhstream.api.configs import configure
from enhstream.stream.frame import Frame
from enhstream.stream.walker import Walker
from tests.scenes import RED, disc, iou, painted, wall
from tests.stages.subject.test_choices import BLUES, PICTURES, REDS, saved, worst

needs_sam = pytest.mark.skipif(not find_spec("transformers"), reason="enhstream[sam] is not installed")


def test_without_the_extra_one_line_says_how_to_get_it_and_nothing_else_wants_torch(tmp_path):
    program = "import sys; sys.modules['torch'] = None; from enhstream.cli import main; main()"
    command = [sys.executable, "-c", program, "segment", "demo", "--frames", "1", "-o"]
    refused = subprocess.run(
        [*command, tmp_path / "a.png", "--method", "sam"], capture_output=True, text=True
    )
    assert refused.returncode == 2 and refused.stderr.count("\n") == 1
    assert "uv tool install --python 3.14 '.[sam]'" in refused.stderr
    subprocess.run([*command, tmp_path / "a.png"], check=True)


@pytest.fixture
def model():
    from enhstream.models import sam

    return sam.load("facebook/sam2.1-hiera-tiny", 512, "cpu")


@needs_sam
def test_further_clicks_do_not_encode_the_picture_again(model):
    calls = []
    with model._model.vision_encoder.register_forward_hook(lambda *_: calls.append(1)):
        assert (
            iou(enhstream.segment(PICTURES[1], "sam", device="cpu", points=[(62, 120)]).mask, REDS[1]) > 0.93
        )
        both = enhstream.segment(PICTURES[1], "sam", device="cpu", points=[(62, 120), (250, 64)]).mask
        unaided = enhstream.segment(PICTURES[1], "sam", device="cpu").mask
    assert min(iou(mask, REDS[1] | BLUES[1]) for mask in (both, unaided)) > 0.9 and len(calls) == 1


@needs_sam
def test_a_small_things_close_view_does_not_oust_the_whole_picture(model):
    picture, calls = painted(wall((720, 1280)), (disc(400, 300, 25, (720, 1280)), RED)), []
    with model._model.vision_encoder.register_forward_hook(lambda *_: calls.append(1)):
        for _ in range(2):
            enhstream.segment(picture, "sam", device="cpu", points=[(400, 300)])
    assert len(calls) == 2


@needs_sam
def test_a_file_is_filled_between_key_frames_in_fixed_memory(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    remembered, followed = [], model.followed
    monkeypatch.setattr(
        model,
        "followed",
        lambda memories, image: remembered.append(len(memories[0].recent)) or followed(memories, image),
    )
    with Pipeline.from_config(
        "sam", input=saved(PICTURES), device="cpu", points=[(250, 60)]
    ).frames() as frames:
        assert worst([frame.mask for frame in frames], BLUES) > 0.88
    assert remembered == [0, 1, 2, 3, 3]


@needs_sam
def test_a_live_stream_never_waits_for_the_model_and_takes_its_advice(model, monkeypatch):
    released, followed = threading.Event(), model.followed
    monkeypatch.setattr(model, "followed", lambda memory, image: released.wait() and followed(memory, image))
    config = configure("sam", device="cpu", points=[(250, 60)])
    with Walker(config, config.feeding("upscale")) as walker:
        walker.walk(Stream(live=True))
        masks = [walker.process(Frame(picture, n)).frame.mask for n, picture in enumerate(PICTURES[:10])]
        released.set()
        (stage := walker.nodes["segment"].stage)._advice.result.result()
        masks += [walker.process(Frame(picture, n)).frame.mask for n, picture in enumerate(PICTURES[10:], 10)]
        assert stage.state.past.memories["subject"].recent and worst(masks, BLUES) > 0.85


@needs_sam
@pytest.mark.parametrize(
    ("cuda", "mps", "device"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_a_gpu_is_taken_if_there_is_one(monkeypatch, cuda, mps, device):
    from enhstream.models import sam

    monkeypatch.setattr("torch.cuda.is_available", lambda: cuda)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: mps)
    assert sam.best_device("auto") == device
    if not cuda:
        with pytest.raises(UserError, match="no cuda"):
            sam.best_device("cuda")


@needs_sam
def test_a_folder_that_holds_no_model_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"segment\.model"):
        enhstream.segment(PICTURES[0], "sam", model=str(tmp_path))
