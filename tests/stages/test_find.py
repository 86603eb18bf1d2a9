import threading

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import enhstream
from enhstream import Frame
from enhstream.stages.detect import Find
from examples.find_red import FindRed
from tests.scenes import BLUE, RED, disc, iou, painted, wall
from tests.stages.things import write_video

NAMES = "{0: 'person', 1: 'traffic light', 2: \"chef's hat\"}"
# Left, top, right, bottom, score and class, in a 64×64 input. The second is the first again.
FINDS = np.float32(
    [[8, 20, 24, 40, 0.9, 0], [9, 20, 24, 41, 0.8, 0], [40, 10, 70, 30, 0.7, 1], [0, 20, 5, 30, 0.1, 0]]
)


def yolo(path, layout, names=NAMES, classes=3):
    """It finds the same in any picture."""
    finds = FINDS[FINDS[:, 5] < classes]
    centred = np.c_[(finds[:, :2] + finds[:, 2:4]) / 2, finds[:, 2:4] - finds[:, :2]]
    chosen, score = np.eye(classes)[finds[:, 5].astype(int)], finds[:, 4:5]
    rows = {"v5": np.c_[centred, score, chosen], "ends": finds}.get(layout, np.c_[centred, chosen * score])
    rows = np.pad(rows, ((0, 50), (0, 32 * (layout == "segments"))))
    arrays = {"output0": rows[None] if layout in ("v5", "ends") else rows.T[None]}
    arrays |= {"output1": np.zeros((1, 32, 4, 4))} if layout == "segments" else {}
    graph = helper.make_graph(
        [
            helper.make_node("Constant", [], [n], value=numpy_helper.from_array(np.float32(a)))
            for n, a in arrays.items()
        ],
        "yolo",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, 64, 64])],
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, a.shape) for n, a in arrays.items()],
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 18)])
    helper.set_model_props(model, {"names": names} if names else {})
    onnx.save(model, path)
    return str(path)


def found(**values):
    stage = Find(**values)
    stage.open()
    return [(one.kind, one.box) for one in stage.find(Frame(wall((160, 320))))]


@pytest.mark.parametrize("layout", ["v8", "v5", "ends", "segments"])
@pytest.mark.parametrize("classes", [1, 2, 3])
def test_a_yolo_of_any_layout_gives_boxes_in_input_pixels(tmp_path, layout, classes):
    names = ["person", "traffic light", "hat"][:classes]
    model = yolo(tmp_path / "a.onnx", layout, NAMES if classes == 3 else str(names), classes)
    boxes = [("person", (40, 20, 80, 100)), ("traffic light", (200, 0, 120, 70))]
    assert found(model=model, classes=["Person", "traffic_light"][:classes]) == boxes[:classes]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (NAMES, "no class 'persn'. Did you mean 'person'"),
        ("", "find.names"),
        ("__import__('os').getcwd()", "find.names"),
        ("[persn, b, c, d, e, f, g]", "no YOLO's with 7 classes"),
    ],
)
def test_a_class_or_a_model_that_does_not_fit_is_refused_before_any_output(tmp_path, names, message):
    settings = {"find.model": yolo(tmp_path / "a.onnx", "v8", names)}
    with pytest.raises(enhstream.UserError, match=message):
        enhstream.Pipeline.from_config(
            "guided", outputs=tmp_path / "a.mp4", find=["persn"], settings=settings
        ).run()
    assert [path.name for path in tmp_path.iterdir()] == ["a.onnx"]


def test_a_method_that_follows_nothing_is_refused():
    with pytest.raises(enhstream.UserError, match="--find needs a method"):
        enhstream.Pipeline.from_config("ncut", find="person")


def masks_at(index):
    """The second comes in frame 4, between two key frames."""
    return disc(60 + 2 * index, 70, 30), disc(250 - 2 * index, 170, 28) & (index >= 4)


def picture_at(index):
    return painted(wall(), (disc(240, 50, 30), BLUE), *((mask, RED) for mask in masks_at(index)))


def test_in_a_file_each_find_is_an_object_from_when_it_appears(tmp_path):
    video = write_video(tmp_path / "in.mkv", [*map(picture_at, range(22))])
    frames = [*enhstream.Pipeline.from_config("guided", input=video, find=FindRed()).frames()]
    assert {(one.id, one.name, one.kind) for frame in frames for one in frame.objects} == {
        (1, "red-1", "red"),
        (2, "red-2", "red"),
    }
    for frame in frames:
        for id, mask in enumerate(masks_at(frame.index), 1):
            assert iou(frame["ids"] == id, mask) > 0.7, (frame.index, id)


def test_an_output_that_a_late_object_would_replace_is_refused_at_once(tmp_path):
    video = write_video(tmp_path / "in.mkv", [*map(picture_at, range(2))])
    (tmp_path / "red-9.mov").write_text("mine")
    outputs = tmp_path / "{object}.mov"
    with pytest.raises(enhstream.UserError, match=r"red-9\.mov exists"):
        enhstream.Pipeline.from_config("guided", input=video, outputs=outputs, find=FindRed()).run()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.mkv", "red-9.mov"]


def test_live_frames_do_not_wait_for_a_find_and_a_late_one_still_counts():
    may_answer, shown, over = threading.Event(), threading.Semaphore(1), threading.Event()

    class Slow(FindRed):
        def find(self, frame):
            may_answer.wait(60)
            return super().find(frame)

    def camera():
        for index in range(10_000):
            if shown.acquire(timeout=60) and not over.is_set():
                yield picture_at(min(4 + index, 12))
            else:
                return

    pipeline = enhstream.Pipeline.from_config("guided", input=camera(), live=True, find=Slow())
    with pipeline.frames() as frames:
        try:
            for frame in frames:
                assert may_answer.is_set() or not frame.objects
                if frame.index == 5:
                    may_answer.set()
                if frame.index > 12 and frame.objects:
                    break
                shown.release()
        finally:
            over.set(), may_answer.set(), shown.release()
    assert all(iou(one.mask, mask) > 0.7 for one, mask in zip(frame.objects, masks_at(12), strict=True))


def scripted(script, picture, count):
    """Each frame's objects, when a finder that sees every frame reports `script(index)`."""

    class Scripted(enhstream.Finder):
        def fingerprint(self):
            return [script.__code__.co_firstlineno]

        def find(self, frame):
            return [enhstream.Prompt(box=box, kind=kind) for kind, box in script(frame.index)]

    with enhstream.Pipeline.from_config("guided", find=Scripted(every=1)) as pipeline:
        return [pipeline.step(picture).objects for _ in range(count)]


BALL, ITS_BOX = disc(100, 120, 40), (58, 78, 84, 84)


def test_a_false_find_is_dropped_once_the_finder_has_missed_it_five_times():
    frames = scripted(lambda index: [("ball", ITS_BOX)] * (index == 0), painted(wall(), (BALL, RED)), 7)
    assert [len(objects) for objects in frames] == [1, 1, 1, 1, 1, 0, 0]


def test_a_find_of_another_class_does_not_confirm_an_object():
    frames = scripted(lambda index: [("sun" if index else "ball", ITS_BOX)], painted(wall(), (BALL, RED)), 8)
    assert [one.kind for one in frames[-1]] == ["sun"]


def test_a_later_find_mends_an_object_that_began_as_a_part():
    body = np.zeros_like(BALL)
    body[60:180, 120:220] = True
    head = np.zeros_like(BALL)
    head[60:180, 60:120] = True
    picture = painted(wall(), (body, BLUE), (head, RED))
    frames = scripted(lambda index: [("toy", (58, 58, 164 if index > 1 else 63, 124))], picture, 4)
    assert iou(frames[1][0].mask, head) > 0.8
    assert [one.id for one in frames[3]] == [1] and iou(frames[3][0].mask, head | body) > 0.8
