"""The device, threads, precision and seeds that a network runs with."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from torch import Tensor, nn

from benchmark.arrays import Array
from benchmark.runtime.parallel import core_count


@cache
def device() -> torch.device:
    """An NVIDIA card, else Apple's GPU, else the processor. MORPHBENCH_DEVICE overrules that."""
    best = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    return torch.device(os.environ.get("MORPHBENCH_DEVICE") or best)


def accelerator_name() -> str | None:
    return (
        torch.cuda.get_device_name(device())
        if device().type == "cuda"
        else {"mps": "Apple GPU"}.get(device().type)
    )


def staged(values: Array) -> Tensor:
    """A batch where it is jittered. A copy to a card does not wait, so fetching runs ahead."""
    tensor = torch.as_tensor(values)
    tensor = tensor.float() if tensor.dtype == torch.float64 else tensor
    if device().type != "cuda":  # Apple's GPU cannot sample beyond a picture's edge
        return tensor
    return tensor.pin_memory().to(device(), non_blocking=True)


def placed(module: nn.Module) -> nn.Module:
    """The module on the device, channels last: convolution and pooling are then about twice as fast."""
    return module.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]


@contextmanager
def repeatable(seed: int = 0, threads: int | None = None) -> Iterator[None]:
    """Run torch seeded and on our share of the cores, and leave the caller's settings as they were."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads or core_count())
    exact = torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True, allow_tf32=False)
    try:
        with torch.random.fork_rng(devices=range(torch.cuda.device_count())), exact:
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(before)


def mixed_precision() -> torch.autocast:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device().type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device().type, torch.bfloat16, enabled=native)
