"""A choice lasts: in the frames after it and before it, and through whatever hides the subject."""

import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

from enhstream import Pipeline, Prompt, UserError
from enhstream.cli.choices import parse_choices
from tests.media.kit import ENHSTREAM, ffmpeg, frames_of
from tests.scenes import BLUE, RED, disc, iou, painted, wall

FRAMES, ROOM = 30, wall()
REDS = [disc(60 + 2 * n, 120, 36) for n in range(FRAMES)]
BLUES = [disc(250, 60 + 4 * n, 32) for n in range(FRAMES)]
PICTURES = [painted(ROOM, (red, RED), (blue, BLUE)) for red, blue in zip(REDS, BLUES, strict=True)]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(pictures):
    raw = b"".join(picture.tobytes() for picture in pictures)
    ffmpeg(
        *["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "320x240", "-i", "-", "-crf", "12", "-y", "in.mp4"],
        input=raw,
    )
    return "in.mp4"


def masks_of(pictures=PICTURES, config="guided", **options):
    with Pipeline.from_config(config, input=saved(pictures), **options).frames() as frames:
        return [frame.mask for frame in frames]


def worst(masks, truths):
    return min(iou(mask, truth) for mask, truth in zip(masks, truths, strict=True))


@pytest.mark.parametrize("option", ["--point 22:250,148", "--box 22:212,110,76,76", "--mask 22:blue.png"])
def test_a_choice_in_a_later_frame_serves_the_whole_file(option):
    cv2.imwrite("blue.png", np.uint8(255 * BLUES[22]))
    subprocess.run(
        [*ENHSTREAM, "segment", saved(PICTURES), "-o", "out.mkv", "--render", "mask", *option.split()],
        check=True,
    )
    assert worst([frame.image[..., 0] > 127 for frame in frames_of("out.mkv")], BLUES) > 0.88


@pytest.mark.parametrize("config", ["guided", "people"])
def test_a_correction_serves_the_frames_before_and_after_it(config):
    choices = [{"frame": 3, "points": [[66, 120]]}, {"frame": 20, "points": [[250, 140]]}]
    assert worst(masks_of(config=config, choices=choices), np.logical_or(REDS, BLUES)) > 0.88


def test_between_two_key_frames_the_nearer_counts_more():
    choices = [Prompt(frame=2, mask=REDS[2]), Prompt(frame=27, mask=BLUES[27])]
    masks = masks_of(choices=choices)
    assert worst(masks[:10], REDS[:10]) > 0.88 and worst(masks[20:], BLUES[20:]) > 0.88


def test_of_objects_that_were_chosen_in_different_frames_the_smaller_gets_what_both_claim():
    choices = [
        Prompt(object="both", frame=2, mask=REDS[2] | BLUES[2]),
        Prompt(object="red", frame=9, mask=REDS[9]),
    ]
    with Pipeline.from_config("guided", input=saved(PICTURES[:12]), choices=choices).frames() as frames:
        frames = [*frames]
    assert max(frame["shares"].sum(2).max() for frame in frames) < 260
    assert worst([frame["ids"] == 2 for frame in frames], REDS[:12]) > 0.88


def test_a_click_off_the_subject_removes_a_thing_throughout():
    assert worst(masks_of(choices=[{"frame": 15, "not_points": [[250, 120]]}]), REDS) > 0.88


def test_python_chooses_a_frame_in_a_file_or_waits_for_it_in_a_stream():
    pipeline = Pipeline.from_config("guided", input=saved(PICTURES), settings={"capture.every": 2})
    pipeline.select(points=[(250, 140)], frame=20)
    with pipeline.frames() as frames:
        assert worst([frame.mask for frame in frames], BLUES[::2]) > 0.88
    with Pipeline.from_config("guided") as pipeline:
        pipeline.select(points=[(250, 140)], frame=20)
        masks = [pipeline.step(picture).mask for picture in PICTURES]
    assert masks[19][REDS[19]].mean() > 0.9 and worst(masks[20:], BLUES[20:]) > 0.88


def test_a_frame_beyond_the_end_is_refused():
    with pytest.raises(UserError, match="frame 30, but the last frame is 29"):
        masks_of(choices=[{"frame": 30, "points": [[5, 5]]}])


@pytest.mark.parametrize(
    "spoil",
    [
        np.zeros_like,
        lambda p: np.full_like(p, 255),
        lambda p: cv2.convertScaleAbs(p, alpha=2, beta=70),
        lambda p: wall(seed=4, texture=30),
    ],
    ids=["black", "white", "flash", "another scene"],
)
def test_a_choice_outlasts_a_spoilt_frame(spoil):
    masks = masks_of([*PICTURES[:12], spoil(PICTURES[12]), *PICTURES[13:]], points=[(60, 120)])
    assert worst(masks[14:], REDS[14:]) > 0.88


def test_a_choice_waits_for_a_clip_that_fades_in():
    faded = [cv2.convertScaleAbs(picture, alpha=min(1, n / 10)) for n, picture in enumerate(PICTURES)]
    masks = masks_of(faded, points=[(66, 120)])
    assert not masks[0].any() and worst(masks[6:], REDS[6:]) > 0.88


def test_the_summary_says_from_which_frame_the_subject_is_lost():
    pictures = [*PICTURES[:18], *(painted(ROOM, (blue, BLUE)) for blue in BLUES[18:])]
    command = [*ENHSTREAM, "segment", saved(pictures), "-o", "out/", "--render", "mask", "--point", "60,120"]
    assert (
        "lost from frame 18"
        in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()[-1]
    )
    assert not any(cv2.imread(path).any() for path in sorted(Path("out").iterdir())[19:])


def test_options_are_sorted_into_frames():
    found = parse_choices({"point": ["1,2", "7: 3,4", "5,6"], "not-point": ["7:8,9"], "mask": ["3:C:/a.png"]})
    later = [{"frame": 7, "points": [[3, 4]], "not_points": [[8, 9]]}, {"frame": 3, "mask": "C:/a.png"}]
    assert found == [{"points": [[1, 2], [5, 6]]}, *later]
    with pytest.raises(UserError, match="FRAME:X,Y"):
        parse_choices({"point": ["-1:3,4"]})


def test_of_two_clicks_on_one_spot_the_later_counts():
    merged = Prompt(points=((1, 2), (3, 4))).then(Prompt(not_points=((1, 2),)))
    assert merged == Prompt(points=((3, 4),), not_points=((1, 2),))


def test_a_still_subject_is_found_unaided_after_a_fade_from_black():
    faded = [cv2.convertScaleAbs(painted(ROOM, (REDS[0], RED)), alpha=min(1, n / 10)) for n in range(16)]
    assert worst(masks_of(faded)[6:], [REDS[0]] * 10) > 0.88
