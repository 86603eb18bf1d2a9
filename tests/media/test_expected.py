"""Every entry of the shared `media` folder gives its expected answer."""

import json
import sys

import av
import cv2
import numpy as np
import pytest

import enhstream
from enhstream import cli
from tests.media.kit import frames_of

CAUSES = {"no_video": "no video", "damaged": "damaged", "empty": "empty", "no_images": "no pictures"}


def each_entry(shared, monkeypatch, check):
    monkeypatch.chdir(shared / "media")  # as relative paths, some names look like URLs
    entries = json.loads((shared / "media" / "expected.json").read_text(encoding="utf-8"))["files"]
    assert entries
    for name, expected in entries.items():
        try:
            check(name, expected)
        except Exception as error:
            error.add_note(f"entry: {name}")
            raise


def assert_refusal(message, name, expected):
    assert name in message and CAUSES[expected["error"]] in message and "\n" not in message.strip()


def assert_centred(disc, centre):
    rows, columns = np.nonzero(disc)
    found = (columns.mean() + 0.5) / disc.shape[1], (rows.mean() + 0.5) / disc.shape[0]
    assert found == pytest.approx(centre, abs=0.01)


def assert_frames(frames, expected):
    assert [frame.image.shape for frame in frames] == [(expected["height"], expected["width"], 3)] * expected[
        "frames"
    ]
    if expected["timestamps"]:
        assert [float(frame.time) for frame in frames] == pytest.approx(expected["timestamps"], abs=0.002)
    colours = np.array([expected["object_srgb"], expected["background_srgb"] or (255, 255, 255)])
    for frame, centre in ((frames[0], expected["centre"]), (frames[-1], expected["centre_last"])):
        disc = np.linalg.norm(frame.image[..., None, :] - colours, axis=3).argmin(axis=2) == 0
        assert_centred(disc, centre)
        for region, colour in zip((disc, ~disc), colours, strict=True):
            if region.any():
                median = np.median(frame.image[region], axis=0)
                assert median == pytest.approx(colour, abs=expected["colour_tolerance"])


def test_through_python(shared, monkeypatch, caplog):
    def check(name, expected):
        caplog.clear()
        if "error" in expected:
            with pytest.raises(enhstream.UserError) as refusal:
                list(enhstream.read(name))
            return assert_refusal(str(refusal.value), name, expected)
        frames = list(enhstream.read(name))
        assert_frames(frames, expected)
        assert ("opacity" in frames[0]) == expected["has_alpha"]
        assert expected["warning"] in caplog.text if "warning" in expected else not caplog.text

    each_entry(shared, monkeypatch, check)


def test_through_the_command_line(shared, monkeypatch, tmp_path, capfd):
    (config := tmp_path / "copy.yaml").write_text("stages: [capture]")

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["enhstream", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return ended.value.code, capfd.readouterr().err

    def check(name, expected):
        output = tmp_path / (f"{name}.png" if expected.get("kind") == "still" else f"{name}.mp4")
        options = ["--sequence"] * (expected.get("kind", "folder") == "folder")
        status, said = command("run", config, "--input", name, "--output", output, *options)
        if "error" in expected:
            assert status == 2 and not output.exists()
            return assert_refusal(said, name, expected)
        assert status == 0, said
        assert_frames(frames_of(output), expected | {"colour_tolerance": expected["colour_tolerance"] + 2})
        if expected["duration"]:
            with av.open(f"file:{output}") as result:
                period = expected["duration"] / expected["frames"]
                assert result.duration / av.time_base == pytest.approx(expected["duration"], abs=period)
                assert bool(result.streams.audio) == expected["has_audio"]
        if expected["has_alpha"]:
            mask = tmp_path / f"{name}-mask.png"
            assert command("segment", name, "-o", mask, "--render", "mask", "--frames", 1)[0] == 0
            assert_centred(cv2.imread(str(mask), cv2.IMREAD_GRAYSCALE), expected["centre"])

    monkeypatch.setattr(cli, "show_log", lambda: None)  # it would outlive the test
    monkeypatch.setattr("os.environ", dict(cli.os.environ))
    each_entry(shared, monkeypatch, check)
