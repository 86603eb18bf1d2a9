import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enhstream.errors import UserError
from enhstream.offline.search.plan import read_plan
from enhstream.offline.search.space import Choice, Range
from enhstream.stream.listing import SHIPPED
from tests.offline.kit import write_search


def read(folder, text):
    search = write_search(folder)
    search.write_text(f"pipeline: {folder / 'pipeline.yaml'}\n{text}\n")
    return read_plan(search)


def test_ranges_come_from_the_fields(tmp_path):
    plan = read(tmp_path, "parameters: [threshold.level, threshold.margin, threshold.side, threshold.gain]")
    assert list(plan.space.values()) == [
        Range(0.001, 0.999),
        Range(0, 4, integer=True),
        Choice(("bright", "dark")),
        Range(0.01, 100, log=True),
    ]
    assert list(plan.start().values()) == [0.1, 0, "bright", 1]


@pytest.mark.parametrize(
    "text",
    [
        "parameters:\n  threshold.level: {low: 0.2, high: 8e-1}",
        "parameters:\r\n  threshold.level: [.2, '0.8']",
        "parameters:\n- threshold.level:\n    low: 0.2\n    high: 0.8\nobjective:\nset:",
    ],
)
def test_ways_to_write_a_range(tmp_path, text):
    assert read(tmp_path, text).space == {"threshold.level": Range(0.2, 0.8)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("paramters: [threshold.level]", "line 2: .*Did you mean 'parameters'"),
        ("parameters:\n  threshold.levl:", "line 3: .*Did you mean 'level'"),
        ("parameters:\n  - threshold.level\n  - treshold.gain", "line 4: .*Did you mean 'threshold'"),
        ("parameters:\n  threshold.level: {hihg: 1}", "line 3: .*Did you mean 'high'"),
        ("parameters:\n  threshold.level:\n  threshold.level:", "line 4: .*duplicate key"),
        ("parameters:\n  threshold.level: {low: 0.5, high: 0.2}", "line 3: .*must be below"),
        ("parameters:\n  threshold.level: {high: 7}", "line 3: level cannot be 7"),
        ("parameters:\n  threshold.level: [0.1, 0.2, 0.3]", "line 3: .*choices"),
        ("parameters:\n  threshold.margin: {log: true}", "line 3: .*above 0"),
        ("parameters:\n  threshold.side: [bright, grey]", "line 3: side cannot be 'grey'"),
        ("parameters: [threshold.fails_above]", "line 2: .*no range of its own"),
        ("parameters: [capture.every]", "line 2: .*not among the stages"),
        ("parameters:", "line 2: below 'parameters'"),
        ("parameters: [threshold.level]\nobjective:\n  flickr: 1", "line 4: .*Did you mean 'flicker'"),
        ("parameters: [threshold.level]\nset:\n  threshold.margin: 9", "line 4: .*margin cannot be 9"),
        ("parameters: [threshold.level]\nholdout: 0.2\nfolds: 3", "line 4: .*not both"),
    ],
)
def test_mistakes_are_placed(tmp_path, text, message):
    with pytest.raises(UserError, match=f"search.yaml, {message}"):
        read(tmp_path, text)


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("searches/*.yaml")), ids=lambda path: path.stem)
def test_shipped_searches_give_valid_configs(path):
    plan = read_plan(path)
    for share in (0.0, 1.0):
        values = {name: axis.value(axis.spread(np.array([share]))[0]) for name, axis in plan.space.items()}
        assert plan.with_values(values).build()


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.integers(1, 50), st.integers(1, 1000), st.booleans(), st.booleans(), st.floats(0, 1))
def test_a_value_is_in_range_and_maps_back(low, span, log, integer, coordinate):
    axis = Range(low, low + span, log, integer)
    value = axis.value(coordinate)
    assert low <= value <= low + span and isinstance(value, int) == integer
    assert axis.value(axis.coordinate(value)) == value
