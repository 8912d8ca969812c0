"""A network's scores for cached views, averaged over the sky's mirror symmetries."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import nn

from benchmark.arrays import Array, Floats, Ints
from benchmark.networks.augmentation import mirrored
from benchmark.networks.hardware import device, repeatable, staged
from benchmark.runtime.parallel import core_count

# Views (galaxy, band, y, x) by row number.
Fetch = Callable[[Ints], Array]

_BATCH_PIXELS = 2**18  # larger batches fall out of the processor's cache
_GPU_BATCH_PIXELS = 2**21


def predict_logits(module: nn.Module, fetch: Fetch, n_rows: int, size: int, symmetries: int) -> Floats:
    """Logits for one row or more, from a module in evaluation mode. Always in full precision."""
    # On a card, one thread fetches while the other's batch runs. Apple's GPU takes only one.
    workers = {"cpu": core_count(), "cuda": 2}.get(device().type, 1)
    batches = np.array_split(np.arange(n_rows), _batch_count(n_rows, size, workers))

    @torch.inference_mode()
    def score(rows: Ints) -> Floats:
        views = staged(fetch(rows)).float()
        scores = [module(pictures.to(device())) for pictures in mirrored(views, size, symmetries)]
        return torch.stack(scores).mean(dim=0).cpu().numpy()

    # Cores are busier with a batch each than with a share of every layer.
    with repeatable(threads=1), ThreadPoolExecutor(workers) as pool:
        return np.concatenate(list(pool.map(score, batches)), dtype=float)


def _batch_count(n_rows: int, size: int, workers: int) -> int:
    pixels = _BATCH_PIXELS if device().type == "cpu" else _GPU_BATCH_PIXELS
    return min(workers * math.ceil(n_rows * size**2 / pixels / workers), n_rows)
