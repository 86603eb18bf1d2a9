import importlib
import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import enhstream
from enhstream.errors import PoolError, UserError
from enhstream.offline.batch import run_folder
from enhstream.offline.datasets import find_items
from enhstream.offline.evaluation import evaluate
from enhstream.offline.pool import open_pool
from enhstream.offline.search.plan import read_plan
from enhstream.offline.search.study import tune
from tests.offline.kit import (
    lines,
    make_stills,
    make_video,
    pipeline,
    plugin,
    scene,
    start,
    wait_until,
    write_search,
)

distributed = pytest.importorskip("distributed")
LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and its two workers' processes, which have another working directory."""
    (home := tmp_path / "elsewhere").mkdir()
    file = home / "scheduler.json"

    def dask(*arguments):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return start(*arguments, *LOCAL, "--scheduler-file", file, module="dask", cwd=home, **quiet)

    scheduler = dask("scheduler", "--port", 0)
    workers = [dask("worker", "--nthreads", 1, "--no-nanny", "--local-directory", home) for _ in range(2)]
    try:
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(2)
        yield address, workers
    finally:
        for process in (*workers, scheduler):
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_results_and_outlives_a_worker(tmp_path, cluster, monkeypatch):
    address, workers = cluster
    monkeypatch.chdir(tmp_path)
    items, log = find_items(make_stills(Path("data"), 16)), tmp_path / "log"

    config = pipeline(plugin("Threshold", level=0.4))
    here, there = (
        evaluate(config, items, jobs=1, scheduler=where).summary()["iou"] for where in (None, address)
    )
    assert here == there

    job = config.with_setting("capture.source", "data/images").with_stage(
        "folder", {"path": "out"}, "threshold"
    )
    assert run_folder(job, scheduler=address).frames == len(os.listdir("out")) == 16

    stages = plugin("Tally", log=log, hold_after=60), plugin("Threshold")
    plan = read_plan(
        write_search(tmp_path, *stages, parameters=["tally.unused", "threshold.level"]), trials=10
    )
    log.with_suffix(".hold").touch()
    with ThreadPoolExecutor(1) as background:
        running = background.submit(tune, plan, items, tmp_path / "there", scheduler=address, cache_mb=16)
        wait_until(lambda: running.done() or len(lines(log)) > 60)
        busy = int(lines(log)[-1])
        next(worker for worker in workers if worker.pid == busy).kill()
        log.with_suffix(".hold").unlink()
    assert set(map(int, lines(log))) == {worker.pid for worker in workers}
    local = tune(plan, items, tmp_path / "here", jobs=1, cache_mb=16)
    assert [(t.values, t.objective) for t in running.result().trials] == [
        (t.values, t.objective) for t in local.trials
    ]


def test_videos_on_a_cluster_outlive_a_worker(tmp_path, cluster):
    address, workers = cluster
    for name in "abcd":
        make_video(tmp_path, name, [scene(0, shift) for shift in range(6)])
    (log := tmp_path / "log").with_suffix(".hold").touch()
    stages = plugin("Tally", log=log, hold_after=15), plugin("Threshold", level=0.6)
    job = pipeline(*stages, {"folder": {"path": tmp_path / "out"}})
    with ThreadPoolExecutor(1) as background:
        running = background.submit(
            run_folder, job.with_setting("capture.source", tmp_path / "videos"), None, address
        )
        wait_until(lambda: running.done() or len(lines(log)) > 15)
        next(worker for worker in workers if worker.pid == int(lines(log)[15])).kill()
        log.with_suffix(".hold").unlink()
    assert not running.result().failures and sorted(os.listdir(tmp_path / "out")) == [
        f"{n}.mkv" for n in "abcd"
    ]
    for result in (tmp_path / "out").iterdir():
        masks = [frame.image[..., 0] > 0 for frame in enhstream.read(result)]
        assert np.array_equal(masks, [scene(0, shift)[1] for shift in range(6)])


def test_a_scheduler_that_does_not_answer(monkeypatch):
    monkeypatch.setattr("enhstream.offline.cluster.ANSWER_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(UserError, match="no Dask scheduler answers"), open_pool(scheduler=address):
            pass


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "enhstream.offline.cluster", raising=False)
    with pytest.raises(UserError, match=r"pip install '\.\[cluster\]'"):
        importlib.import_module("enhstream.offline.cluster")


def test_a_job_fails_once_every_worker_has_died(cluster, monkeypatch):
    address, workers = cluster
    monkeypatch.setattr("enhstream.offline.cluster.RETURN_SECONDS", 0)
    with open_pool(scheduler=address) as pool:
        for worker in workers:
            worker.kill()
        with pytest.raises(PoolError, match="workers have all gone"):
            pool.submit(os.getpid, 0).result()
