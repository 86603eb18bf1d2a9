"""What `run` does inside the virtual machine, as a user and a call program would."""

import signal
import subprocess
import sys

import cv2
import numpy as np

CARD = (52, 44, 40)
ENHSTREAM = [sys.executable, "-m", "enhstream"]
CALL = (
    "run webcam --render blur -o camera --set capture.width=320 --set capture.height=180 --set capture.fps=1"
)
SMALL = ["--set", "camera.width=320", "--set", "camera.height=180"]


def load(*module):
    subprocess.run(["modprobe", "-d", sys.argv[1], *module], check=True)


def passed(check):
    print(f"ok: {check}", flush=True)


def hear(process, words):
    for line in process.stderr:
        print(f"    {line}", end="", flush=True)
        if words in line:
            return
    raise AssertionError(f"never said: {words}")


def see(call, kind):
    """Read the virtual camera until it shows the card, some other flat picture, or vivid's colour bars."""
    for _ in range(300):
        read, picture = call.read()
        assert read and picture.shape == (180, 320, 3)
        is_flat = np.ptp(picture, axis=(0, 1)).max() < 4
        if kind == (
            "bars" if not is_flat else "card" if np.abs(picture[0, 0] - np.array(CARD)).max() < 4 else "flat"
        ):
            return
    raise AssertionError(f"never showed: {kind}")


def started():
    process = subprocess.Popen([*ENHSTREAM, *CALL.split(), *SMALL], stderr=subprocess.PIPE, text=True)
    hear(process, "Virtual camera: /dev/video0")
    return process


load("vivid", "node_types=0x1", "num_inputs=1", "input_types=0", "vid_cap_nr=2")
refused = subprocess.run(
    [*ENHSTREAM, "run", "camera-host", "-i", "/dev/video2", "-o", "camera"], capture_output=True, text=True
)
assert refused.returncode == 2 and "modprobe v4l2loopback" in refused.stderr, refused.stderr
passed("/dev/video2 opens, and the missing driver's set-up command is given")

load("v4l2loopback", "video_nr=0", "card_label=enhstream", "exclusive_caps=1")
process = started()
call = cv2.VideoCapture(0, cv2.CAP_V4L2)
see(call, "bars")
listed = subprocess.check_output([*ENHSTREAM, "cameras"], text=True)
assert "camera:0   enhstream\n" in listed and "camera:2   vivid  (the default)" in listed, listed
passed("the real camera is the default, and its picture reaches the virtual one")

subprocess.run(["v4l2-ctl", "-d", "/dev/video2", "--set-ctrl", "disconnect=1"], check=False)
hear(process, "gives no picture")
see(call, "card")
hear(process, "is back")
see(call, "bars")
passed("an unplugged camera gives the card, and is opened again")

process.send_signal(signal.SIGINT)
assert process.wait() == 0
see(call, "card")
passed("Ctrl-C leaves the card")

process = started()
see(call, "bars")
process.kill()
see(call, "flat")
passed("a restart reaches a call that is going on, and a killed run leaves no frozen picture")
print("All checks passed")
