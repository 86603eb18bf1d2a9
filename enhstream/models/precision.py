"""Whether PyTorch should work in half precision."""

from functools import cache

import torch


@cache
def has_bfloat16(device: str) -> bool:
    """Without instructions for it, bfloat16 is emulated, which is many times slower than float32."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)


def quickest(device: str) -> torch.autocast:
    """A context in which networks on that kind of device use bfloat16, if it has that."""
    return torch.autocast(device, torch.bfloat16, enabled=has_bfloat16(device))
