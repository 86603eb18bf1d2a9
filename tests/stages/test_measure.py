import json

import cv2
import numpy as np
import pytest

import enhstream
from enhstream.vision.resample import resized
from tests.scenes import BLUE, RED, disc, iou, painted, through, wall


def test_each_part_is_measured_in_input_pixels():
    large, little = disc(220, 120, 50), disc(60, 70, 25)
    scores = resized((large | little).astype(np.float32), (60, 80))
    picture = painted(wall(), (large, RED), (little, BLUE))
    (frame,) = through(["align", "upscale", "measure"], [(picture, {"scores": scores})])
    first, second = frame.info["parts"]
    assert (first["id"], second["id"]) == (1, 2)
    assert first["area"] == pytest.approx(large.sum(), rel=0.01)
    assert second["centroid"] == pytest.approx([60, 70], abs=0.3)
    assert first["box"] == pytest.approx([170, 70, 101, 101], abs=2)
    assert 0.9 < first["confidence"] <= 1
    assert (
        iou(cv2.fillPoly(np.zeros(large.shape, np.uint8), [np.array(first["outline"])], 1) > 0, large) > 0.95
    )


@pytest.mark.parametrize(("video", "indices"), [("help", (3, 53)), ("thanks", (43,)), ("milk", (48,))])
def test_the_palm_of_a_lowered_hand_is_not_on_the_elbow(shared, video, indices):
    pipeline = enhstream.Pipeline.from_config("hand", input=shared / f"data/talkers/videos/{video}.mp4")
    with pipeline.frames(limit=max(indices) + 1) as frames:
        arms = [frame.info["parts"][0] for frame in frames if frame.index in indices]
    assert [arm["palm"][1] > arm["box"][1] + 0.6 * arm["box"][3] for arm in arms] == [True] * len(indices)


@pytest.mark.parametrize("pivot", [0, 1])
def test_the_hand_is_the_end_that_swings_and_stays_so_at_rest(pivot):
    arm = np.zeros((60, 80), bool)
    arm[20:, 36:44] = True
    rest = np.indices(arm.shape, np.float32)[::-1].transpose(1, 2, 0)
    swung = rest + np.abs(rest[..., 1:] - (20, 59)[pivot]) * np.float32([0.1, 0])
    frames = [
        (wall(arm.shape), {"mask": arm, "labels": arm * 1, "flow": flow}) for flow in (swung, rest, rest)
    ]
    rows = [frame.info["parts"][0]["palm"][1] for frame in through(["measure"], frames)]
    assert rows == pytest.approx([(56, 23)[pivot]] * 3, abs=2)


def test_an_empty_mask_has_no_parts():
    (frame,) = through(["align", "upscale", "measure"], [(wall(), {"scores": np.zeros((6, 8), np.float32)})])
    assert frame.info["parts"] == []


def test_measurements_go_to_a_file_that_is_not_replaced_by_accident(tmp_path):
    path, settings = tmp_path / "hands.jsonl", {"capture.width": 320, "capture.height": 180}
    pipeline = enhstream.Pipeline.from_config("guided", outputs=path, settings=settings)
    pipeline.run(limit=6)
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    assert [(line["index"], line["width"], line["parts"][0]["id"]) for line in lines] == [
        (n, 320, 1) for n in range(6)
    ]
    with pytest.raises(enhstream.UserError, match="--overwrite"):
        pipeline.run(limit=1)
    assert [file.name for file in tmp_path.iterdir()] == ["hands.jsonl"]
