"""A depthwise convolution whose gradients take a fraction of the time that PyTorch's do on a CPU."""

import numba
import numpy as np
import torch
from torch import Tensor, nn


@numba.njit(fastmath=True, cache=True)
def gradients(
    inputs: np.ndarray, weights: np.ndarray, after: np.ndarray, stride: int
) -> tuple[np.ndarray, np.ndarray]:
    """Those of the N×H×W×C inputs and the K×K×C weights, from that of the outputs."""
    of_inputs, of_weights = np.zeros_like(inputs), np.zeros_like(weights)
    side, reach = len(weights), len(weights) // 2
    for n, y, x in np.ndindex(after.shape[:3]):
        top, left, gradient = y * stride - reach, x * stride - reach, after[n, y, x]
        for v in range(max(0, -top), min(side, inputs.shape[1] - top)):
            for u in range(max(0, -left), min(side, inputs.shape[2] - left)):
                row, column = np.uint64(top + v), np.uint64(left + u)
                for c in range(len(gradient)):
                    of_weights[v, u, c] += gradient[c] * inputs[n, row, column, c]
                for c in range(len(gradient)):
                    of_inputs[n, row, column, c] += gradient[c] * weights[v, u, c]
    return of_inputs, of_weights


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(context, features: Tensor, weights: Tensor, stride: int) -> Tensor:
        context.save_for_backward(features, weights)
        context.stride = stride
        return torch.conv2d(features, weights, None, stride, weights.shape[-1] // 2, 1, len(weights))

    @staticmethod
    def backward(context, after: Tensor) -> tuple[Tensor, Tensor, None]:
        features, weights = context.saved_tensors
        arrays = features.permute(0, 2, 3, 1), weights[:, 0].permute(1, 2, 0), after.permute(0, 2, 3, 1)
        found = gradients(*(array.detach().float().contiguous().numpy() for array in arrays), context.stride)
        of_inputs, of_weights = map(torch.from_numpy, found)
        return of_inputs.permute(0, 3, 1, 2).to(features.dtype), of_weights.permute(2, 0, 1)[:, None], None


class DepthwiseConv(nn.Conv2d):
    def forward(self, features: Tensor) -> Tensor:
        return (
            _Convolve.apply(features, self.weight, self.stride[0])
            if self.training and features.is_cpu
            else super().forward(features)
        )
