import struct
import zlib
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image, ImageOps

from enhstream.errors import UserError
from enhstream.media.reader import Reader, read_picture
from tests.media.kit import BLOCK, WALL, assert_alike, cutout, encode, ffmpeg, make_video, mask, scene

TENTHS = [n / 10 for n in range(12)]
ORIENTATION = 0x112


def pictures(path):
    with Reader(path) as reader:
        return list(reader)


def times(path):
    return [float(picture.time) for picture in pictures(path)]


def save_animation(path, **options):
    first, *rest = (Image.fromarray(scene(step)) for step in range(5))
    first.save(path, save_all=True, append_images=rest, duration=[100, 50, 200, 100, 100], loop=0, **options)
    return path


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation(tmp_path, suffix, orientation):
    stored = Image.fromarray(scene())
    exif = stored.getexif()
    exif[ORIENTATION] = orientation
    expected = np.asarray(ImageOps.exif_transpose(stored))
    stored.save(path := tmp_path / f"photo.{suffix}", exif=exif)
    assert_alike(read_picture(path), expected)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_video_is_turned_and_mirrored(tmp_path, degrees, mirrored):
    path = make_video(tmp_path / "a.mp4", prepare=lambda s: s.set_display_rotation(degrees, hflip=mirrored))
    expected = np.rot90(scene(), degrees // 90)
    assert_alike(read_picture(path), np.fliplr(expected) if mirrored else expected)


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *[(f"a.{suffix}", "RGB") for suffix in ("bmp", "ppm", "tga", "jp2", "qoi", "gif")],
        *[(f"a.{suffix}", "CMYK") for suffix in ("jpg", "tiff")],
        *[(f"a.{suffix}", "L") for suffix in ("jpg", "png", "tiff", "avif")],
        *[(f"a.{suffix}", "P") for suffix in ("png", "bmp", "tiff")],
        ("a.png", "1"),
    ],
)
def test_kinds_of_still(tmp_path, name, mode):
    stored = Image.fromarray(scene()).convert(mode, palette=Image.Palette.ADAPTIVE)
    stored.save(tmp_path / name)
    with Reader(tmp_path / name) as reader:
        (picture,) = reader
    assert reader.still and picture.opacity is None
    assert_alike(picture.image, np.asarray(stored.convert("RGB")))


def test_sixteen_bit_grey(tmp_path):
    Image.fromarray(scene()[..., 0].astype(np.uint16) * 257).save(tmp_path / "a.png")
    assert_alike(read_picture(tmp_path / "a.png"), scene()[..., [0, 0, 0]], 1)


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.tiff", "a.avif", "a.gif"])
def test_what_transparency_hides_is_painted_over(tmp_path, name):
    rgba = np.dstack([scene(), np.full((64, 96), 255, np.uint8)])
    rgba[48:, 64:] = (255, 0, 0, 0)
    Image.fromarray(rgba).save(tmp_path / name, exact=True, quality=100)
    (picture,) = pictures(tmp_path / name)
    assert np.array_equal(picture.opacity, rgba[..., 3])
    assert_alike(picture.image[48:, 64:], scene()[48:, 64:])


@pytest.mark.parametrize("options", ["libvpx-vp9 -f webm", "libvpx -auto-alt-ref 0 -f webm", "qtrle -f mov"])
def test_transparent_video(tmp_path, options):
    Image.fromarray(cutout()).save(tmp_path / "a.png")
    ffmpeg("-i", tmp_path / "a.png", "-c:v", *options.split(), tmp_path / "video")
    assert_alike(pictures(tmp_path / "video")[0].opacity, mask())


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("b-frames.avi", "-c:v mpeg4 -q:v 2 -bf 2"),
        ("h264.avi", "-pix_fmt yuv420p"),
        ("raw.h264", "-pix_fmt yuv420p"),
        ("raw.y4m", "-pix_fmt yuv420p"),
        ("late.ts", "-pix_fmt yuv420p -output_ts_offset 500"),
        ("late.mkv", "-pix_fmt yuv420p -output_ts_offset 500"),
        ("a.flv", "-c:v libx264 -pix_fmt yuv420p"),
        ("a.wmv", "-q:v 2"),
        ("full.mp4", "-vf scale=out_color_matrix=bt709:out_range=pc -colorspace bt709 -color_range pc"),
        ("deep.mp4", "-pix_fmt yuv422p10le"),
        ("interlaced.mp4", "-pix_fmt yuv420p -flags +ildct -vf setfield=tff"),
        ("narrow.mp4", "-pix_fmt yuv420p -vf scale=48:64,setsar=2"),
        ("10:30 100%d é.mp4", "-pix_fmt yuv420p -metadata title=\udce9"),
    ],
)
def test_kinds_of_video(tmp_path, caplog, name, options):
    shown = pictures(encode(tmp_path / name, options))
    assert [float(picture.time) for picture in shown] == pytest.approx(TENTHS, abs=0.002)
    assert_alike(shown[0].image, scene(0))
    assert_alike(shown[-1].image, scene(11))
    assert np.abs(shown[0].image[20, 30].astype(int) - BLOCK).max() <= 8
    assert not caplog.text


def test_untagged_high_definition_is_bt709(tmp_path):
    options = "-vf scale=out_color_matrix=bt709 -pix_fmt yuv420p -preset ultrafast"
    path = encode(tmp_path / "a.h264", options, frames=1, size=(1280, 720))
    assert np.abs(read_picture(path)[200, 400].astype(int) - BLOCK).max() <= 4


def test_hdr_is_as_bright_as_it_looks(tmp_path):
    to_hlg = (
        "zscale=tin=iec61966-2-1:pin=709:t=arib-std-b67:p=2020:m=2020_ncl:r=tv:npl=203,format=yuv420p10le"
    )
    tags = "-color_trc arib-std-b67 -color_primaries bt2020 -colorspace bt2020nc"
    image = read_picture(encode(tmp_path / "a.mp4", "-vf", to_hlg, tags, frames=1)).astype(int)
    assert np.abs(image[50, 80] - WALL).max() <= 6  # read as ordinary video, it is about 45 darker
    assert np.abs(image[20, 30] - BLOCK).max() <= 40


def test_combing_is_removed(tmp_path):
    weave = "-vf select=not(mod(n\\,8)),tinterlace=interleave_top,setfield=tff -flags +ildct -qp 1 -vsync vfr"
    for picture in pictures(encode(tmp_path / "a.mkv", weave, "-pix_fmt yuv420p", frames=32)):
        rows = picture.image[12:28, :, 0].astype(int)
        assert np.abs(np.diff(rows, axis=0)).max() < 60


def test_uneven_times_are_kept(tmp_path):
    uneven = [0, 0.04, 0.08, 0.5, 0.54, 2]
    assert times(make_video(tmp_path / "a.mkv", uneven)) == pytest.approx(uneven)


def test_joined_broadcasts_keep_the_first_size_and_one_clock(tmp_path):
    parts = [
        encode(tmp_path / f"{w}.ts", "-c:v libx264 -bf 0", frames=6, size=(w, w * 2 // 3)) for w in (96, 48)
    ]
    (path := tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert times(path) == pytest.approx(TENTHS)
    assert {picture.size for picture in pictures(path)} == {(96, 64)}


@pytest.mark.parametrize("suffix", ["gif", "webp", "png", "avif"])
def test_an_animation_plays_once(tmp_path, suffix):
    path = save_animation(tmp_path / f"a.{suffix}", quality=95)
    assert times(path) == pytest.approx([0, 0.1, 0.15, 0.35, 0.45])
    assert_alike(pictures(path)[-1].image, scene(4))


def test_an_animated_webp_keeps_its_frames(tmp_path):
    shown = pictures(save_animation(tmp_path / "a.webp", lossless=True))
    assert np.array_equal([picture.image for picture in shown], [scene(step) for step in range(5)])


def test_jpegs_in_a_row_are_a_photo_or_a_video_by_their_name(tmp_path):
    assert len(pictures(save_animation(tmp_path / "a.jpg", format="MPO"))) == 1
    assert len(pictures(encode(tmp_path / "a.mjpeg"))) == 12


def test_cover_art_is_not_the_video(tmp_path):
    Image.new("RGB", (32, 32), "red").save(cover := tmp_path / "cover.png")
    options = "-map 1 -map 0 -c:v:0 copy -disposition:v:0 attached_pic"
    assert_alike(read_picture(encode(tmp_path / "a.mp4", options, inputs=("-i", cover))), scene())


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_cut_off_video_gives_its_good_frames_and_a_warning(tmp_path, caplog, name):
    options = "-c:v mjpeg -q:v 2" + " -movflags faststart" * name.endswith("mp4")
    path = encode(tmp_path / name, options, frames=30)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    shown = pictures(path)
    assert 10 < len(shown) < 25
    assert_alike(shown[-1].image, scene(len(shown) - 1))
    assert name in caplog.text and "truncated" in caplog.text


def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path, caplog):
    assert len(pictures(encode(tmp_path / "a.mkv", inputs=("-f", "lavfi", "-i", "sine=d=3")))) == 12
    assert not caplog.text


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "avif", "bmp", "tiff", "gif"])
def test_a_cut_off_still_is_refused(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 96, 3), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(UserError, match=rf"a\.{suffix}: damaged"):
        Reader(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", b"", "empty"),
        ("a.mp4", b"not a video" * 50, "damaged"),
        ("a.jpg", b"not a picture" * 50, "damaged"),
        ("a.txt", b"notes\n" * 500, "not a picture"),
        ("list.mp4", b"ffconcat version 1.0\nfile other.mp4\n", "not a picture"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, name, content, cause):
    make_video(tmp_path / "other.mp4", [0])
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=f"{name}: .*{cause}"):
        Reader(tmp_path / name)


def test_sound_alone_is_refused(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "sine=d=0.1", tmp_path / "a.m4a")
    with pytest.raises(UserError, match="no video"):
        Reader(tmp_path / "a.m4a")


@pytest.mark.parametrize("side", [16000, 60000])
def test_a_header_over_the_limit_is_refused(tmp_path, side):
    for name in ("a.png", "a.jpg"):
        Image.fromarray(scene()).save(tmp_path / name)
    png, jpeg = (bytearray((tmp_path / name).read_bytes()) for name in ("a.png", "a.jpg"))
    struct.pack_into(">II", png, 16, side, side)
    struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, side, side)
    y4m = b"YUV4MPEG2 W9000 H9000 F25:1 C420jpeg\nFRAME\n"
    for name, content in (("a.png", png), ("a.jpg", jpeg), ("a.y4m", y4m)):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(UserError, match=r"limit of \d+ megapixels"):
            Reader(tmp_path / name)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "gif", "webp", "avif", "jpg", "png"])
def test_any_damage_gives_sound_pictures_or_a_refusal(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    if suffix in ("mp4", "mkv", "ts"):
        make_video(path)
    elif suffix in ("gif", "webp"):
        save_animation(path)
    else:
        Image.fromarray(scene()).save(path)
    whole, random, read = np.fromfile(path, np.uint8), np.random.default_rng(1), 0
    for _ in range(30):
        damaged = whole.copy()
        damaged[random.integers(len(whole))] = random.integers(256)
        damaged.tofile(path)
        with suppress(UserError):
            shown = pictures(path)
            assert len({picture.image.shape for picture in shown}) == 1
            assert shown[0].time == Fraction(0) and all(np.diff([picture.time for picture in shown]) > 0)
            read += 1
    assert read
