"""Write a network as ONNX, and read it back. The file holds its weights by name, so it can be trained on."""

from pathlib import Path

import numpy as np
import onnx
import torch
from model import Network
from onnx import numpy_helper
from torch import Tensor, nn


class Exported(nn.Module):
    """H×W×C uint8 to H/2×W/2 logits."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, planes: Tensor) -> Tensor:
        return self.network(planes[None].permute(0, 3, 1, 2).float())[0][0, 0]


def export(network: Network, path: Path) -> None:
    """The convolutions' weights are stored in half precision."""
    torch.onnx.export(
        Exported(network).eval(),
        (torch.zeros(64, 64, network.mean.numel(), dtype=torch.uint8),),
        path,
        dynamo=False,
        do_constant_folding=False,  # which would merge the batch norms away
        opset_version=17,
        input_names=["planes"],
        output_names=["logits"],
        dynamic_axes={"planes": {0: "rows", 1: "columns"}},
    )
    model = onnx.load(path)
    for weights in model.graph.initializer:
        if len(weights.dims) == 4 and np.prod(weights.dims) > 1000:
            name = weights.name
            half = numpy_helper.to_array(weights).astype(np.float16)
            weights.CopyFrom(numpy_helper.from_array(half, f"{name}.half"))
            cast = onnx.helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    onnx.save(model, path)


def restore(network: Network, path: Path) -> None:
    stored = {
        weights.name.removeprefix("network.").removesuffix(".half"): torch.tensor(
            numpy_helper.to_array(weights)
        )
        for weights in onnx.load(path).graph.initializer
    }
    missing = network.load_state_dict(stored, strict=False).missing_keys
    # The coarse output serves only the loss, and is soon learnt again.
    assert all(name.startswith("coarse") for name in missing), missing
