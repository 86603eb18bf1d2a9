"""Network cameras: a real RTSP server, and small HTTP ones, all on loopback."""

import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

import av
import cv2
import numpy as np
import pytest

from enhstream import Pipeline
from enhstream.errors import StageError, UserError
from enhstream.stages.capture import Capture
from enhstream.stream.frame import End
from tests.media.kit import (
    PATIENCE,
    assert_alike,
    captured,
    certificate_in,
    encode,
    frames_of,
    make_video,
    probe,
    scene,
    tool,
)
from tests.media.server import SECRET, MediaServer, free_ports, running


class RtspServer:
    def __init__(self, server, folder, transport):
        self._server, self._folder, self._transport = server, folder, transport
        self.url = server.url()

    @contextmanager
    def camera(self, size):
        clip = encode(self._folder / f"{size[0]}.mp4", "-pix_fmt yuv420p -g 2 -bf 0", size=size)
        reading = ("-v", "quiet", "-re", "-stream_loop", "-1", "-i", clip)
        with running(
            tool("ffmpeg"), *reading, "-c", "copy", "-f", "rtsp", "-rtsp_transport", self._transport, self.url
        ):
            self._server.hear("is publishing")
            yield


@pytest.fixture
def rtsp(tmp_path, request):
    transport = getattr(request, "param", "tcp")
    with MediaServer(tmp_path, transport) as server:
        yield RtspServer(server, tmp_path, transport)


@contextmanager
def http(respond, tls=None):
    """A server that answers each request with `respond(handler)`. Yields its address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(OSError):
                respond(self)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http{'s' * bool(tls)}://me:{SECRET}@127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def serve(path, share=1):
    def respond(handler):
        data = path.read_bytes()
        handler.send_response(200)
        handler.send_header("Content-Length", len(data))
        handler.end_headers()
        handler.wfile.write(data[: int(share * len(data))])

    return respond


def send_mjpeg(handler):
    handler.send_response(200)
    handler.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
    handler.end_headers()
    jpeg = cv2.imencode(".jpg", scene()[..., ::-1])[1].tobytes()
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
    handler.wfile.write(10 * part)


def until_cut(messages):
    frames = [next(messages)]
    while not frames[-1].info.get("cut"):
        frames.append(next(messages))
    return frames


def assert_refused(url, cause, capfd, **values):
    capture = Capture(source=url, **values)
    with pytest.raises(UserError, match=cause) as refusal:
        capture.open()
    told, error = [repr(capture), *capfd.readouterr()], refusal.value
    while error:
        told.append(repr(error))
        error = error.__context__
    assert SECRET not in "".join(told)


def test_an_rtsp_camera_comes_back_after_a_loss(rtsp, caplog, capfd):
    with closing(Capture(source=rtsp.url)) as capture:
        with rtsp.camera((96, 64)):
            capture.open()
            messages = capture.messages()
            stream, *frames = islice(messages, 4)
        with rtsp.camera((48, 32)):
            frames += [*until_cut(messages), next(messages)]
            capture.stopping.set()
            assert list(messages) == [End()]
    assert stream.live and stream.path is None
    assert [frame.index for frame in frames if frame.info.get("cut")] == [len(frames) - 2]
    assert {frame.image.shape for frame in frames} == {(64, 96, 3)}
    assert frames[0].time == 0 and all(np.diff([frame.time for frame in frames]) > 0)
    assert "reconnecting" in caplog.text
    assert SECRET not in "".join([repr(stream), caplog.text, *capfd.readouterr()])


def test_a_wrong_password_is_refused(rtsp, capfd):
    assert_refused(rtsp.url.replace("me:", "you:"), "401", capfd)


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_silent_server_times_out(scheme, capfd):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"{scheme}://me:{SECRET}@127.0.0.1:{silent.getsockname()[1]}/"
        assert_refused(url, "no answer in 0.2 s", capfd, timeout=0.2)


@pytest.mark.parametrize(
    "form",
    ["rtsp://me:{1}@{0}/a", "HTTP://me:a@{1}@{0}", "rtsp://{0}/user=me_password={1}", "http://{0}?key={1}"],
)
def test_no_part_of_an_address_gives_a_password_away(form, capfd):
    host = f"127.0.0.1:{free_ports(1)[0]}"
    assert_refused(form.format(host, SECRET), f"{host}: connection refused", capfd)


@pytest.mark.parametrize("name", ["a.mp4", "a.ts", "a.mkv"])
def test_a_file_over_http_ends(tmp_path, caplog, name):
    path = encode(
        tmp_path / name, "-c:v libx264 -pix_fmt yuv420p" + " -movflags faststart" * name.endswith("mp4")
    )
    with http(serve(path)) as url:
        stream, *frames, end = captured(f"{url}/{name}")
    assert not stream.live and len(frames) == 12 and end == End() and not caplog.text


@pytest.mark.parametrize("stalls", [False, True])
@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.mp4"])
def test_a_download_that_breaks_off_fails_and_replaces_nothing(tmp_path, name, stalls):
    options = "-c:v libx264 -pix_fmt yuv420p -g 1" + " -movflags faststart" * name.endswith("mp4")
    path, over = encode(tmp_path / name, options, frames=150), threading.Event()
    (output := tmp_path / "out.mp4").write_text("good")

    def respond(handler):
        serve(path, 0.6)(handler)
        over.wait(PATIENCE * stalls)

    with http(respond) as url, pytest.raises(StageError, match="truncated") as failure:
        try:
            stages = [
                {"capture": {"source": url, "timeout": 0.3}},
                {"file": {"path": output, "overwrite": True}},
            ]
            Pipeline.from_config({"stages": stages}).run()
        finally:
            over.set()
    assert output.read_text() == "good" and SECRET not in str(failure.value)
    assert 30 < len(frames_of(tmp_path / "out.partial.mp4")) < 150


@pytest.mark.parametrize("stalls", [False, True])
def test_a_download_resumes_where_the_server_takes_ranges(tmp_path, stalls):
    data = encode(tmp_path / "a.mkv", "-c:v mjpeg", frames=60).read_bytes()
    over, trap = threading.Event(), len(data) // 2

    def respond(handler):
        start = int(handler.headers["Range"].removeprefix("bytes=").partition("-")[0])
        handler.send_response(206)
        handler.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        handler.send_header("Content-Length", len(data) - start)
        handler.end_headers()
        handler.wfile.write(data[start : trap if start < trap else None])
        over.wait(PATIENCE * (stalls and start < trap))

    with http(respond) as url:
        _, *frames, end = captured(url, timeout=0.3)
        over.set()
    assert len(frames) == 60 and end == End()


@pytest.mark.parametrize("name", ["a.ts", "a.mkv", "a.mp4"])
def test_a_url_keeps_its_sound(tmp_path, name):
    options = "-c:v libx264 -pix_fmt yuv420p -c:a aac -shortest" + " -movflags faststart" * name.endswith(
        "mp4"
    )
    path = encode(tmp_path / name, options, frames=20, inputs=["-f", "lavfi", "-i", "sine=d=2"])
    with http(serve(path)) as url:
        Pipeline.from_config(
            {"stages": [{"capture": {"source": url}}, {"file": {"path": tmp_path / "b.mp4"}}]}
        ).run()
    video, sound = probe(tmp_path / "b.mp4")["streams"]
    assert video["nb_read_frames"] == "20" and float(sound["duration"]) == pytest.approx(2, abs=0.1)
    assert abs(float(sound["start_time"])) < 0.03


@pytest.mark.parametrize("rtsp", ["udp"], indirect=True)
def test_an_rtsp_camera_may_speak_only_udp(rtsp):
    with rtsp.camera((96, 64)), closing(Capture(source=rtsp.url)) as capture:
        capture.open()
        assert [message.image.shape for message in islice(capture.messages(), 1, 4)] == [(64, 96, 3)] * 3


def test_a_picture_over_http_is_a_still(tmp_path):
    with http(serve(encode(tmp_path / "a.jpg", "-q:v 2", frames=1))) as url:
        stream, frame, _ = captured(f"{url}/a.jpg")
    assert stream.still
    assert_alike(frame.image, scene())


@pytest.fixture
def patient_at_first(monkeypatch):
    """Only a read can time out, so that the test's stall is the only one, however slow the machine."""
    real = av.open

    def opened(*arguments, timeout=None, **options):
        return real(*arguments, timeout=timeout and (PATIENCE, float(np.max(timeout))), **options)

    monkeypatch.setattr(av, "open", opened)


@pytest.mark.filterwarnings("ignore:The demuxer")
def test_a_stalled_mjpeg_camera_is_reconnected(patient_at_first):
    with ExitStack() as stack:
        finished = threading.Event()
        url = stack.enter_context(http(lambda handler: (send_mjpeg(handler), finished.wait(PATIENCE))))
        stack.callback(finished.set)
        capture = stack.enter_context(closing(Capture(source=url, timeout=0.1, every=3)))
        capture.open()
        messages = capture.messages()
        assert next(messages).live
        assert_alike(until_cut(messages)[-1].image, scene())


def test_a_lost_camera_does_not_hold_up_a_stop():
    with closing(Capture(source="unset")) as capture, ThreadPoolExecutor() as pool:
        with http(send_mjpeg) as url:
            capture.source = url
            capture.open()
            messages = capture.messages()
            assert next(messages).live
        rest = pool.submit(list, messages)
        capture.stopping.set()
        assert rest.result(PATIENCE)[-1] == End()


def test_https_needs_a_trusted_certificate(tmp_path, monkeypatch, capfd):
    key, certificate = certificate_in(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with http(serve(make_video(tmp_path / "a.mkv")), tls) as url:
        assert_refused(url, "127.0.0.1", capfd)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))  # as in a Python from uv
        with monkeypatch.context() as bundled:
            bundled.setattr("certifi.where", lambda: str(certificate))
            assert len(captured(url)) == 14
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert len(captured(url)) == 14
