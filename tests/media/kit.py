"""Make media files with a known scene, and look into results with the system's FFmpeg."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from fractions import Fraction
from functools import cache

import av
import numpy as np
import pytest
from PIL import ImageCms

from enhstream.stages.capture import Capture
from enhstream.stream.frame import End, Frame, Stream
from tests.media.server import running

WALL, BLOCK = (225, 222, 215), (30, 40, 230)
PATIENCE = 60
ENHSTREAM = (sys.executable, "-m", "enhstream")


def scene(step=0, width=96, height=64):
    """A blue block near the top left of a wall. Any turn or mirror of it is another picture."""
    image = np.full((height, width, 3), WALL, np.uint8)
    image[height // 8 : height // 2, width // 8 + step : width // 2 + step] = BLOCK
    return image


def assert_alike(image, expected, tolerance=6):
    """The same size, and the same colours apart from edges."""
    assert image.shape == expected.shape
    assert np.percentile(np.abs(image.astype(int) - expected), 88) <= tolerance


def make_video(path, times=None, codec="libx264", size=(96, 64), options=None, prepare=None):
    """`scene` moving a pixel a frame, as untagged BT.601. `prepare` may change the stream."""
    times = [Fraction(n, 10) for n in range(12)] if times is None else times
    with av.open(f"file:{path}", "w") as output:
        stream = output.add_stream(codec, 10, options or {})
        stream.codec_context.width, stream.codec_context.height = size
        stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for step, time in enumerate(times):
            frame = av.VideoFrame.from_ndarray(scene(step % 32, *size), "rgb24")
            frame.pts, frame.time_base = round(1000 * time), Fraction(1, 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def ffmpeg(*arguments, input=None):
    command = [tool("ffmpeg"), "-v", "error", *map(str, arguments)]
    done = subprocess.run(command, input=input or b"", capture_output=True, timeout=PATIENCE)
    assert (done.returncode, done.stderr.decode()) == (0, "")
    return done.stdout


def encode(path, *options, frames=12, size=(96, 64), inputs=()):
    """`scene` at 10 frames a second, through FFmpeg with these output options."""
    raw = b"".join(scene(step % 32, *size).tobytes() for step in range(frames))
    source = f"-f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r 10 -i -".split()
    ffmpeg(*source, *inputs, *" ".join(options).split(), f"file:{path}", input=raw)
    return path


def probe(path):
    """What ffprobe says of a file, which it must read to the end without complaint."""
    command = [
        tool("ffprobe"),
        "-v",
        "error",
        "-count_frames",
        "-show_streams",
        "-show_format",
        "-of",
        "json",
    ]
    done = subprocess.run([*command, str(path)], capture_output=True, text=True, timeout=PATIENCE)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def captured(source, **values):
    """Every message of a capture stage."""
    with closing(Capture(source=str(source), **values)) as capture:
        capture.open()
        return list(capture.messages())


def frames_of(source, **values):
    return [message for message in captured(source, **values) if isinstance(message, Frame)]


def drive(sink, messages):
    """Take a sink through its life."""
    sink.open()
    for message in messages:
        {Stream: sink.begin, Frame: sink.process, End: sink.end}[type(message)](message)
    sink.close()


def video(pictures, end=None, **stream):
    """The messages of a stream of rendered pictures, at 10 frames a second."""
    frames = [
        Frame(scene(), index, Fraction(index, 10), layers={"picture": picture})
        for index, picture in enumerate(pictures)
    ]
    return [Stream(rate=Fraction(10), **stream), *frames, end or End()]


def mask(step=0, **size):
    return np.where(scene(step, **size)[..., 0] == BLOCK[0], 255, 0).astype(np.uint8)


def cutout(step=0, **size):
    return np.dstack([scene(step, **size), mask(step, **size)])


@cache
def swapped_profile():
    """sRGB with its red and green primaries exchanged."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"temp").replace(b"gXYZ", b"rXYZ").replace(b"temp", b"gXYZ")


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@contextmanager
def piped(pipe, source):
    """A named pipe with a file's bytes in it."""
    os.mkfifo(pipe)
    with running("cp", source, pipe):
        yield pipe


def certificate_in(folder):
    """A key, and a certificate for 127.0.0.1 that nobody has signed."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([tool("openssl"), *request.split(), "-keyout", key, "-out", certificate], check=True)
    return key, certificate


def flashes(path, seconds=2):
    """A video at 10 frames a second that is white, and beeps, for the tenth in the middle of each second."""
    picture = f"color=s=97x64:r=10:d={seconds},format=yuv444p,geq='if(eq(mod(N,10),5),235,16)':128:128"
    beep = f"aevalsrc='0.8*sin(6000*t)*between(mod(t,1),0.5,0.6)':d={seconds}"
    ffmpeg("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", beep, "-g", 5, "-bf", 0, "-c:a", "aac", path)
    return path


def flashes_and_beeps(container):
    """When each frame is shown, when each flash is, and when each beep begins."""
    times, lit, beeps = [], [], []
    for frame in container.decode():
        if frame.time is None:
            continue
        if isinstance(frame, av.VideoFrame):
            times.append(frame.time)
            lit += [frame.time] if frame.to_ndarray(format="gray").mean() > 128 else []
        elif (loud := np.flatnonzero(frame.to_ndarray()[0] > 0.3)).size and not (
            beeps and frame.time < beeps[-1] + 0.5
        ):
            beeps.append(frame.time + loud[0] / frame.sample_rate)
    return times, lit, beeps
