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
