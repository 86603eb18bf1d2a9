"""Write a network as ONNX."""

import copy
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from training.networks.parts import Network


class _OneSample(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network, self.names = network, [*network.example()]

    def forward(self, *inputs: Tensor) -> dict[str, Tensor]:
        return self.network.exported(dict(zip(self.names, inputs, strict=True)))


def export(network: Network, path: Path) -> None:
    """The convolutions' weights are stored in half precision."""
    single = _OneSample(copy.deepcopy(network)).cpu().eval()
    example = tuple(map(torch.from_numpy, network.example().values()))
    torch.onnx.export(
        single,
        example,
        path,
        dynamo=False,
        opset_version=17,
        input_names=single.names,
        output_names=[*single(*example)],
        dynamic_axes=network.free_axes(),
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
