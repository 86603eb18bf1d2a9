"""The sinks that write objects as labels: COCO, MOT and YOLO."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from enhstream.errors import UserError
from enhstream.media import rle
from enhstream.media.files import LONGEST_NAME, check_folder, check_target, shortened, write_whole
from enhstream.media.writer import write_picture
from enhstream.objects import Object
from enhstream.stages.records import Records
from enhstream.stream.document import as_json, read_yaml, to_yaml
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.stage import Sink
from enhstream.vision.outline import outline

_CLASSES = Field((), description="The first classes, in order. Others are numbered as they appear.")


class Classes:
    """Numbers from 0. An object's class is its kind; or else its name, unless that is a number."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names = [*dict.fromkeys(names)]

    def number(self, one: Object) -> int:
        name = one.kind or ("object" if one.name.isdecimal() else one.name)
        if name not in self.names:
            self.names.append(name)
        return self.names.index(name)


class Coco(Records):
    """Write COCO's JSON, with each object's exact mask as run lengths, and its `track_id` and `name`.

    A still keeps its file's name. A video's frames are named as in a folder: 00000.png and so on.
    """

    needs = ("ids",)
    wants = ("mask",)

    classes: tuple[str, ...] = _CLASSES

    _classes: Classes = Classes()
    _images: list[bytes] = []
    _annotations: int = 0

    def open(self) -> None:
        super().open()
        self._classes, self._images, self._annotations = Classes(self.classes), [], 0

    def record(self, frame: Frame) -> bytes:
        stream, (height, width), image = self._stream, frame.image.shape[:2], len(self._images) + 1
        own_name = stream.path.name if stream.path else f"{stream.name}.png"
        facts = {"id": image, "file_name": own_name if stream.still else f"{image - 1:05d}.png"}
        facts |= {"width": width, "height": height} | ({} if stream.still else {"frame_id": frame.index})
        self._images.append(as_json(facts))
        text = b'{"info": {}, "licenses": [], "annotations": [' * (image == 1)
        for one in frame.objects:
            self._annotations += 1
            counts = rle.as_text(rle.runs(one.pixels, one.box[:2], (height, width)))
            annotation = {
                "id": self._annotations,
                "image_id": image,
                "category_id": self._classes.number(one) + 1,
                "track_id": one.id,
                "name": one.name,
                "bbox": one.box,
                "area": int(np.count_nonzero(one.pixels)),
                "iscrowd": 0,
                "segmentation": {"size": [height, width], "counts": counts},
            }
            text += b"," * (self._annotations > 1) + b"\n" + as_json(annotation)
        return text

    def ending(self) -> bytes:
        categories = [{"id": number, "name": name} for number, name in enumerate(self._classes.names, 1)]
        return b'], "images": [\n%b], "categories":\n%b}\n' % (b",\n".join(self._images), as_json(categories))


class Mot(Records):
    """Write MOTChallenge's lines: frame, id, left, top, width, height, 1, class, -1, -1. All count from 1.

    The format has no place for words, so the names of the classes and objects go beside it, in NAME.mot.json.
    """

    needs = ("ids",)
    wants = ("mask",)

    classes: tuple[str, ...] = _CLASSES

    _classes: Classes = Classes()
    _objects: dict[int, dict[str, Any]] = {}

    def check_input(self, many_streams: bool, transparent: bool) -> None:
        if many_streams:
            raise UserError(
                f"{self.path}: MOT is for one video. Write NAME.coco.json, or add --sequence if the stills "
                "are its frames"
            )

    def open(self) -> None:
        super().open()
        check_target(self._names(), self.overwrite, *self.inputs)
        self._classes, self._objects = Classes(self.classes), {}

    def record(self, frame: Frame) -> bytes:
        lines = ""
        for one in frame.objects:
            (x, y, width, height), number = one.box, self._classes.number(one) + 1
            self._objects[one.id] = {"id": one.id, "name": one.name, "class": number}
            lines += f"{frame.index + 1},{one.id},{x + 1},{y + 1},{width},{height},1,{number},-1,-1\n"
        return lines.encode()

    def kept(self, path: Path) -> None:
        names = {"classes": dict(enumerate(self._classes.names, 1)), "objects": [*self._objects.values()]}
        write_whole(path.with_suffix(".json"), as_json(names) + b"\n", self.overwrite)

    def _names(self) -> Path:
        return self.path.expanduser().with_suffix(".json")


class Yolo(Sink):
    """Write a data set for YOLO's segmenters: `images/`, `labels/` with objects' polygons, and `data.yaml`.

    A video's frames are NAME-00000 and so on. Further runs into the folder keep its classes' numbers.
    """

    needs = ("ids",)
    wants = ("mask",)

    path: Path = Field(description="The folder. It is made if it is missing.")
    overwrite: bool = Field(False, description="Replace existing files.")
    skip_existing: bool = Field(False, description="Keep existing files, and write only the missing ones.")
    classes: tuple[str, ...] = _CLASSES
    images: bool = Field(True, description="Write each frame too, as a JPEG.")
    tolerance: float = Field(
        0.5, ge=0, le=20, description="How far a polygon may stray from the mask, in pixels."
    )

    _stream: Stream = Stream()
    _classes: Classes = Classes()
    _description: dict[str, Any] = {}

    def open(self) -> None:
        check_folder(self.path.expanduser())
        path = self.path.expanduser() / "data.yaml"
        self._description = read_yaml(path) if path.exists() else {"train": "images", "val": "images"}
        names = self._description.get("names", []) if isinstance(self._description, dict) else None
        if isinstance(names, dict) and {*names} == {*range(len(names))}:
            names = [names[number] for number in range(len(names))]
        if not isinstance(names, list) or len({*map(str, names)}) < len(names):
            raise UserError(f"{path}: its `names` are not a list of classes; write to another folder")
        self._classes = Classes([*map(str, names), *self.classes])

    def begin(self, stream: Stream) -> None:
        self._stream = stream

    def process(self, frame: Frame) -> Frame:
        name = shortened(Path(self._stream.name).name, LONGEST_NAME - 20)
        name += "" if self._stream.still else f"-{frame.index:05d}"
        folder = self.path.expanduser()
        labels, image = folder / "labels" / f"{name}.txt", folder / "images" / f"{name}.jpg"
        if self.skip_existing and labels.is_file():
            return frame
        check_target(labels, self.overwrite, *self.inputs)
        lines = "".join(self._line(one, frame.image.shape) for one in frame.objects)
        self._describe()
        if self.images and not (self.skip_existing and image.is_file()):
            check_target(image, self.overwrite, self._stream.path, *self.inputs)
            write_picture(image, frame.image, self.overwrite)
        write_whole(labels, lines.encode(), self.overwrite)
        return frame

    def _line(self, one: Object, shape: tuple[int, ...]) -> str:
        corners = outline(one.pixels, self.tolerance)
        if len(corners) < 3:  # a line or a dot, which readers would take for a box
            corners = np.vstack([corners, corners[::-1], corners[:1]])
        shares = (corners + one.box[:2] + 0.5) / shape[1::-1]
        return f"{self._classes.number(one)} {' '.join(f'{share:.6f}' for share in shares.ravel())}\n"

    def _describe(self) -> None:
        """Before any label that has a new class."""
        if "names" not in self._description or len(self._description["names"]) < len(self._classes.names):
            self._description["names"] = dict(enumerate(self._classes.names))
            self._description.pop("nc", None)
            write_whole(
                self.path.expanduser() / "data.yaml", to_yaml(self._description).encode(), overwrite=True
            )
