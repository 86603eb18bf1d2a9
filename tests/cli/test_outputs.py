"""What comes out of a job: nothing lost, nothing misread, and cutouts that are ready for use."""

import json
import os
import resource
import signal
import subprocess
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from PIL import Image, ImageSequence

from enhstream import End, Pipeline, Stream, UserError
from enhstream.api.configs import configure
from enhstream.media.writer import VideoWriter
from enhstream.offline.batch import run_folder
from enhstream.stream.document import parse_yaml
from tests.media.kit import (
    ENHSTREAM,
    encode,
    ffmpeg,
    frames_of,
    make_video,
    names_in,
    probe,
    scene,
    swapped_profile,
)
from tests.scenes import BLUE, RED, disc, iou, painted, wall
from tests.stages.driven import FED, SEEN, free_address, numbered, running

SUBJECT = disc(100, 90, 50)
PHOTO = painted(wall(), (SUBJECT, BLUE))
SINE = ["-f", "lavfi", "-i", "sine=d=4"]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, **options):
    options = {"stdin": subprocess.DEVNULL} | options if "input" not in options else options
    done = subprocess.run([*ENHSTREAM, *arguments], capture_output=True, **options)
    return done.returncode, done.stderr.decode(), done.stdout


def segment(source, output, **options):
    Pipeline.from_config("ncut-tuned", input=source, outputs=output, **options).run()


def copy(source, output):
    Pipeline.from_config({"stages": [{"capture": {"source": source}}, {"file": {"path": output}}]}).run()


def shop(*names, **options):
    os.mkdir("shop")
    for name in names:
        Image.fromarray(PHOTO).save(Path("shop", name), **options)


# Inputs are never replaced


@pytest.mark.parametrize(
    "options",
    [
        {"first_mask": "used.png"},
        {"choices": [{"frame": 0, "mask": "used.png"}]},
        {"render": "replace", "settings": {"render.background": "used.png"}},
    ],
)
@pytest.mark.parametrize(("source", "output"), [("shop/used.jpg", "used.png"), ("shop", "./")])
def test_no_file_that_a_stage_reads_is_replaced(options, source, output):
    shop("used.jpg")
    cv2.imwrite("used.png", np.uint8(255 * SUBJECT))
    before, config = (
        Path("used.png").read_bytes(),
        configure("guided", input=source, outputs=output, overwrite=True, **options),
    )
    with pytest.raises(UserError, match="is the input"):
        run_folder(config, 1) if source == "shop" else Pipeline(config).run()
    assert Path("used.png").read_bytes() == before


def test_nor_is_a_side_source_a_frame_of_a_sequence_or_standard_input():
    shop("1.png", "2.png")
    before = make_video(Path("a.mkv")).read_bytes()
    with pytest.raises(UserError, match="is the input"):
        Pipeline.from_config("side-by-side", input=["demo", "a.mkv"], outputs="a.mkv", overwrite=True).run()
    with pytest.raises(UserError, match="is the input"):
        segment("shop", "shop/1.png", sequence=True, overwrite=True)
    with open("a.mkv", "rb") as piped:
        status, errors, _ = run("segment", "-", "-o", "a.mkv", "--overwrite", "--method", "ncut", stdin=piped)
    assert status == 2 and "is the input" in errors and Path("a.mkv").read_bytes() == before


# Finishing


def test_no_sink_replaces_a_good_file_with_an_incomplete_stream():
    for name in ("a.jsonl", "a.mp4", "a.gif"):
        Path(name).write_text("good")
    sinks = [
        {kind: {"path": path, "overwrite": True}}
        for kind, path in (("jsonl", "a.jsonl"), ("file", "a.mp4"), ("file", "a.gif"))
    ]
    with running(FED, *sinks) as job:
        job.put(Stream(), numbered(0), numbered(1), End(False, "the sender went away"), None)
        assert job.result().failures
    assert {Path(name).read_text() for name in ("a.jsonl", "a.mp4", "a.gif")} == {"good"}
    assert len(Path("a.partial.jsonl").read_text().splitlines()) == len(frames_of("a.partial.mp4")) == 2


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm", ".mov"])
def test_whatever_is_on_disk_plays_from_its_first_moment(suffix):
    writer = VideoWriter(Path(f"a{suffix}"), scene(), Fraction(10))
    seen = 0
    for index in range(40):
        writer.write(scene(index % 30), Fraction(index, 10))
        for name in os.listdir():
            seen = len(frames_of(name))
    assert seen > 10 and writer.finish().name == f"a{suffix}"


@pytest.mark.parametrize("live", [False, True])
def test_a_file_size_limit_leaves_nothing_unannounced(live):
    def limited():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    arguments = (
        "segment demo -o a.jsonl --method ncut --set capture.width=64 --set capture.height=64"
        + " --live" * live
    )
    run(*arguments.split(), "--frames", "3")  # so that the kernels are in their cache
    os.remove("a.jsonl")
    status, errors, _ = run(*arguments.split(), preexec_fn=limited)
    assert status == 1 and "too large" in errors and os.listdir() == ["a.partial.jsonl"] * live
    assert not live or (
        "a.partial.jsonl" in errors and all(map(json.loads, Path("a.partial.jsonl").read_text().splitlines()))
    )


def test_a_second_sender_cannot_take_an_ipc_path():
    with running(FED, {"send": {"address": "ipc://link"}}):
        with (
            running(FED, {"send": {"address": "ipc://link"}}) as second,
            pytest.raises(UserError, match="another sender"),
        ):
            second.result()
        assert os.path.exists("link")


def test_a_viewers_latency_counts_the_senders_time():
    address = free_address()
    with (
        running(FED, {"send": {"address": address}}) as sender,
        running({"receive": {"address": address}}, SEEN) as viewer,
    ):
        sender.put(Stream(live=True), numbered(0, sent_after=5.0))
        viewer.take()
        assert viewer.take().info["sent_after"] >= 5
        stats = viewer.stop().summary()
    assert stats["latency_ms"]["p50"] >= 5000 and stats["rejected"] == 0


# Names


def test_names_that_are_not_utf8_or_too_long():
    latin, long = os.fsdecode(b"caf\xe9"), "x" * 251
    shop(f"{latin}.png", f"{long}.jpg", "写真.png")
    assert run("segment", f"shop/{latin}.png", "-o", f"{latin}.png", "--method", "ncut")[0] == 0
    status, errors, _ = run("segment", "shop", "-o", "out/", "--format", "webp", "--method", "ncut")
    assert status == 0 and "shortened" in errors and len(os.listdir("out")) == 3
    os.mkdir("set")
    os.rename("shop", "set/images")
    segment("set/images", "set/masks/", render="mask")
    status, errors, _ = run("eval", "ncut", "set", "--sheet", "sheet.png", "--csv", "a.csv", "--jobs", "1")
    assert (status, errors) == (0, "") and os.path.exists("sheet.png")


def test_no_break_spaces_from_a_web_page_are_spaces():
    clean = "stages:\n  - capture: {source: 'a\xa0b.png', fps: 5}  # note\n  - resize:\n      size: 9 \n"
    assert parse_yaml(clean.replace(" ", "\xa0"), "a") == parse_yaml(clean, "a")
    assert parse_yaml(clean, "a")["stages"][0]["capture"]["source"] == "a\xa0b.png"


# Colours and print


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tiff", "a.avif"])
def test_a_colour_profile_is_followed(name):
    Image.new("RGB", (64, 64), (200, 40, 90)).save(name, icc_profile=swapped_profile(), quality=98)
    assert np.abs(frames_of(name)[0].image[32, 32] - np.array((40, 200, 90))).max() < 6


@pytest.mark.parametrize("output", ["out.png", "out.jpg", "out.tiff", "out.bmp", "out/"])
def test_print_resolution_is_kept_and_location_is_not(output):
    exif = Image.Exif()
    exif.get_ifd(0x8825)[1] = "N"
    shop("a.jpg", dpi=(300, 150), exif=exif)
    segment("shop" if output == "out/" else "shop/a.jpg", output)
    with Image.open("out/a.png" if output == "out/" else output) as result:
        assert (
            np.round(np.float64(result.info["dpi"])).tolist() == [300, 150] and 0x8825 not in result.getexif()
        )


def test_adobe_rgb_comes_out_as_srgb(shared):
    middle = frames_of(shared / "cases/colour-profile.jpg")[0].image
    assert np.abs(middle[len(middle) // 2, middle.shape[1] // 2] - np.array((40, 170, 70))).max() <= 8


# Finished cutouts


def test_a_folder_gives_cutouts_cropped_or_on_a_canvas():
    shop("a.png")
    segment("shop", "plain/")
    assert iou(cv2.imread("plain/a.png", cv2.IMREAD_UNCHANGED)[..., 3] > 127, SUBJECT) > 0.9
    segment("shop", "cropped/", crop={"margin": 0.1}, format="webp")
    alpha = np.asarray(Image.open("cropped/a.webp"))[..., 3]
    assert np.allclose(cv2.boundingRect(alpha), (10, 10, 101, 101), atol=4) and np.allclose(
        alpha.shape, 121, atol=5
    )
    arguments = "segment shop -o canvas/ --format jpg --crop 25% --canvas 600x300:#ffff00"
    assert run(*arguments.split())[0] == 0
    picture = cv2.imread("canvas/a.jpg", cv2.IMREAD_COLOR_RGB)
    assert iou(picture[..., 2] > 127, disc(300, 150, 100, (300, 600))) > 0.93 and picture[5, 5, 0] > 250


@pytest.mark.parametrize("crop", [{"canvas": [300, 200]}, {"margin": 0.3}])
def test_one_jpeg_is_the_cutout_that_a_folder_gets(crop):
    shop("a.png")
    segment("shop", "out/", crop=crop, format="jpg")
    segment("shop/a.png", ["a.jpg", "a.png"], crop=crop)
    assert cv2.absdiff(cv2.imread("a.jpg"), cv2.imread("out/a.jpg")).mean() < 0.5
    assert cv2.imread("a.png", cv2.IMREAD_UNCHANGED)[0, 0, 3] == 0


def test_a_canvas_has_its_colour_around_any_style():
    shop("a.png")
    segment("shop/a.png", "a.png", render="blur", crop={"canvas": [300, 100], "colour": "#ffff00"})
    row = cv2.imread("a.png", cv2.IMREAD_COLOR_RGB)[50]
    assert (row[:98] == (255, 255, 0)).all() and (row[202:] == (255, 255, 0)).all()
    assert (row[150] == BLUE).all() and row[102, 2] > 150


@pytest.mark.parametrize("output", ["foo://127.0.0.1:1/live/", "HTTP://127.0.0.1:1/a.mp4", "file:///a.jsonl"])
def test_a_url_that_no_sink_takes_is_no_path(output):
    with pytest.raises(UserError, match=r"cannot be a .*:// address"):
        segment("demo", output)


@pytest.mark.parametrize("name", ["out.gif", "out.webp", "out.png"])
def test_an_animation_keeps_its_delays_and_is_transparent(name):
    delays, subjects = [40, 200, 70, 500], [disc(100 + 20 * n, 90, 50) for n in range(4)]
    first, *rest = (Image.fromarray(painted(wall(), (subject, BLUE))) for subject in subjects)
    first.save("in.gif", save_all=True, append_images=rest, duration=delays, loop=0)
    segment("in.gif", name)
    with Image.open(name) as result:
        frames = [(np.asarray(f.convert("RGBA")), f.info["duration"]) for f in ImageSequence.Iterator(result)]
        assert [delay for _, delay in frames] == delays and result.info["loop"] == 0
    assert (
        min(iou(pixels[..., 3] > 127, subject) for (pixels, _), subject in zip(frames, subjects, strict=True))
        > 0.9
    )


# Sound, subtitles and chapters


def sound_of(path):
    """When it starts, and how long it is."""
    with av.open(path) as container:
        frames = list(container.decode(audio=0))
    return frames[0].time, sum(frame.samples / frame.sample_rate for frame in frames)


@pytest.mark.parametrize("name", ["out.mkv", "out.mp4", "out.webm"])
def test_a_clip_trimmed_without_encoding_keeps_all_its_sound(name):
    encode(Path("whole.mp4"), "-pix_fmt yuv420p -g 100 -c:a aac", frames=40, inputs=SINE)
    ffmpeg("-ss", 1.3, "-i", "whole.mp4", "-c", "copy", "trimmed.mp4")
    copy("trimmed.mp4", name)
    assert sound_of(name) == pytest.approx((0, 2.7), abs=0.06)


def test_a_pipe_keeps_its_sound():
    clip = encode(Path("a.ts"), "-c:v libx264 -pix_fmt yuv420p -c:a aac -shortest", frames=20, inputs=SINE)
    assert run("segment", "-", "-o", "out.mkv", "--method", "ncut", input=clip.read_bytes())[0] == 0
    assert sound_of("out.mkv") == pytest.approx((0, 2), abs=0.1)


@pytest.mark.parametrize("output", ["out.mkv", "out.mp4", "out.webm"])
@pytest.mark.parametrize(("source", "codec"), [("a.mkv", "srt"), ("a.mkv", "ass"), ("a.mp4", "mov_text")])
def test_subtitles_chapters_and_the_default_track_survive(source, codec, output):
    Path("a.srt").write_text("1\n00:00:00,500 --> 00:00:01,500\nHéllo, you\n")
    Path("a.txt").write_text(
        ";FFMETADATA1\nlocation=+1+2/\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=10\ntitle=One\n[CHAPTER]\nTIMEBASE=1/10\nSTART=10\nEND=20\ntitle=Two\n"
    )
    options = f"-map 0 -map 1 -map 1 -map 2 -map_metadata 3 -t 2 -pix_fmt yuv420p -c:a aac -c:s {codec}"
    inputs = [*SINE, "-i", "a.srt", "-i", "a.txt"]
    encode(Path(source), options, "-disposition:a:0 0 -disposition:a:1 default", frames=20, inputs=inputs)
    copy(source, output)
    assert (
        "00:00:00,5" in (text := ffmpeg("-i", output, "-map", "0:s:0", "-f", "srt", "-").decode())
        and "Héllo, you" in text
    )
    found = probe(output)
    assert [s["disposition"]["default"] for s in found["streams"] if s["codec_type"] == "audio"] == [0, 1]
    assert found["streams"][0]["nb_read_frames"] == "20" and "+1+2" not in json.dumps(found)
    with av.open(output) as container:
        assert [chapter["metadata"]["title"] for chapter in container.chapters()] == ["One", "Two"]
    assert not [name for name in names_in(Path()) if name.startswith(".") or "partial" in name]


def test_one_command_writes_a_cutout_and_its_matte_with_the_same_edge():
    ball = disc(160, 120, 60)
    cv2.imwrite("in.png", painted(wall(), (ball, RED)))
    command = [*ENHSTREAM, "segment", "in.png", "-o", "cutout.png", "-o", "matte.png", "--render", "cutout"]
    subprocess.run([*command, "--render", "alpha", "--choke", "5", "--feather", "4", "--invert"], check=True)
    cutout, matte = (cv2.imread(name, cv2.IMREAD_UNCHANGED) for name in ("cutout.png", "matte.png"))
    assert np.array_equal(cutout[..., 3], matte) and iou(matte < 128, disc(160, 120, 55)) > 0.96
    assert 5 < np.count_nonzero(matte[120, :160] % 255) < 14


def test_a_style_for_each_output_is_a_named_style_also_for_a_call():
    config = configure("webcam", outputs=["a.mp4", "camera"], render=["blur", "overlay"])
    assert [config[config[sink].after].values["style"] for sink in ("file", "camera")] == ["blur", "overlay"]
    with pytest.raises(UserError, match="once for each"):
        configure("webcam", outputs=["a.mp4"], render=["blur", "overlay"])
