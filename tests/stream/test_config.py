import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enhstream import UserError
from enhstream.errors import redact
from enhstream.stream.config import Config
from enhstream.stream.document import parse_yaml

CLEAN = "stages:\n  - capture: {source: demo}\n  - resize: {size: 50}\n  - segment: {method: ncut}\n"


def load(tmp_path, text):
    path = tmp_path / "my.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    config = Config.read(path)
    config.build()
    return config


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("resize", "resise", r"my.yaml, line 3: .*unknown stage 'resise'. Did you mean 'resize'\?"),
        ("{size: 50}", "\n      sise: 50", r"line 4: .*unknown parameter 'sise'. Did you mean 'size'\?"),
        ("ncut", "nkut", r"line 4: .*Did you mean 'ncut'\?"),
        ("50", "-1", "line 3: stage 'resize': size cannot be -1: it should be greater than or equal to 4"),
        ("50", ".nan", "size cannot be nan"),
        ("50", "yes", "size cannot be 'yes'"),
        ("50", "50, size: 60", 'line 3: found duplicate key "size"'),
        ("  - resize: {size: 50}\n", "", "line 3: .*needs the layer 'small'. Put 'resize' above it"),
        ("  - capture: {source: demo}\n", "", "starts with a source"),
        ("resize: {size: 50}", "capture", "one source"),
        ("size: 50", "after: segment", "no stage 'segment' comes before it"),
        ("size: 50", "name: capture", "two stages have this name"),
        ("demo", "demo, worker: w", "runs in the main process"),
        ("{size: 50}", "\n    size: 50", "line 3: .*indent its parameters more"),
        ("{size: 50}", "50", "write the parameters of 'resize' as"),
        ("  - resize", "\t- resize", "line 3: .*tabs"),
        ("stages", "Stages", r"Did you mean 'stages'\?"),
        ("stages:", "format: 2\nstages:", "needs a newer enhstream"),
        ("stages:", "format: '2'\nlater: key\nstages:", "line 1: format 2 needs a newer"),
        ("stages:", "format: one\nstages:", "format cannot be 'one'.*Write format: 1"),
        ("stages:", "format: 0\nstages:", "format cannot be 0"),
        ("segment: {method: ncut}", "folder: {path: 's3://bucket/a'}", "line 4: .*it is a URL, not a path"),
        ("resize: {size: 50}", "'os:getcwd'", "not a subclass"),
        ("resize: {size: 50}", "'nowhere:Thing'", "No module named 'nowhere'"),
        ("50", "!!python/object/apply:os.getcwd []", "size cannot be"),
        (CLEAN, "", "starts with 'stages:'"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, old, new, message):
    with pytest.raises(UserError, match=message):
        load(tmp_path, CLEAN.replace(old, new))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "---\n# é\n" + CLEAN.rstrip(),
        CLEAN.replace("50", "'50'"),
        CLEAN.replace("50", "5e1"),
        'format: "1"\n' + CLEAN,
        "format: 1.0\n" + CLEAN,
        CLEAN.replace("  - ", "- "),
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert load(tmp_path, text).build()["resize"].size == 50


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * 100_000, "64 KiB"),
        ("[" * 5000, "nested deeper"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "aliases"),
        ("stages: &loop [*loop]", "aliases"),
        ("stages: [caf\xe9]".encode("latin-1"), "not UTF-8"),
    ],
)
def test_limits(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        load(tmp_path, text)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.integers(0, len(CLEAN)), st.integers(0, 6), st.text(" \n\t-:{}[],&*!?'\"#a1<=", max_size=5))
def test_any_typo_gives_a_config_or_a_user_error(at, removed, typed):
    try:
        config = Config.parse(parse_yaml(CLEAN[:at] + typed + CLEAN[at + removed :], "typo"), "typo")
        config.build()
    except UserError as error:
        assert str(error).startswith("typo")
    else:
        assert Config.parse(parse_yaml(config.to_yaml(), "saved")) == config


def test_branches_names_and_workers_survive_saving(tmp_path):
    config = load(tmp_path, CLEAN + "  - resize: {after: capture, worker: w}\n  - resize: {name: third}\n")
    assert [(entry.name, entry.after) for entry in config][3:] == [
        ("resize2", "capture"),
        ("third", "resize2"),
    ]
    assert load(tmp_path, config.to_yaml()) == config


@pytest.mark.parametrize("url", ["rtsp://me:se@cr/et@cam/1", "http://cam/v?user=me&password=secret&n=1"])
def test_passwords_are_hidden(tmp_path, url):
    saved = load(tmp_path, CLEAN.replace("demo", f"'{url}'")).to_yaml()
    for text in (saved, redact(url), str(UserError(url))):
        assert "cam" in text and "***" in text and "cr" not in text


def test_use_splices_a_method_in_and_saves_it_whole(tmp_path):
    text = "stages:\n  - capture\n  - use: ncut\n    set: {resize.size: 30, align.worker: w}\n"
    config = load(tmp_path, text + "  - use: kmeans\n    after: capture\n    worker: x\n")
    assert [
        (entry.name, entry.after, entry.worker) for entry in config if entry.kind in ("resize", "align")
    ] == [
        ("resize", "capture", None),
        ("align", "segment", "w"),
        ("resize2", "capture", "x"),
        ("align2", "segment2", "x"),
    ]
    assert config["resize"].values == {"size": 30} and "use" not in config.to_yaml()
    assert load(tmp_path, config.to_yaml()) == config


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("use: nkut", "line 3: .*Did you mean 'ncut'"),
        ("use: my.yaml", "'my.yaml' uses itself"),
        ("use: [ncut]", "write 'use: NAME'"),
        ("{use: ncut, set: {resise.size: 9}}", "'ncut' has no stage 'resise'. Did you mean 'resize'"),
        ("{use: ncut, set: {resize.size: 1}}", "my.yaml, line 3: stage 'resize': size cannot be 1"),
        ("{use: ncut, sets: 1}", "Did you mean 'set'"),
        ("use: 30.yaml", "more than the limit of 256 stages"),
    ],
)
def test_mistakes_in_use(tmp_path, monkeypatch, item, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "0.yaml").write_text("stages: [resize]")
    for number in range(30):  # each is twice as long as the last
        (tmp_path / f"{number + 1}.yaml").write_text(f"stages: [use: {number}.yaml, use: {number}.yaml]")
    with pytest.raises(UserError, match=message):
        load(tmp_path, f"stages:\n  - capture\n  - {item}\n")
