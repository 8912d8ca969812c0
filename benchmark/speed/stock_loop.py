"""GoogLeNet as a torchvision tutorial would train and apply it: the yardstick of the network timings."""

import time
from collections.abc import Sequence
from itertools import chain, repeat
from pathlib import Path

import numpy as np
import PIL.Image
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, Dataset
from torchvision import models, transforms

from benchmark.arrays import Ints
from benchmark.networks.hardware import device

BATCH = 32
_LEARNING_RATE = 1e-3
_CROP = 0.8


class _Files(Dataset[tuple[Tensor, int]]):
    def __init__(self, paths: Sequence[Path], labels: Ints, size: int, augment: bool) -> None:
        flips = [transforms.RandomHorizontalFlip(), transforms.RandomVerticalFlip()] if augment else []
        self.paths, self.labels = paths, labels
        self.transform = transforms.Compose(
            [
                transforms.Resize(round(size / _CROP)),
                transforms.CenterCrop(size),
                *flips,
                transforms.ToTensor(),
                transforms.Normalize(0.1, 0.2),
            ]
        )

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, row: int) -> tuple[Tensor, int]:
        with PIL.Image.open(self.paths[row]) as picture:
            return self.transform(picture.convert("RGB")), int(self.labels[row])


class StockLoop:
    def __init__(self, n_classes: int, size: int) -> None:
        self.size = size
        self.module = models.googlenet(num_classes=n_classes, init_weights=False).to(device())
        self.optimiser = torch.optim.Adam(self.module.parameters(), _LEARNING_RATE)

    def train_epoch(self, paths: Sequence[Path], labels: Ints) -> None:
        for batch in self._shuffled(paths, labels):
            self._step(*batch)

    def train_for(self, seconds: float, paths: Sequence[Path], labels: Ints) -> None:
        """Train with a rate that falls to zero as the time runs out, so that the time is well spent."""
        end = time.perf_counter() + seconds
        for batch in chain.from_iterable(repeat(self._shuffled(paths, labels))):
            if (left := end - time.perf_counter()) <= 0:
                return
            self.optimiser.param_groups[0]["lr"] = _LEARNING_RATE * left / seconds
            self._step(*batch)

    @torch.no_grad()
    def predict(self, paths: Sequence[Path]) -> Ints:
        self.module.eval()
        loader = DataLoader(_Files(paths, np.zeros(len(paths), int), self.size, augment=False), BATCH)
        return torch.cat([self.module(batch.to(device())).argmax(dim=1) for batch, _ in loader]).cpu().numpy()

    def _shuffled(self, paths: Sequence[Path], labels: Ints) -> DataLoader[tuple[Tensor, int]]:
        files = _Files(paths, labels, self.size, augment=True)
        return DataLoader(files, min(BATCH, len(files)), shuffle=True, drop_last=True)

    def _step(self, pictures: Tensor, labels: Tensor) -> None:
        self.module.train()
        main, *auxiliary = (
            cross_entropy(logits, labels.to(device())) for logits in self.module(pictures.to(device()))
        )
        self.optimiser.zero_grad()
        (main + 0.3 * sum(auxiliary)).backward()
        self.optimiser.step()
