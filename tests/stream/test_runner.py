import gc
import os
import queue
import threading
import tracemalloc

import numpy as np
import pytest

from enhstream import End, Frame, Sink, Source, Stage, StageError, Stream, UserError
from enhstream.stream.commands import Reset, Set
from enhstream.stream.config import Config
from enhstream.stream.feeder import FILE_WINDOW
from enhstream.stream.runner import Runner
from enhstream.stream.watchdog import busy_stages
from tests.plugins import Count, Keep, stage

PIXELS = np.zeros((2, 2, 3), np.uint8)


def runner_of(*stages, own=None, **options):
    """A runner that ends in a Keep, and that Keep."""
    keep = Keep()
    config = Config.parse({"stages": [*stages, stage("Keep")]})
    return Runner(config, own={"keep": keep, **(own or {})}, **options), keep


def totals(keep):
    return [int(frame["total"][0]) for frame in keep.frames]


def test_streams_arrive_whole_and_in_order_and_each_resets_the_stages():
    runner, keep = runner_of(stage("Count", frames=3, copies=2), stage("Add"))
    stats = runner.run()
    assert [type(message) for message in keep._seen] == [Stream, Frame, Frame, Frame, End] * 2
    assert totals(keep) == [1, 2, 3, 1, 2, 3]
    assert (stats.frames, stats.dropped, stats.streams, stats.interrupted) == (6, 0, 2, False)
    assert set(stats.summary()["stages_ms"]) == {"count", "add", "keep"}


def test_a_cut_resets_only_the_stages_below():
    runner, keep = runner_of(stage("Count", frames=4), stage("Add", cut_at=2), stage("Add", step=10))
    runner.run()
    assert totals(keep) == [10, 20, 10, 20]


def test_every_branch_gets_every_frame_without_copies():
    other = Keep()
    runner, keep = runner_of(
        stage("Count", frames=20),
        stage("Keep", name="other"),
        stage("Add", after="count"),
        own={"other": other},
    )
    assert runner.run().frames == 20
    assert totals(keep) == list(range(1, 21))
    assert not any("total" in frame for frame in other.frames)
    assert all(np.shares_memory(a.image, b.image) for a, b in zip(keep.frames, other.frames, strict=True))


def test_a_file_waits_for_credit_and_memory_stays_flat():
    source, leads, used = Count(frames=10_000), [], {}

    class Watch(Sink):
        def process(self, frame):
            leads.append(source._made - frame.index > FILE_WINDOW)
            if frame.index in (5000, 9999):
                assert not any(leads)
                leads.clear()
                gc.collect()
                used[frame.index] = tracemalloc.get_traced_memory()[0]

    runner, _ = runner_of(stage("Count"), own={"count": source, "keep": Watch()})
    tracemalloc.start()
    try:
        assert runner.run().frames == 10_000
    finally:
        tracemalloc.stop()
    assert used[9999] - used[5000] < 100_000


def test_a_live_source_spends_each_credit_on_its_newest_frame():
    busy, done = queue.SimpleQueue(), queue.SimpleQueue()

    class Camera(Source):
        def messages(self):
            yield Stream(live=True)
            yield Frame(PIXELS, 0)
            for first in (1, 11):  # ten frames are captured while the slow stage works on one
                busy.get()
                for index in range(first, first + 10):
                    yield Frame(PIXELS, index, info={"cut": index == 14})
                done.put(None)
            done.put(None)
            yield End()

    class Slow(Stage):
        def process(self, frame):
            busy.put(None)
            done.get()
            return frame

    runner, keep = runner_of(stage("Count"), stage("Add"), own={"count": Camera(), "add": Slow()})
    assert runner.run().dropped == 18
    assert [(frame.index, bool(frame.info.get("cut"))) for frame in keep.frames] == [
        (0, False),
        (10, False),
        (20, True),  # the cut of a dropped frame is not lost
    ]


def test_a_limit_completes_the_stream():
    runner, keep = runner_of(stage("Count", frames=100), limit=4)
    runner.run()
    assert (len(keep.frames), keep._seen[0].frames, keep._seen[-1]) == (4, 4, End(complete=True))


@pytest.mark.parametrize("live", [False, True])
def test_stopping_completes_only_a_live_stream(live):
    runner, keep = runner_of(stage("Count", frames=10**9, live=live))
    stats = runner.run(lambda: runner.totals.frames > 3 and runner.stop())
    assert (keep._seen[-1].complete, stats.interrupted) == (live, not live)


def test_stopping_does_not_wait_for_a_stuck_source():
    release = threading.Event()

    class Stuck(Source):
        def messages(self):
            yield Stream(live=True)
            yield Frame(PIXELS)
            release.wait()

    runner, keep = runner_of(stage("Count"), own={"count": Stuck()})
    runner.run(lambda: runner.totals.frames and runner.stop())
    release.set()
    assert keep._seen[-1] == End(complete=True)


@pytest.mark.parametrize("worker", [None, "w"])
@pytest.mark.parametrize("hook", ["open", "begin", "process", "end", "close"])
def test_an_exception_ends_the_run_with_the_stages_name(hook, worker):
    runner, keep = runner_of(
        stage("Count", frames=50), stage("Fail", name="culprit", hook=hook, worker=worker)
    )
    with pytest.raises(StageError, match="stage 'culprit' failed: ZeroDivisionError: oops"):
        runner.run()
    if hook == "process":
        assert (len(keep.frames), keep._seen[-1].complete) == (3, False)


def test_a_failing_source_is_named():
    runner, keep = runner_of(stage("Count", fail_at=5))
    with pytest.raises(StageError, match="stage 'count' failed: OSError: unplugged"):
        runner.run()
    assert (len(keep.frames), keep._seen[-1].complete) == (5, False)


def test_commands_reach_workers_in_order():
    runner, keep = runner_of(
        stage("Count", frames=3),
        stage("Add", worker="one"),
        stage("Add", worker="two"),
        commands=[Set("add2", "step", 7), Set("add2", "step", 5)],
    )
    runner.run()
    assert totals(keep) == [5, 10, 15]
    assert keep.frames[0].info["pid"] != os.getpid()
    assert "step: 5" in runner.config.to_yaml()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (Set("add", "step", 1000), "less than or equal to 100"),
        (Set("add", "stap", 1), "Did you mean 'step'"),
        (Set("ad", "step", 1), "Did you mean 'add'"),
        (Set("count", "frames", 1), "cannot change while"),
    ],
)
def test_a_bad_command_is_refused_and_changes_nothing(command, message):
    runner, keep = runner_of(stage("Count", frames=2), stage("Add"))
    with pytest.raises(UserError, match=message):
        runner.command(command)
    runner.run()
    assert totals(keep) == [1, 2]


def test_after_a_file_a_command_recomputes_the_last_frame_for_steering_sinks_only():
    class Console(Keep):
        steers = True

    console = Console()
    runner, keep = runner_of(
        stage("Count", frames=2), stage("Add"), stage("Keep", name="console"), own={"console": console}
    )
    commands = [Reset()]

    def watch():
        if runner.feeder.holding and commands:
            runner.command(commands.pop())
        if len(console.frames) == 3:
            runner.stop()

    stats = runner.run(watch)
    assert (totals(console), console.frames[-1].index, totals(keep)) == ([1, 2, 1], 1, [1, 2])
    assert (stats.frames, stats.interrupted) == (2, False)


def test_a_stage_that_hangs_is_named():
    entered, release = threading.Event(), threading.Event()

    class Hang(Stage):
        def process(self, frame):
            entered.set()
            release.wait()
            return frame

    runner, _ = runner_of(stage("Count", frames=1), stage("Add", name="slow"), own={"slow": Hang()})
    thread = threading.Thread(target=runner.run)
    thread.start()
    entered.wait()
    named = busy_stages(), busy_stages(seconds=1000)
    release.set()
    thread.join()
    assert "stage 'slow'" in named[0] and not named[1] and "slow" not in busy_stages()
