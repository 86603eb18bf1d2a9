"""Streams out, to a real server and to sockets that misbehave, all on loopback."""

import json
import logging
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from fractions import Fraction

import av
import numpy as np
import pytest

from enhstream import Pipeline
from enhstream.api.configs import configure
from enhstream.cli.describe import check
from enhstream.errors import StageError, UserError
from enhstream.media.picture import CARD
from enhstream.stages.publish import Publish
from enhstream.stream.frame import End, Frame, Stream
from tests.browsers import launched
from tests.media.kit import (
    ENHSTREAM,
    PATIENCE,
    assert_alike,
    certificate_in,
    drive,
    flashes,
    flashes_and_beeps,
    frames_of,
    make_video,
    piped,
    scene,
    tool,
    video,
)
from tests.media.server import SECRET, MediaServer, free_ports, running

COPY = {"stages": ["capture"]}
SCHEMES = ["rtsp", "rtmp", "srt"]
WATCH = """async () => {
    const peer = new RTCPeerConnection({ iceServers: [] }), video = document.createElement("video");
    for (const kind of ["video", "audio"]) peer.addTransceiver(kind, { direction: "recvonly" });
    const offer = await peer.createOffer();
    await peer.setLocalDescription(offer);
    const headers = { "Content-Type": "application/sdp" };
    const answer = await fetch("/live/cam/whep", { method: "POST", headers, body: offer.sdp });
    await peer.setRemoteDescription({ type: "answer", sdp: await answer.text() });
    video.muted = true;
    video.srcObject = new MediaStream(peer.getReceivers().map((receiver) => receiver.track));
    await video.play();
    const canvas = new OffscreenCanvas(1, 1).getContext("2d"), seen = new Set();
    while (seen.size < 2) {
        await new Promise((go) => setTimeout(go, 10));
        canvas.drawImage(video, 0, 0);
        seen.add(canvas.getImageData(0, 0, 1, 1).data[1] > 128);
    }
    const figures = [...(await peer.getStats()).values()];
    const sound = figures.find((one) => one.type == "inbound-rtp" && one.kind == "audio");
    return [video.videoWidth, video.videoHeight, sound.packetsReceived > 0];
}"""


@contextmanager
def publishing(source, url, **options):
    pipeline = Pipeline.from_config(COPY, input=source, outputs=url, **options)
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(pipeline.run)
        try:
            yield pipeline
        finally:
            pipeline.stop()
        run.result()


@pytest.fixture
def server(tmp_path):
    return MediaServer(tmp_path)


@contextmanager
def watching(server):
    server.hear("is publishing")
    with av.open(server.url(), container_options={"rtsp_transport": "tcp"}, timeout=PATIENCE) as container:
        yield container


@pytest.mark.parametrize(("scheme", "is_piped"), [*((scheme, False) for scheme in SCHEMES), ("rtmp", True)])
def test_ffmpeg_gets_a_steady_picture_with_its_sound_in_step(tmp_path, scheme, is_piped):
    url = f"{scheme}://127.0.0.1:{free_ports(1)[0]}" + "/live/cam" * (scheme != "srt")
    listening = {"rtsp": "-rtsp_flags listen", "rtmp": "-listen 1", "srt": "-mode listener"}[scheme]
    reading = f"-v error -analyzeduration 1M {listening} -i {url} -t 3 -c copy".split()
    source = flashes(tmp_path / "a.mkv", 60) if is_piped else flashes(tmp_path / "a.mp4", 1)
    options = {"settings": {"capture.live": False}} if is_piped else {"loop": True}
    with (
        running(tool("ffmpeg"), *reading, tmp_path / "heard.nut") as ffmpeg,
        piped(tmp_path / "pipe", source) as pipe,
        publishing(pipe if is_piped else source, url, **options),
    ):
        assert ffmpeg.wait(PATIENCE) == 0
    with av.open(tmp_path / "heard.nut") as container:
        codecs = [track.codec_context.name for track in container.streams]
        times, lit, beeps = flashes_and_beeps(container)
    assert codecs == ["h264", "opus" if scheme == "rtsp" else "aac"]
    assert np.diff(times[1:]) == pytest.approx(0.1, abs=0.002) and len(times) >= 25
    assert len(beeps) > 1 and min(abs(beep - flash) for beep in beeps for flash in lit) < 0.03


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_server_that_comes_late_or_restarts_is_connected_again(tmp_path, server, caplog, capfd, scheme):
    caplog.set_level(logging.INFO, "enhstream")
    source, settings = make_video(tmp_path / "a.mp4", [0, 0.1]), {"publish.timeout": 2}
    with publishing(source, server.url(scheme), loop=True, settings=settings):
        with server:
            server.hear("is publishing")
        with server, watching(server) as container:
            assert_alike(next(container.decode(video=0)).to_ndarray(format="rgb24"), scene())
    assert "trying again" in caplog.text and ": connected" in caplog.text
    assert SECRET not in caplog.text + str(capfd.readouterr()) and "cam" not in caplog.text


def test_a_gap_is_filled_with_the_last_picture_and_then_the_card(server):
    with server:
        sink = Publish(url=server.url("rtmp"))
        sink.open()
        sink.begin(Stream(live=True, rate=Fraction(10)))
        sink._pacer._patience = np.inf
        sink.process(Frame(scene()))
        with watching(server) as container:
            pictures = (frame.to_ndarray(format="rgb24") for frame in container.decode(video=0))
            assert_alike(next(pictures), scene())
            sink._pacer._patience = 0
            assert any(np.abs(picture - np.array(CARD)).max() < 5 for picture in pictures)
            sink._pacer._patience = np.inf
            sink.process(Frame(scene(20), 1, Fraction(1, 10)))  # its clock has stood still
            assert any(np.abs(picture - scene(20).astype(int)).mean() < 4 for picture in pictures)
            assert container.streams.audio
        sink.end(End())


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_silent_server_holds_nothing_back_and_fails_the_run_at_its_end(tmp_path, scheme):
    with socket.socket(type=socket.SOCK_DGRAM if scheme == "srt" else socket.SOCK_STREAM) as silent:
        silent.bind(("127.0.0.1", 0))
        if scheme != "srt":
            silent.listen()
        url = f"{scheme}://127.0.0.1:{silent.getsockname()[1]}/live/{SECRET}"
        (config := tmp_path / "copy.yaml").write_text("stages: [capture]")
        options = ["-i", make_video(tmp_path / "a.mp4"), "-o", url, "-o", tmp_path / "b.mp4"]
        done = subprocess.run([*ENHSTREAM, "run", config, *options], capture_output=True, text=True)
    assert done.returncode == 1 and "nothing was published" in done.stderr and SECRET not in done.stderr
    assert frames_of(tmp_path / "b.mp4")[-1].time == Fraction(11, 10)


def test_a_server_that_stops_reading_is_left_and_tried_again(server):
    noise = np.random.default_rng(0).integers(0, 256, (4, 240, 320, 3), np.uint8)
    with server:
        sink = Publish(url=server.url("rtmp"), timeout=0.5, crf=1, bitrate=200_000, preset="ultrafast")
        sink.open()
        sink.begin(Stream(live=True, rate=Fraction(100)))
        sink.process(Frame(noise[0]))
        server.hear("is publishing")
        with server.frozen():
            for number in range(1, 100 * PATIENCE):
                sink.process(Frame(noise[number % 4], number, Fraction(number, 100)))
                if sink._pacer.trouble or sink.stopping.wait(0.01):
                    break
            assert sink._pacer.trouble
        server.hear("is publishing")
        sink.end(End())


@pytest.mark.parametrize("scheme", ["rtsp", "srt"])
def test_a_wrong_password_is_reported_and_not_shown(server, caplog, scheme):
    with server, pytest.raises(StageError, match=r"published: .*(401|refused|answer)") as failure:
        drive(Publish(url=server.url(scheme, password="wrong-one")), video([scene()] * 5))
    assert "wrong-one" not in caplog.text + str(failure.value)


@pytest.mark.parametrize("scheme", ["rtsps", "rtmps"])
def test_a_key_goes_only_to_a_server_that_is_trusted(tmp_path, monkeypatch, scheme):
    key, certificate = map(str, certificate_in(tmp_path))
    names = {"Encryption": "optional", "ServerKey": key, "ServerCert": certificate}
    with MediaServer(tmp_path, **{scheme[:4] + name: value for name, value in names.items()}) as server:
        with pytest.raises(StageError, match="nothing was published"):
            drive(Publish(url=server.url(scheme)), video([scene()] * 3))
        monkeypatch.setenv("SSL_CERT_FILE", certificate)
        drive(Publish(url=server.url(scheme)), video([scene()] * 3))


def test_a_browser_plays_it_through_webrtc(tmp_path):
    flags = ["--disable-features=WebRtcHideLocalIpsWithMdns", "--allow-loopback-in-peer-connection"]
    with (
        MediaServer(tmp_path, webrtc=True) as server,
        launched("chromium", args=flags) as browser,
        publishing(flashes(tmp_path / "a.mp4"), server.url(), loop=True),
    ):
        server.hear("is publishing")
        page = browser.new_page()
        page.route("**/blank", lambda route: route.fulfill(body="", content_type="text/html"))
        page.goto(f"http://127.0.0.1:{server.ports['webrtc']}/blank")
        assert page.evaluate(WATCH) == [98, 64, True]


@pytest.mark.parametrize(
    "url",
    [
        f"rtmp://127.0.0.1/live/{SECRET}",
        f"rtsp://127.0.0.1:1/{SECRET}",
        f"RTSP://{SECRET}:b@127.0.0.1/cam",
        f"rtmps://127.0.0.1/live/a@{SECRET}",
        f"srt://127.0.0.1:1?streamid=#!::r={SECRET},m=publish&passphrase={SECRET}",
    ],
)
def test_saved_settings_and_messages_hold_no_secret(tmp_path, capsys, url):
    config = configure("webcam", outputs=[url, "web"])
    assert config.build()["publish"].url == url and SECRET not in repr(config.build()["publish"])
    (whole := tmp_path / "whole.yaml").write_text(json.dumps(config.to_document()))
    check(str(whole))
    assert SECRET not in config.to_yaml() + capsys.readouterr().out
    (saved := tmp_path / "saved.yaml").write_text(config.to_yaml())
    with pytest.raises(UserError, match="Give it whole"):
        configure(saved).build()["publish"].open()
    for options in ({"outputs": [url, url]}, {"outputs": url, "render": "cutout"}):
        with pytest.raises(UserError) as refusal:
            configure("webcam", **options).build()
        assert SECRET not in str(refusal.value)


@pytest.mark.parametrize("output", ["rtsp://127.0.0.1/cam", "live.m3u8"])
@pytest.mark.parametrize(("named", "style"), [(None, "blur"), ("overlay", "overlay")])
def test_the_room_is_hidden_unless_a_style_is_named(output, named, style):
    config = configure("webcam", outputs=["web", output], render=named)
    sink = config["hls" if output.endswith("m3u8") else "publish"]
    assert config[sink.after].values["style"] == style


@pytest.mark.parametrize("url", ["rtmp://", "srt://127.0.0.1", "rtsp://127.0.0.1:port/cam"])
def test_half_an_address_is_refused(url):
    with pytest.raises(UserError, match="write the address as"):
        configure(COPY, outputs=url).build()


def test_srt_says_what_it_needs(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="needs the program ffmpeg"):
        Publish(url="srt://127.0.0.1:1").open()
