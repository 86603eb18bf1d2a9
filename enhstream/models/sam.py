"""SAM 2.1 (Ravi and others, 2024), through transformers."""

import logging
import threading
from contextlib import ExitStack
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from enhstream.errors import UserError, missing_extra
from enhstream.models.subject import Marks
from enhstream.vision.resample import resized

try:
    import torch
    import transformers
    from transformers import Sam2VideoConfig, Sam2VideoInferenceSession, Sam2VideoModel

    from enhstream.models.precision import has_bfloat16
except ImportError:
    raise missing_extra("the 'sam' method needs PyTorch and transformers", "sam") from None

_MEAN, _DEVIATION = np.array([123.7, 116.3, 103.5], np.float32), np.array([58.4, 57.1, 57.4], np.float32)
_RECENT = 3
"""Key frames that it remembers, beside the one that was chosen."""


class Memory(NamedTuple):
    """What the model has made of the chosen frame and of the last few. Its size is fixed."""

    chosen: dict[str, Any]
    recent: tuple[dict[str, Any], ...] = ()


def best_device(asked: str) -> str:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if asked != "auto" and not present[asked]:
        raise UserError(f"PyTorch finds no {asked} device here; set segment.device to cpu")
    return next(name for name in present if present[name]) if asked == "auto" else asked


@cache
def load(name: str, side: int, device: str) -> Sam:
    return Sam(name, side, device)


class Sam:
    """Pictures are H×W×3 uint8 of any size. Masks come back as log-odds, a quarter of `side` square."""

    def __init__(self, name: str, side: int, device: str) -> None:
        """`name` is a folder, or a model on huggingface.co, which is downloaded once."""
        name = str(folder) if (folder := Path(name).expanduser()).is_dir() else name
        logging.getLogger("transformers").setLevel(logging.ERROR)  # it warns of keys in the published config
        transformers.logging.disable_progress_bar()
        try:
            config = Sam2VideoConfig.from_pretrained(name)
            scale = side / config.image_size
            config.image_size = config.prompt_encoder_config.image_size = side
            sizes = config.vision_config.backbone_feature_sizes
            config.vision_config.backbone_feature_sizes = [[round(n * scale) for n in size] for size in sizes]
            config.memory_attention_rope_feat_sizes = [side // 16] * 2
            self._model = (
                Sam2VideoModel.from_pretrained(name, config=config, use_safetensors=True).to(device).eval()
            )
        except (OSError, ValueError) as error:
            raise UserError(f"segment.model {name}: {str(error).splitlines()[0]}") from None
        self._side, self.device = side, device
        self._halves = has_bfloat16(device)
        # Further clicks on a picture, or on a close view of it, skip the encoder: nearly all of the work.
        self._embedded = lru_cache(maxsize=3)(self._embeddings)
        self._lock = threading.Lock()

    def answers(
        self, image: np.ndarray, marks: Marks, rough: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The masks that the marks may mean, and the IoU that the model expects of each."""
        corners = [marks.box[:2], marks.box[2:]] if marks.box else []
        labels = [2, 3][: len(corners)] + [1] * len(marks.points) + [0] * len(marks.not_points)
        points = self._side * np.array([*corners, *marks.points, *marks.not_points], np.float32)
        model, quarter = self._model, (self._side // 4,) * 2
        with self._lock, self._running():
            *fine, coarse = self._embedded(resized(image, (self._side,) * 2).tobytes())
            sparse, dense = model.prompt_encoder(
                input_points=self._tensor(points),
                input_labels=self._tensor(np.array(labels)),
                input_boxes=None,
                input_masks=None if rough is None else self._tensor(cv2.resize(rough, quarter)),
            )
            masks, ious, *_ = model.mask_decoder(
                image_embeddings=coarse,
                image_positional_embeddings=model.get_image_wide_positional_embeddings(),
                sparse_prompt_embeddings=sparse,
                dense_prompt_embeddings=dense,
                multimask_output=len(labels) == 1,
                high_resolution_features=fine,
            )
        return masks[0, 0].float().cpu().numpy(), ious[0, 0].float().cpu().numpy()

    def remembered(self, image: np.ndarray, chance: np.ndarray) -> Memory:
        session = self._session(1)
        mask = cv2.resize(chance, (self._side,) * 2) > 0.5
        session.add_mask_inputs(0, 0, self._tensor(mask.astype(np.float32)))
        session.obj_with_new_inputs = [0]
        self._step(session, 0, image)
        return Memory(session.output_dict_per_obj[0]["cond_frame_outputs"][0])

    def followed(self, memories: list[Memory], image: np.ndarray) -> tuple[list[Memory], list[np.ndarray]]:
        """Each object's next memory, and its mask in this picture, which is encoded once for all."""
        session, number = self._session(len(memories)), _RECENT + 1
        outputs = [session.output_dict_per_obj[one] for one in range(len(memories))]
        for memory, own in zip(memories, outputs, strict=True):
            own["cond_frame_outputs"][0] = memory.chosen
            own["non_cond_frame_outputs"].update(enumerate(memory.recent, start=number - len(memory.recent)))
        odds = self._step(session, number, image)
        return [
            Memory(memory.chosen, (*memory.recent, own["non_cond_frame_outputs"][number])[-_RECENT:])
            for memory, own in zip(memories, outputs, strict=True)
        ], [*odds]

    def _session(self, objects: int) -> Sam2VideoInferenceSession:
        session = Sam2VideoInferenceSession(
            inference_device=self.device,
            inference_state_device=self.device,
            video_storage_device=self.device,
            dtype=torch.float32,
        )
        for number in range(objects):
            session.obj_id_to_idx(number)
        return session

    def _step(self, session: Sam2VideoInferenceSession, number: int, image: np.ndarray) -> np.ndarray:
        with self._lock, self._running():
            pixels = self._pixels(resized(image, (self._side,) * 2))
            return self._model(session, number, pixels).pred_masks[:, 0].float().cpu().numpy()

    def _embeddings(self, square: bytes) -> list[torch.Tensor]:
        pixels = np.frombuffer(square, np.uint8).reshape(self._side, self._side, 3)
        return self._model.get_image_embeddings(self._pixels(pixels))

    def _running(self) -> ExitStack:
        stack = ExitStack()
        stack.enter_context(torch.inference_mode())
        if self._halves:
            stack.enter_context(torch.autocast(self.device, torch.bfloat16))
        return stack

    def _pixels(self, square: np.ndarray) -> torch.Tensor:
        return self._tensor((square - _MEAN) / _DEVIATION)[0].permute(0, 3, 1, 2)

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, device=self.device)[None, None]
