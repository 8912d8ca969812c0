"""A network's scores for cached views, averaged over the sky's mirror symmetries."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from benchmark.arrays import Array, Floats, Ints
from benchmark.networks.augmentation import mirrored
from benchmark.networks.hardware import device, repeatable

# Views (galaxy, band, y, x) by row number.
Fetch = Callable[[Ints], Array]

_BATCH_PIXELS = 2**18  # larger batches fall out of the processor's cache


def predict_logits(module: nn.Module, fetch: Fetch, n_rows: int, size: int, symmetries: int) -> Floats:
    """Logits for one row or more, from a module in evaluation mode. Always in full precision."""
    step = max(_BATCH_PIXELS // size**2, 1)
    logits = []
    with repeatable(), torch.inference_mode():
        for start in range(0, n_rows, step):
            views = torch.as_tensor(fetch(np.arange(start, min(start + step, n_rows))), device=device())
            scores = [module(pictures) for pictures in mirrored(views.float(), size, symmetries)]
            logits.append(torch.stack(scores).mean(dim=0).cpu().numpy())
    return np.concatenate(logits, dtype=float)
