"""Write a network as ONNX, and read it back. The file holds its weights by name, so it can be trained on."""

from pathlib import Path

import numpy as np
import onnx
import torch
from model import Network
from onnx import numpy_helper
from torch import Tensor, nn


class Exported(nn.Module):
    """For one sample: H/2×W/2 logits for each question, and the keys if the network has any."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> list[Tensor]:
        answer = self.network(*(one[None] for one in inputs))
        return [*answer.fine[0].unbind(), *(() if answer.keys is None else [answer.keys[0]])]


def export(network: Network, path: Path) -> None:
    """The convolutions' weights are stored in half precision."""
    example = network.example()
    torch.onnx.export(
        Exported(network).eval(),
        tuple(example.values()),
        path,
        dynamo=False,
        do_constant_folding=False,  # which would merge the batch norms away
        opset_version=17,
        input_names=[*example],
        output_names=["logits"],
        dynamic_axes={
            name: {0: "rows", 1: "columns"} for name, one in example.items() if one.dtype == torch.uint8
        },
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
    own = network.state_dict()
    # An earlier design may have had more input planes, and lack some layers.
    fitting = {name: stored[name][tuple(map(slice, own[name].shape))] for name in own if name in stored}
    assert all(name in fitting for name, _ in network.encoder.named_parameters("encoder")), "another encoder"
    network.load_state_dict(fitting, strict=False)
