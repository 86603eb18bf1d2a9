"""These need the `training` group, the data, and the pretrained weights: `make test-training`."""

import copy
import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch

import enhstream
from enhstream.models import network
from enhstream.stages.methods import adaptive
from enhstream.track.track import Shot, Track
from enhstream.vision.view import WHOLE
from training import hints, teachers
from training.data import Library
from training.recipes import RECIPES

CPU = torch.device("cpu")
PICTURE = cv2.circle(np.full((120, 200, 3), 220, np.uint8), (90, 60), 35, (200, 40, 30), cv2.FILLED)
torch.set_num_threads(1)


def brief(name, **more):
    """Five steps."""
    return copy.replace(RECIPES[name], samples=10, batch=2, **more)


def signature(model):
    session = network.load(model)
    sizes = [[size if isinstance(size, int) else None for size in one.shape] for one in session.get_inputs()]
    return [(one.name, one.type) for one in session.get_inputs()], sizes, len(session.get_outputs())


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("stills", lambda: enhstream.segment(PICTURE)["prior"]),
        ("matte", lambda: enhstream.segment(cv2.resize(PICTURE, (300, 180))).alpha),
        ("people", lambda: enhstream.segment(PICTURE, "people")["prior"]),
        ("subject", lambda: enhstream.segment(PICTURE, points=[(90, 60)])["scores"]),
    ],
)
def test_an_export_takes_the_shipped_networks_place(name, use, tmp_path, monkeypatch):
    brief(name).train(tmp_path / name, CPU)
    export, shipped = tmp_path / f"{name}.onnx", use()
    assert signature(export) == signature(network.WEIGHTS / export.name)
    ours, session = network.ours, network.load(export)
    monkeypatch.setattr(network, "ours", lambda asked: session if asked == name else ours(asked))
    result = use()
    assert result.shape == shipped.shape and np.isfinite(result).all() and (result != shipped).any()


def test_the_trackers_export_answers_for_each_object(tmp_path):
    brief("tracker").train(tmp_path / "tracker", CPU)
    share = np.zeros((48, 64), np.float32)
    inputs = Shot.of(WHOLE, PICTURE[:96, :128].copy()).inputs([Track(WHOLE, share, share)] * 3, None)
    logits, _ = network.load(tmp_path / "tracker.onnx").run(None, inputs)
    assert logits.shape == (3, 48, 64) and np.isfinite(logits).all()


def test_callers_trains_in_several_processes_and_answers_for_each_who(tmp_path):
    brief("callers").train(tmp_path / "callers", CPU, workers=2)
    shown, _ = hints.inputs(cv2.resize(PICTURE, (192, 144)), None)
    (logits,) = network.load(tmp_path / "callers.onnx").run(None, shown)
    assert logits.shape == (len(hints.Who), 72, 96) and np.isfinite(logits).all()


def test_the_command_fits_judges_that_the_method_can_use(tmp_path, monkeypatch):
    subprocess.run(
        [sys.executable, "-m", "training", "judge", "--samples=30", f"--out={tmp_path}"], check=True
    )
    fitted = {
        name: np.float32(rows) for name, rows in json.loads((tmp_path / "judge.json").read_text()).items()
    }
    monkeypatch.setattr(adaptive, "judges", lambda: fitted)
    assert enhstream.segment(PICTURE, "adaptive").mask[[60, 5], [90, 5]].tolist() == [True, False]


@pytest.mark.parametrize("name", ["matte", "tracker"])
def test_a_stopped_run_resumes_to_the_weights_of_an_unbroken_one(name, tmp_path):
    recipe, asked = brief(name, save_every=3), []

    def stopped(library, progress):
        if progress > 0.5:
            raise KeyboardInterrupt
        return recipe.lesson(library, progress)

    def watched(library, progress):
        asked.extend([progress] * (not library.held_out))
        return recipe.lesson(library, progress)

    recipe.train(tmp_path / "unbroken", CPU)
    with pytest.raises(KeyboardInterrupt):
        copy.replace(recipe, lesson=stopped).train(tmp_path / "resumed", CPU)
    early = (tmp_path / "resumed.onnx").read_bytes()
    copy.replace(recipe, lesson=watched).train(tmp_path / "resumed", CPU)
    assert min(asked) > 0.5
    assert early != (tmp_path / "resumed.onnx").read_bytes() == (tmp_path / "unbroken.onnx").read_bytes()


def test_the_teacher_is_asked_once_about_a_picture(tmp_path, monkeypatch):
    monkeypatch.setattr(teachers, "user_cache_path", lambda name: tmp_path)
    assert teachers.kind_of(Library().portraits, 0) == "people"
    assert teachers.kind_of(Library().rooms, 0) == "nobody"
    monkeypatch.setattr(teachers, "_detector", None)
    assert teachers.kind_of(Library().portraits, 0) == "people"
