"""GoogLeNet (Szegedy et al. 2015), the network of Barchi et al.: 22 layers and two auxiliary heads."""

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor, nn
from torchvision import models
from torchvision.models.googlenet import BasicConv2d, InceptionAux

from benchmark.networks.architecture import Architecture

_AUXILIARY_GRID = 4


@dataclass
class GoogLeNet(Architecture):
    def build(self, n_bands: int, n_classes: int) -> nn.Module:
        blocks = [BasicConv2d, Inception, AuxiliaryHead]
        module: nn.Module = models.GoogLeNet(n_classes, init_weights=False, blocks=blocks)
        module.set_submodule("conv1.conv", nn.Conv2d(n_bands, 64, 7, stride=2, padding=3, bias=False))
        return module

    def streamline(self, module: nn.Module) -> None:
        for block in [block for block in module.modules() if isinstance(block, BasicConv2d)]:
            block.conv, block.bn = nn.utils.fuse_conv_bn_eval(block.conv, block.bn), nn.Identity()


class AuxiliaryHead(InceptionAux):  # type: ignore[misc]
    def forward(self, features: Tensor) -> Tensor:
        """Apple's GPU pools only sides that the grid divides, and a card's pooling is not repeatable."""
        logits: Tensor = super().forward(features if features.is_cpu else pooled_by_products(features))
        return logits


def pooled_by_products(maps: Tensor) -> Tensor:
    """Adaptive average pooling to the auxiliary heads' grid."""
    rows, columns = (_pooling(side, maps.device) for side in maps.shape[2:])
    return rows.T @ maps @ columns


@cache  # a copy to a card would wait for the work before it
def _pooling(side: int, device: torch.device) -> Tensor:
    return nn.functional.adaptive_avg_pool1d(torch.eye(side), _AUXILIARY_GRID).to(device)


class Inception(nn.Module):
    """The same function as torchvision's block, but its three 1x1 convolutions of the input run as one."""

    def __init__(
        self, inputs: int, direct: int, wide_in: int, wide: int, narrow_in: int, narrow: int, pooled: int
    ) -> None:
        super().__init__()
        self.shares = (direct, wide_in, narrow_in)
        self.entry = BasicConv2d(inputs, sum(self.shares), kernel_size=1)
        self.wide = BasicConv2d(wide_in, wide, kernel_size=3, padding=1)
        self.narrow = BasicConv2d(narrow_in, narrow, kernel_size=3, padding=1)
        self.pooled = BasicConv2d(inputs, pooled, kernel_size=1)

    def forward(self, features: Tensor) -> Tensor:
        direct, wide, narrow = self.entry(features).split(self.shares, dim=1)
        pooled = nn.functional.max_pool2d(features, kernel_size=3, stride=1, padding=1)
        return torch.cat([direct, self.wide(wide), self.narrow(narrow), self.pooled(pooled)], dim=1)
