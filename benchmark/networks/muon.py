"""Muon (Jordan et al. 2024): momentum whose update is made nearly orthogonal, layer by layer.

PyTorch's own takes only matrices and works in bfloat16, which most processors emulate slowly.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.9
_QUINTIC = (3.4445, -4.7750, 2.0315)  # steep at zero, and leaves singular values between 0.7 and 1.2
_ITERATIONS = 4


class Muon(torch.optim.Optimizer):
    def __init__(self, filters: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(filters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:  # an encoder may hold layers that it does not use
                    continue
                state = self.state[weight]
                if not state:
                    state["momentum"] = torch.zeros_like(weight)
                momentum = state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
                ahead = weight.grad.lerp_(momentum, _MOMENTUM).movedim(1, -1)  # as it lies in memory
                update = orthogonalise(ahead.flatten(1)).view(ahead.shape).movedim(-1, 1)
                weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=group["lr"])


def orthogonalise(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps, taken on the small Gram matrix so that the wide one is multiplied only twice."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalise(matrix.T).T.contiguous()
    linear, cubic, quintic = _QUINTIC
    matrix = matrix / (matrix.norm() + 1e-20)
    gram = matrix @ matrix.T
    bound = gram.norm() + 1e-20  # above the largest eigenvalue, and tighter than the trace
    gram /= bound
    product: Tensor = torch.eye(len(gram), device=gram.device) / bound.sqrt()
    for remaining in reversed(range(_ITERATIONS)):
        factor = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        factor.diagonal().add_(linear)
        product = factor @ product
        if remaining:
            gram = factor @ gram @ factor
    return product @ matrix
