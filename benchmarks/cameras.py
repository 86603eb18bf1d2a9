"""Many cameras in one process: python -m benchmarks.cameras

Each is an H.264 file of someone who waves, at 360p and 15 fps, played at its pace. It is decoded, blurred by
`people`, and watched by a WebSocket client, whose own work is not counted.
"""

import asyncio
import re
import subprocess
import sys
import tempfile
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import aiohttp
import numpy as np
import psutil

import enhstream
from benchmarks.calls import WAVING
from benchmarks.pages import publish
from benchmarks.table import DATA
from enhstream.media.writer import VideoWriter
from enhstream.vision.composite import covering

RATE, MANY = 15, 12
WARM_UP_FRAMES, FRAMES = 10, 30


def make_camera(path: Path) -> Path:
    pictures = [covering(frame.image, (360, 640)) for frame in enhstream.read(DATA / WAVING[0], every=2)]
    writer = VideoWriter(path, pictures[0], Fraction(RATE))
    for index, picture in enumerate(islice(cycle(pictures + pictures[-2:0:-1]), 30 * RATE)):
        writer.write(picture, Fraction(index, RATE))
    return writer.finish()


def measure(camera: Path, count: int, is_live: bool) -> tuple[float, float, list[int]]:
    """Seconds of CPU for a frame, mebibytes, and the frames that each camera showed in the same time."""
    options = "--live " if is_live else "--set capture.window=1 "
    options += "--render blur --set capture.loop=true --set web.port=0 --set web.browser=false"
    arguments = ["run", *["people"] * count, *["-i", str(camera)] * count, *options.split()]
    with psutil.Popen(
        [sys.executable, "-m", "enhstream", *arguments], stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            address = next(found[0] for line in run.stderr if (found := re.search(r"http://\S+", line)))
            return asyncio.run(_watch(address, run))
        finally:
            run.kill()


async def _watch(address: str, run: psutil.Process) -> tuple[float, float, list[int]]:
    async def watch(number: int, console: str) -> None:
        async with session.ws_connect(f"{address.rsplit('/', 2)[0]}{console}frames") as frames:
            await frames.send_str("next")
            async for message in frames:
                shown[number] += 1
                newest[number] = int(re.search(rb'"index":([0-9]+)', message.data)[1])
                await frames.send_str("next")

    async def after(frames: int) -> tuple[float, int]:
        shown[:] = [0] * len(shown)
        while min(shown) < frames:
            await asyncio.sleep(0.05)
        return sum(run.cpu_times()[:2]), sum(newest)

    async with aiohttp.ClientSession() as session:
        tiles = await (await session.get(f"{address}state")).json()
        shown, newest = [0] * len(tiles), [0] * len(tiles)
        watchers = [asyncio.create_task(watch(number, tile["console"])) for number, tile in enumerate(tiles)]
        seconds, frames = np.diff([await after(WARM_UP_FRAMES), await after(FRAMES)], axis=0)[0]
        for watcher in watchers:
            watcher.cancel()
        return seconds / frames, run.memory_info().rss / 2**20, shown


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        camera = make_camera(Path(folder, "camera.mp4"))
        # On a busy machine, live frames would be dropped, and their decoding charged to the others.
        seconds, _, _ = measure(camera, 2, is_live=False)
        (_, few, _), (_, many, shown) = (measure(camera, count, is_live=True) for count in (2, MANY))
    rows = {
        "CPU time for a frame, with two cameras": f"{1000 * seconds:.1f} ms",
        "Cameras whose CPU time fits in two cores": int(2 / (RATE * seconds)),
        "Memory with two cameras": f"{few:.0f} MiB",
        f"Each further one, up to {MANY}": f"{(many - few) / (MANY - 2):.0f} MiB",
        f"The rate of the slowest of {MANY}, over that of the fastest": f"{min(shown) / max(shown):.2f}",
    }
    publish("cameras", ("", "Measured"), rows.items())
