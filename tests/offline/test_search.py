import json
import os
import re
import shutil
import signal
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_limits

from enhstream.api.configs import load
from enhstream.cli.tune import tune as tune_command
from enhstream.errors import UserError
from enhstream.offline.datasets import Item, find_items
from enhstream.offline.evaluation import evaluate
from enhstream.offline.scoring import Score
from enhstream.offline.search.gaussian import opening
from enhstream.offline.search.journal import fingerprint
from enhstream.offline.search.objective import Objective
from enhstream.offline.search.plan import read_plan
from enhstream.offline.search.proposals import propose
from enhstream.offline.search.space import Choice, Range
from enhstream.offline.search.splits import split
from enhstream.offline.search.study import tune
from enhstream.stream.config import Config
from tests.offline.kit import (
    cli,
    lines,
    make_stills,
    make_video,
    plugin,
    save,
    scene,
    start,
    wait_until,
    write_search,
)

MIXED = ["threshold.level", "threshold.margin", "threshold.side", "threshold.gain"]


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def data(tmp_path):
    return make_stills(tmp_path / "data", 10)


def search(file, data, out, trials, jobs=1, cache_mb=16, **options):
    return tune(
        read_plan(file, trials=trials, **options), find_items(data), out, jobs=jobs, cache_mb=cache_mb
    )


def results(out):
    return [(t["values"], t["objective"]) for t in map(json.loads, lines(out / "trials.jsonl"))]


def test_finds_the_best_config_which_runs_as_it_is(tmp_path, data):
    outcome = search(write_search(tmp_path), data, tmp_path / "out", 14)
    assert outcome.trials[0].values == {"threshold.level": 0.1}
    best = evaluate(Config.read(tmp_path / "out/best.yaml"), find_items(data), jobs=1).summary()["iou"]
    assert best == pytest.approx(outcome.best.objective) and best > 0.95
    assert "larger than the noise" in outcome.account()[-1]


def test_a_parameter_without_effect_gains_nothing(tmp_path, data):
    outcome = search(write_search(tmp_path, parameters=["threshold.gain"]), data, tmp_path / "out", 9)
    assert outcome.best.trial == 0
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "No trial beat the start" in report and "Tuned" not in report and 'alt="after"' not in report
    assert "enhstream run" not in report


@pytest.mark.parametrize(("parameter", "is_better"), [("threshold.gain", False), ("threshold.level", True)])
def test_best_yaml_is_advised_only_if_it_is_better(tmp_path, data, parameter, is_better, capsys):
    file = write_search(tmp_path, parameters=[parameter], format="1")
    tune_command(data, tmp_path / "out", str(file), trials=9, jobs=1)
    assert ("and run" in capsys.readouterr().out.splitlines()[-1]) == is_better


def test_held_out_items_do_not_guide_the_search(tmp_path, data):
    file = write_search(tmp_path, holdout=0.3)
    first = search(file, data, tmp_path / "first", 9)
    for item in first.split.folds[0]:
        save(item.masks[0], ~scene(int(item.name))[1])
    second = search(file, data, tmp_path / "second", 9)
    assert results(tmp_path / "first") == results(tmp_path / "second")
    assert len(second.after) == 3 and "worse on held-out" in second.account()[-1]


@pytest.mark.parametrize(
    ("count", "searched", "folds"), [(3, 3, [1] * 3), (199, 199, [40] * 4 + [39]), (200, 160, [40])]
)
def test_few_items_are_cross_validated(count, searched, folds):
    parts = split([Item(str(number), Path(), ()) for number in range(count)], None, None)
    assert (len(parts.searched), [len(fold) for fold in parts.folds]) == (searched, folds)
    assert len({item for fold in parts.folds for item in fold}) == sum(folds)


def test_videos_are_held_out_whole(tmp_path):
    for name in "abc":
        make_video(tmp_path / "data", name, [scene(number) for number in range(4)])
    outcome = search(write_search(tmp_path, objective={"flicker": 2}), tmp_path / "data", tmp_path / "out", 2)
    assert [score.frames for score in outcome.after] == [4, 4, 4]
    first = outcome.trials[0]
    assert first.flicker > 0 and first.objective == pytest.approx(first.iou - 2 * first.flicker)


def test_time_is_penalised_only_past_the_limit():
    objective = Objective(max_ms=10, overtime=0.2)
    assert [objective([Score("", 1, 0.9, None, None, ms)]) for ms in (3, 10, 15)] == pytest.approx(
        [0.9, 0.9, 0.8]
    )


@pytest.mark.parametrize(("cache_mb", "passes"), [(16, 1), (0, 5)])
def test_stages_ahead_of_the_searched_ones_run_once_if_they_fit(tmp_path, data, cache_mb, passes):
    file = write_search(tmp_path, plugin("Tally", log=tmp_path / "log"), plugin("Threshold"))
    search(file, data, tmp_path / "out", 3, cache_mb=cache_mb)
    assert len(lines(tmp_path / "log")) == 10 * passes


@pytest.mark.parametrize("algorithm", ["gp", "tpe", "random"])
def test_resumed_equals_unbroken(tmp_path, data, algorithm):
    file = write_search(tmp_path, parameters=MIXED, algorithm=algorithm, seed=3)
    whole = search(file, data, tmp_path / "whole", 14)
    (tmp_path / "broken").mkdir()
    kept = lines(tmp_path / "whole/trials.jsonl")
    (tmp_path / "broken/trials.jsonl").write_text("\n".join([*kept[:11], kept[11][:40]]))
    assert search(file, data, tmp_path / "broken", 14).account() == whole.account()
    assert results(tmp_path / "broken") == results(tmp_path / "whole")
    assert len({str(values) for values, _ in results(tmp_path / "whole")}) == 14


def test_another_search_is_refused_and_nothing_is_lost(tmp_path, data):
    out = tmp_path / "out"
    search(write_search(tmp_path), data, out, 2)
    before = {path: path.read_bytes() for path in out.iterdir()}
    for change, part in [
        ({"parameters": MIXED}, "parameters"),
        ({"seed": 1}, "seed"),
        ({"objective": {"flicker": 1}}, "objective"),
        ({"set": {"threshold.margin": 1}}, "pipeline"),
    ]:
        with pytest.raises(UserError, match=f"differs in its {part}\\."):
            search(write_search(tmp_path, **change), data, out, 3)
    save(data / "masks/3.png", ~scene(3)[1])
    with pytest.raises(UserError, match="differs in its data set"):
        search(write_search(tmp_path), data, out, 3)
    assert before == {path: path.read_bytes() for path in out.iterdir()}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("best.yaml", "mine", "best.yaml exists"),
        ("trials.jsonl", "mine", "line 1"),
        ("trials.jsonl", '{"format": 2}\n', "format 2 needs a newer"),
    ],
)
def test_files_of_others_are_left_alone(tmp_path, data, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(UserError, match=message):
        search(write_search(tmp_path), data, tmp_path, 2)
    assert (tmp_path / name).read_text() == text


def stored_study(folder):
    """Data in formats without compression, so that its fingerprint owes nothing to a library's version."""
    for number in range(4):
        for part, pixels in zip(("images/{}.ppm", "masks/{}.pgm"), scene(number), strict=True):
            save(folder / "data" / part.format(number), pixels)
    return write_search(folder), folder / "data"


def test_a_stored_format_1_journal_resumes(tmp_path):
    stored = Path(__file__).with_name("format-1.jsonl")
    shutil.copy(stored, tmp_path / "trials.jsonl")
    assert len(search(*stored_study(tmp_path), tmp_path, 4).trials) == 4
    assert lines(tmp_path / "trials.jsonl")[:3] == lines(stored)


def test_the_fingerprints_of_unchanged_methods_are_those_of_format_1():
    stages = load("ncut").build()
    whole = [stages[entry.name].fingerprint() for entry in load("ncut").trunk("mask")]
    assert fingerprint(whole) == "1a7338c7906b"


def test_failed_trials_are_recorded_and_text_stays_text(tmp_path, data):
    for folder in ("images", "masks"):
        for path in list((data / folder).iterdir()):
            path.rename(path.with_stem(f"<script>{path.stem}"))
    parameters = {"threshold.level": None, "threshold.label": ["", "<i>$x^$"]}
    file = write_search(tmp_path, plugin("Threshold", fails_above=0.7), parameters=parameters)
    outcome = search(file, data, tmp_path / "out", 10)
    failed = [trial for trial in outcome.trials if trial.error]
    assert failed == [trial for trial in outcome.trials if trial.values["threshold.level"] > 0.7] != []
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;too high" in page and not re.search("<(script|b|i)>", page)
    assert set(re.findall(r'src="(.*?);', page)) == {"data:image/svg+xml", "data:image/jpeg"}


def test_a_trial_that_kills_its_worker_only_fails(tmp_path):
    file = write_search(
        tmp_path,
        plugin("Threshold", dies_above=0.5),
        parameters={"threshold.level": {"choices": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]}},
    )
    outcome = search(file, make_stills(tmp_path / "data", 2), tmp_path / "out", 7, jobs=2)
    assert [trial.values["threshold.level"] for trial in outcome.trials if "died" in (trial.error or "")] == [
        0.6
    ]
    assert outcome.best.values == {"threshold.level": 0.5}


def test_ctrl_c_and_a_kill_leave_no_process_and_the_search_resumes(tmp_path, data):
    log, out = tmp_path / "log", tmp_path / "out"
    file = write_search(
        tmp_path, plugin("Threshold"), plugin("Tally", log=log, hold_after=75), plugin("Threshold", level=0.5)
    )
    command = ("tune", file, "--data", data, "--out", out, "--trials", 9, "--jobs", 2)
    log.with_suffix(".hold").touch()
    for stop, status in (
        (lambda pid: os.killpg(pid, signal.SIGINT), 130),
        (lambda pid: os.kill(pid, signal.SIGKILL), -9),
    ):
        least = max(76, len(lines(log)) + 2)
        process = start(*command)
        wait_until(lambda least=least: len(lines(log)) >= least)
        family = psutil.Process(process.pid).children(recursive=True)
        stop(process.pid)
        _, err = process.communicate()  # returns only once the children, which share its pipes, have gone too
        assert (process.returncode, "Traceback" in err, len(family) >= 2) == (status, False, True)
        assert 0 < len(results(out)) < 9 and Config.read(out / "best.yaml").build()
    log.with_suffix(".hold").unlink()
    status, said, _ = cli(*command)
    assert (status, "Held-out mean IoU" in said) == (0, True)
    search(file, data, tmp_path / "whole", 9)
    assert results(out) == results(tmp_path / "whole")


def run_algorithm(space, algorithm, seed, function, count):
    tried = [{name: axis.value(0) for name, axis in space.items()}]
    while len(tried) < count:
        tried.append(propose(space, algorithm, seed, tried, [function(**values) for values in tried[:-1]]))
    return tried


def test_the_opening_is_a_latin_hypercube():
    space = {"x": Range(0, 8), "y": Range(1, 256, log=True), "z": Choice(("a", "b"))}
    tried = run_algorithm(space, "gp", 0, lambda **values: 0, 1 + opening(space))[1:]
    assert sorted(int(values["x"]) for values in tried) == list(range(8))
    assert sorted(int(np.log2(values["y"])) for values in tried) == list(range(8))
    assert Counter(values["z"] for values in tried) == {"a": 4, "b": 4}


def test_the_gaussian_process_beats_random_search_over_five_seeds():
    space = {"x": Range(0, 1), "y": Range(0.001, 10, log=True)}

    def hill(x, y):
        return -((x - 0.7) ** 2) - (np.log10(y) + 1) ** 2 / 16

    def shortfall(algorithm):
        return np.mean(
            [-max(hill(**v) for v in run_algorithm(space, algorithm, seed, hill, 16)) for seed in range(5)]
        )

    assert shortfall("gp") < shortfall("random") / 5
