"""Footage of more than eight bits, from the input to the output."""

import av
import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from enhstream import Pipeline, Stage, read
from enhstream.media.yuv import planes
from tests.media.kit import ffmpeg, frames_of, make_video, probe, swapped_profile

SUBJECT = np.s_[24:40, 24:136]


class Middle(Stage):
    gives = ("alpha", "mask")

    def process(self, frame):
        alpha = np.zeros(frame.image.shape[:2], np.uint8)
        alpha[8:56, 8:152] = 255
        return frame.with_layers(alpha=alpha, mask=alpha > 0)


class Censor(Stage):
    changes = ("picture",)

    def process(self, frame):
        if "picture" in frame:
            return frame.with_layers(picture=np.full_like(frame.picture, 255))
        return frame.altered(image=np.full_like(frame.image, 255))


def run(source, output, style="cutout", above=(), below=(), **options):
    stages = ["capture", *above, f"{__name__}:Middle", {"render": {"style": style}}, *below]
    Pipeline.from_config({"stages": stages}, input=source, outputs=output, **options).run()
    return output


def ramp(path, *options, size=(160, 64)):
    """Ten bits, from below black to beyond white, in a colour."""
    luma = np.broadcast_to(np.linspace(-130, 1180, size[0]).clip(4, 1019).round(), size[::-1])
    yuv = np.array([luma, np.full_like(luma, 470), np.full_like(luma, 561)], np.uint16)
    raw = ("-f", "rawvideo", "-pix_fmt", "yuv444p10le", "-s", "{}x{}".format(*size), "-i", "-")
    ffmpeg(*raw, "-c:v", "ffv1", *" ".join(options).split(), path, input=yuv.tobytes())
    return yuv


def yuv_of(path):
    with av.open(path) as container:
        frame = next(container.decode(video=0))
    return np.array(planes(frame)) / 2 ** (frame.format.components[0].bits - 10)


def tags_of(path):
    stream = probe(path)["streams"][0]
    return [stream.get(tag) for tag in ("color_space", "color_primaries", "color_transfer")]


def noise(channels=3):
    return np.random.default_rng(0).integers(0, 65536, (64, 160, channels), np.uint16)


def stored(path):
    if path.suffix == ".tiff":
        return tifffile.imread(path)
    pixels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]


@pytest.mark.parametrize(("name", "error"), [("out.mov", 1), ("out.mkv", 0)])
@pytest.mark.parametrize(
    "tags",
    [("bt709", "bt709", "bt709"), ("smpte170m", "bt709", "bt709"), ("bt2020nc", "bt2020", "arib-std-b67")],
)
def test_a_ten_bit_subject_keeps_its_values_and_its_colours(tmp_path, name, error, tags):
    yuv = ramp(tmp_path / "in.mkv", "-colorspace {} -color_primaries {} -color_trc {}".format(*tags))
    result = yuv_of(run(tmp_path / "in.mkv", tmp_path / name))
    assert np.abs(result[:3] - yuv)[:, *SUBJECT].max() <= error
    assert result[3][SUBJECT].min() >= 1023 and result[3, :8].max() == 0
    assert np.abs(result[0, :6] - 64).max() <= 8 * error  # the background is not kept under the transparency
    assert tags_of(tmp_path / name) == list(tags)


def test_a_subject_before_another_background_stays_deep(tmp_path):
    yuv = ramp(tmp_path / "in.mkv")
    result = yuv_of(
        run(tmp_path / "in.mkv", tmp_path / "out.mkv", "replace", settings={"file.codec": "ffv1"})
    )
    assert np.array_equal(result[:, *SUBJECT], yuv[:, *SUBJECT]) and np.ptp(result[:, :8], (1, 2)).max() == 0


@pytest.mark.parametrize("layout", ["yuv422p10le", "yuv420p10le", "yuv444p12le", "yuv444p"])
@pytest.mark.parametrize("height", [64, 65])
def test_no_layout_is_darkened_on_reading(tmp_path, layout, height):
    luma = ramp(tmp_path / "a.mkv", f"-pix_fmt {layout} -colorspace bt709", size=(160, height))[0]
    image = frames_of(tmp_path / "a.mkv")[0].image
    error = image @ (0.2126, 0.7152, 0.0722) - (luma - 64.0) * 255 / 876
    assert abs(error[:, 45:110].mean()) < 0.2


@pytest.mark.parametrize("source", ["in.png", "in.tiff"])
@pytest.mark.parametrize("output", ["out.png", "out.tiff"])
def test_a_sixteen_bit_still_keeps_its_values(tmp_path, source, output):
    cv2.imwrite(str(tmp_path / source), noise()[..., ::-1])
    result = stored(run(tmp_path / source, tmp_path / output))
    assert np.array_equal(result[SUBJECT][..., :3], noise()[SUBJECT])
    assert result[SUBJECT][..., 3].min() == 65535 and not result[:8].any()
    assert np.abs(frames_of(tmp_path / source)[0].image - noise() / 257).max() <= 0.5


@pytest.mark.parametrize("suffix", ["png", "tiff"])
def test_a_deep_still_keeps_its_profile_through_a_folder_job_and_a_crop(tmp_path, suffix):
    (tmp_path / "in").mkdir()
    tifffile.imwrite(tmp_path / "in/a.tiff", noise(), iccprofile=swapped_profile(), resolution=(300, 300))
    run(tmp_path / "in", f"{tmp_path}/out/", format=suffix, crop={"margin": 0})
    assert np.array_equal(stored(tmp_path / f"out/a.{suffix}")[16:32, 16:128, :3], noise()[SUBJECT])
    with Image.open(tmp_path / f"out/a.{suffix}") as result:
        assert (result.mode, round(result.info["dpi"][0])) == ("RGBA", 300)
        assert result.info["icc_profile"] == swapped_profile()


def test_what_a_deep_still_hides_stays_hidden(tmp_path):
    pixels = noise(4)
    pixels[..., 3] = 0
    cv2.imwrite(str(tmp_path / "in.png"), pixels)
    assert np.ptp(stored(run(tmp_path / "in.png", tmp_path / "out.png"))[SUBJECT], (0, 1)).max() == 0


@pytest.mark.parametrize("place", ["above", "below"])
def test_a_plugin_that_paints_over_the_picture_is_not_undone(tmp_path, place):
    cv2.imwrite(str(tmp_path / "in.png"), noise())
    result = stored(run(tmp_path / "in.png", tmp_path / "out.png", **{place: [f"{__name__}:Censor"]}))
    assert result[SUBJECT].min() == 255


def test_depth_is_kept_only_where_it_is_wanted(tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), noise())
    assert (
        stored(run(tmp_path / "in.png", tmp_path / "a.png", settings={"file.deep": False})).dtype == np.uint8
    )
    assert Image.open(run(tmp_path / "in.png", tmp_path / "b.png", "mask")).mode == "L"
    assert not next(read(tmp_path / "in.png")).layers


def test_an_eight_bit_cutout_in_tiff_has_alpha_and_in_prores_states_its_colours(tmp_path):
    source = make_video(tmp_path / "in.mp4", [0], size=(160, 64))
    with tifffile.TiffFile(run(source, tmp_path / "a.tiff")) as file:
        assert file.pages[0].extrasamples == (2,) and file.asarray().dtype == np.uint8
    data = run(source, tmp_path / "a.mov").read_bytes()
    assert data[data.index(b"icpf") + 18 :][:3] == bytes([1, 1, 1]) and b"colrnclc\0\1\0\1\0\1" in data
