"""Choosing torch's kernels where transformers' own choice is slow on a GPU."""

from functools import partial
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel


def without_cudnn() -> Any:
    """Return a context manager within which torch does not use cuDNN for attention.

    cuDNN plans anew for each prompt length, and hardly any length comes twice.
    """
    others = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    return sdpa_kernel(others)


def fuse_norms(model: Any) -> None:
    """Speed up the model's RMS norms with torch's single kernel, where a trial gives the same
    result.
    """
    for module in model.modules():
        weight, epsilon = getattr(module, "weight", None), getattr(module, "variance_epsilon", None)
        if not type(module).__name__.endswith("RMSNorm") or weight is None or epsilon is None:
            continue
        fused = partial(
            torch.nn.functional.rms_norm, normalized_shape=weight.shape, weight=weight, eps=epsilon
        )
        trial = torch.linspace(-1, 3, weight.numel()).to(weight).view(1, 1, *weight.shape)
        if torch.allclose(fused(trial), module(trial), rtol=0.02, atol=1e-4):
            module.forward = fused
