"""An object detector from huggingface.co, such as DETR (Carion and others, 2020), through transformers."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from enhstream.errors import UserError, missing_extra

try:
    import timm  # noqa: F401 (DETR's backbone)
    import torch
    import transformers

    from enhstream.models.precision import quickest
except ImportError:
    raise missing_extra(
        "--find needs PyTorch, or else a YOLO of yours as find.model=FILE.onnx", "find"
    ) from None

_LEAST_SCORE = 0.05


@cache
def load(name: str) -> Detector:
    return Detector(name)


class Detector:
    def __init__(self, name: str) -> None:
        """`name` is a folder, or a model on huggingface.co. The weights are fetched only by `ready`."""
        self._name = str(folder) if (folder := Path(name).expanduser()).is_dir() else name
        self._lock = threading.Lock()
        transformers.logging.set_verbosity_error()  # it warns of keys in published models
        transformers.logging.disable_progress_bar()
        with self._loading():
            labels = transformers.AutoConfig.from_pretrained(self._name, trust_remote_code=False).id2label
        self.classes = [labels.get(number, "N/A") for number in range(max(labels) + 1)]

    def ready(self) -> tuple[Any, Any]:
        with self._lock:
            return self._parts

    def detect(self, image: np.ndarray) -> np.ndarray:
        """K×6 for an H×W×3 picture: left, top, right, bottom, score and class."""
        processor, model = self.ready()
        device = model.device.type
        inputs = processor(images=image.copy(), input_data_format="channels_last", return_tensors="pt")
        with torch.inference_mode():
            with quickest(device):
                outputs = model(**inputs.to(device))
            outputs.logits, outputs.pred_boxes = outputs.logits.float(), outputs.pred_boxes.float()
            (found,) = processor.post_process_object_detection(outputs, _LEAST_SCORE, [image.shape[:2]])
        return np.column_stack([found[name].cpu().numpy() for name in ("boxes", "scores", "labels")])

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        with self._loading():
            processor = transformers.AutoImageProcessor.from_pretrained(self._name, trust_remote_code=False)
            model = transformers.AutoModelForObjectDetection.from_pretrained(
                self._name, use_safetensors=True, trust_remote_code=False
            )
        device = "cuda" if torch.cuda.is_available() else "cpu"
        return processor, model.to(device, memory_format=torch.channels_last).eval()

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            raise UserError(f"find.model {self._name}: {str(error).strip().splitlines()[0]}") from None
