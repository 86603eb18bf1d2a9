"""One prompt gives one mask, however it is made; and the user's own stages count wherever it is."""

import subprocess

import cv2
import numpy as np
import pytest
from PIL import Image

from enhstream import Pipeline, Prompt, UserError
from enhstream.cli.choices import parse_choices
from enhstream.media.indexed import PALETTE, read_objects
from enhstream.track.prompt import numbered
from tests.media.kit import ENHSTREAM, frames_of
from tests.plugins import stage
from tests.scenes import iou
from tests.stages.subject.test_choices import BLUES, PICTURES, REDS, masks_of, saved, worst

NUMBERS = (3 * REDS[0] + 7 * BLUES[0]).astype(np.uint8)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def objects_of(config="guided", **options):
    with Pipeline.from_config(config, input=saved(PICTURES), **options).frames() as frames:
        return [{(one.id, one.name): one.mask for one in frame.objects} for frame in frames]


def with_red_prior(**segment):
    return {"stages": ["capture", "resize", stage("RedPrior"), {"segment": segment}, "upscale"]}


def test_one_first_mask_gives_the_very_same_masks_however_it_is_given():
    cv2.imwrite("blue.png", np.uint8(255 * BLUES[0]))
    command = [*ENHSTREAM, "segment", saved(PICTURES), "-o", "out.mkv", "--render", "mask"]
    subprocess.run([*command, "--mask", "0:blue.png"], check=True)
    typed = [frame.image[..., 0] > 127 for frame in frames_of("out.mkv")]
    with Pipeline.from_config("guided") as pipeline:
        pipeline.select(mask=BLUES[0])
        stepped = [pipeline.step(frame.image).mask for frame in frames_of("in.mp4")]
    for masks in (masks_of(first_mask="blue.png"), masks_of(choices=[{"mask": "blue.png"}]), stepped):
        assert np.array_equal(masks, typed)


def test_a_file_that_is_read_ahead_gives_the_masks_of_one_that_is_not():
    first = {"object": "blue", "points": [[250, 60]]}
    plain, ahead = (
        objects_of(choices=[first, *more])
        for more in ([], [{"object": "red", "frame": 9, "points": [[78, 120]]}])
    )
    assert worst(*([frame[1, "blue"] for frame in run] for run in (plain, ahead))) > 0.995
    assert worst([frame[2, "red"] for frame in ahead], REDS) > 0.88


def test_a_choice_counts_the_files_own_frames_even_one_that_is_passed_over():
    settings = {"capture.start": 12, "capture.every": 4}
    masks = masks_of(choices=[{"frame": 5, "box": [216, 46, 68, 68]}], settings=settings)
    assert worst(masks, BLUES[12::4]) > 0.85


@pytest.mark.parametrize("choices", [[], [{"frame": 20, "not_points": [[5, 5]]}]])
@pytest.mark.parametrize("method", ["guided", "people"])
def test_choices_do_not_drop_a_plugins_prior(method, choices):
    assert worst(masks_of(config=with_red_prior(method=method, choices=choices)), REDS) > 0.9


def test_a_setting_reaches_a_file_that_is_read_ahead():
    def last_scores(later=None, **values):
        config = with_red_prior(choices=[{"frame": 2, "points": [[250, 68]], "afresh": False}], **values)
        pipeline = Pipeline.from_config(config, input=saved(PICTURES))
        with pipeline.frames() as frames:
            next(frames)
            for name, value in (later or {}).items():
                pipeline.set(f"segment.{name}", value)
            return [*frames][-1]["scores"]

    no_cut = {"cut_weight": 0, "color_weight": 0, "smoothness": 0}
    changed = last_scores(later=no_cut)
    assert np.array_equal(changed, last_scores(**no_cut)) and not np.array_equal(changed, last_scores())


@pytest.mark.parametrize("mode", ["P", "L", "I;16", "RGB"])
def test_an_indexed_picture_as_people_save_it(mode):
    picture = Image.fromarray({"RGB": PALETTE[NUMBERS], "I;16": NUMBERS.astype(np.uint16)}.get(mode, NUMBERS))
    if mode == "P":
        picture.putpalette(PALETTE.tobytes())
    picture.save("first.png")
    assert np.array_equal(read_objects("first.png"), NUMBERS)


def test_an_indexed_picture_names_and_numbers_its_objects():
    Image.fromarray(NUMBERS).save("first.png")
    last = objects_of(choices=[{"objects": "first.png"}])[-1]
    assert iou(last[3, "3"], REDS[-1]) > 0.88 and iou(last[7, "7"], BLUES[-1]) > 0.88


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ([{"objects": "small.png"}], "for object '3' is 160×120, but the picture is 320×240"),
        ([{"objects": "lossy.jpg"}], "a JPEG blurs"),
        ([{"objects": "empty.png"}], "numbers 0 objects"),
        ([{"objects": "absent.png"}], "no such file"),
        (
            [{"object": "dog", "points": [[9, 9]]}, {"object": "dgo", "not_points": [[5, 5]]}],
            "'dgo'.*are dog",
        ),
        ([{"object": "../dog", "points": [[9, 9]]}], "a name has"),
        ([{"object": "dog", "frame": 10**8, "points": [[9, 9]]}], "the last frame is 29"),
    ],
)
def test_bad_prompts_are_refused_with_their_cause(choices, message):
    for name, numbers in (
        ("small.png", NUMBERS[::2, ::2]),
        ("lossy.jpg", NUMBERS),
        ("empty.png", 0 * NUMBERS),
    ):
        Image.fromarray(numbers).save(name)
    with pytest.raises(UserError, match=message):
        objects_of(choices=choices)


def test_objects_are_numbered_in_the_order_in_which_they_are_typed():
    typed = ["--box", "pram=1,2,3,4", "--point=woman=5:6,7", "--mask", "dog=2:a=b.png", "--point", "pram=2,3"]
    given = {"point": ["woman=5:6,7", "pram=2,3"], "box": ["pram=1,2,3,4"], "mask": ["dog=2:a=b.png"]}
    prompts = numbered(Prompt(**one) for one in parse_choices(given, typed))
    assert [(one.id, one.object, one.frame) for one in prompts] == [
        (1, "pram", None),
        (2, "woman", 5),
        (3, "dog", 2),
    ]
    assert prompts[0].points == ((2, 3),) and prompts[2].mask.name == "a=b.png"


def test_a_click_that_a_later_box_replaces_leaves_no_dot():
    with Pipeline.from_config("guided") as pipeline:
        pipeline.select(points=[(250, 60)])
        pipeline.select(box=(20, 80, 80, 80))
        assert not pipeline.step(PICTURES[0]).mask[BLUES[0]].any()
