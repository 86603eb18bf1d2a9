"""`enhstream run webcam` on real 720p footage at 30 fps, with a browser and without.

The camera replays frames from memory, so its decoding is not counted. The browser is a WebSocket client.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import cycle

import enhstream
from benchmarks.calls import TALKERS, WAVING
from benchmarks.table import DATA, Row
from enhstream import Frame, Source, Stream
from enhstream.api.configs import configure
from enhstream.stream.config import Config
from enhstream.stream.runner import Runner
from enhstream.vision.composite import covering

RATE = 30
WARM_UP_SECONDS, SECONDS = 4, 8
BROWSER = """
import aiohttp, asyncio, sys
async def watch():
    async with aiohttp.ClientSession() as session, session.ws_connect(sys.argv[1] + "frames") as frames:
        await frames.send_str("next")
        async for _ in frames:
            await frames.send_str("next")
asyncio.run(watch())
"""


class Camera(Source):
    clip: str

    def messages(self) -> Iterator[Stream | Frame]:
        pictures = [covering(frame.image, (720, 1280)) for frame in enhstream.read(DATA / self.clip)]
        yield Stream(rate=Fraction(RATE), live=True)
        began = time.monotonic()
        for index, picture in enumerate(cycle(pictures + pictures[-2:0:-1])):
            if self.stopping.wait(began + index / RATE - time.monotonic()):
                return
            yield Frame(picture, index, Fraction(index, RATE))


def rows() -> Iterator[Row]:
    for title, clip in (("A talker", TALKERS[0]), ("Someone who waves", WAVING[0])):
        cpu, stats = _run(clip, is_watched=True)
        yield Row(f"{title}, one browser: CPU time in a second", cpu)
    yield Row(
        f"… and the 95th percentile of latency, with {stats['dropped']} dropped",
        stats["latency_ms"]["p95"] / 1000,
    )
    yield Row("Nobody watching: CPU time in a second", _run(WAVING[0], is_watched=False)[0])


def _run(clip: str, is_watched: bool) -> tuple[float, dict]:
    stages = configure("webcam", settings={"web.port": 0, "web.browser": False}).to_document()["stages"]
    config = Config.parse({"stages": [{f"{__name__}:Camera": {"clip": clip}}, *stages[1:]]})
    runner = Runner(config, own=(built := config.build()))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(runner.run)
        runner.started.wait()
        if is_watched:
            subprocess.Popen([sys.executable, "-c", BROWSER, built["web"].address], stderr=subprocess.DEVNULL)
        time.sleep(WARM_UP_SECONDS)
        started = time.process_time()
        time.sleep(SECONDS)
        result = (time.process_time() - started) / SECONDS, runner.stats()
        runner.stop()
    return result
