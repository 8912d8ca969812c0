"""GoogLeNet (Szegedy et al. 2015), the network of Barchi et al.: 22 layers and two auxiliary heads."""

from dataclasses import dataclass

from torch import nn

from benchmark.networks.architecture import Architecture


@dataclass
class GoogLeNet(Architecture):
    def build(self, n_bands: int, n_classes: int) -> nn.Module:
        from torchvision import models

        module = models.GoogLeNet(n_classes, init_weights=False)
        module.conv1.conv = nn.Conv2d(n_bands, 64, kernel_size=7, stride=2, padding=3, bias=False)
        return module
