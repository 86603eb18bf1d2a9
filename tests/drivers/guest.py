"""What `run` does inside the virtual machine, as a user and a call program would."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
from call import Call, is_listed

SIZE, DEVICE = (320, 180), "/dev/video1"
CARD = np.repeat([54, 132, 126], np.array([4, 1, 1]) * SIZE[0] * SIZE[1] // 4)
ENHSTREAM = [sys.executable, "-m", "enhstream"]
CAMERA = "-o camera --set capture.width=320 --set capture.height=180 --set capture.fps=1"
PLAIN = Path("/tmp/plain.yaml")  # starts sooner than `webcam`


def passed(check):
    print(f"ok: {check}", flush=True)


def hear(process, words):
    for line in process.stderr:
        print(f"    {line}", end="", flush=True)
        if words in line:
            return
    raise AssertionError(f"never said: {words}")


def see(call, kind):
    """Wait for the card, or for vivid's colour bars."""

    def shown():
        if call.picture is None or np.abs(call.picture - CARD).max() < 3:
            return call.picture is not None and "card"
        return np.ptp(call.picture[: SIZE[0] * SIZE[1]]) > 100 and "bars"

    call.wait_for(lambda: shown() == kind, f"showed the {kind}")


def started(config, size=SIZE):
    sized = ["--set", f"camera.width={size[0]}", "--set", f"camera.height={size[1]}"]
    command = [*ENHSTREAM, "run", config, *CAMERA.split(), *sized]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    hear(process, f"Virtual camera: {DEVICE}")
    return process


def check_the_real_camera(process, call):
    listed = subprocess.check_output([*ENHSTREAM, "cameras"], text=True)
    assert "camera:1   enhstream\n" in listed and "camera:2   vivid  (the default)" in listed, listed
    passed("the real camera is the default")
    subprocess.run(["v4l2-ctl", "-d", "/dev/video2", "--set-ctrl", "disconnect=1"], check=False)
    hear(process, "gives no picture")
    see(call, "card")
    hear(process, "is back")
    see(call, "bars")
    passed("an unplugged camera gives the card, and is opened again")


def check_a_call(driver, is_first):
    devices = ["video_nr=0,1", "card_label=OBS,enhstream", "exclusive_caps=1,1"]
    subprocess.run(["insmod", driver, *devices], check=True)
    process = started("webcam" if is_first else PLAIN)
    call = Call(DEVICE, SIZE)
    see(call, "bars")
    passed(f"{driver.parent.name}: the picture reaches our own device")
    if is_first:
        check_the_real_camera(process, call)

    process.send_signal(signal.SIGINT)
    assert process.wait() == 0
    call.lasts(5)
    see(call, "card")
    call.restart()
    passed("Ctrl-C leaves the card, and the call may restart its stream")

    process = started(PLAIN, (640, 360))
    see(call, "bars")
    passed("a new run reaches the call, at the size that the call has")
    process.kill()
    see(call, "card")
    call.lasts(5)
    see(call, "card")
    passed("a killed run leaves the card")

    call.hang_up()
    process = started(PLAIN)
    # Ctrl-C before the first frame ends a run at once, as a kill does.
    see(call := Call(DEVICE, SIZE), "bars")
    call.hang_up()
    process.send_signal(signal.SIGINT)
    process.wait()
    controls = subprocess.check_output(["v4l2-ctl", "-d", DEVICE, "--list-ctrls"], text=True)
    values = dict(re.findall(r"(\w+) 0x.* value=(\d+)", controls))
    assert values["keep_format"] == values["timeout"] == "0" and not is_listed(DEVICE), controls
    passed("with no call, a run leaves the device unlisted")
    subprocess.run(["rmmod", "v4l2loopback"], check=True)


scratch = Path(sys.argv[1])
PLAIN.write_text("stages: [capture]")
vivid = ["vivid", "node_types=0x1", "num_inputs=1", "input_types=0", "vid_cap_nr=2"]
subprocess.run(["modprobe", "-d", scratch, *vivid], check=True)
for number, driver in enumerate(sorted(scratch.glob("usr/src/*/v4l2loopback.ko"), reverse=True)):
    check_a_call(driver, is_first=number == 0)
print("All checks passed")
