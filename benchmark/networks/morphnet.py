"""A compact network for galaxies that are centred, scaled and level."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from torch import Tensor, nn

from benchmark.networks.architecture import Architecture


@dataclass
class MorphNet(Architecture):
    """Stages of dense 3x3 convolutions, which a CPU runs near its peak rate. Each halves the map.

    The head sees the whole last map: in a framed galaxy a place means something (bulge, tip of the disc).
    """

    widths: Sequence[int] = (24, 48, 96, 128)
    dropout: float = 0.2

    def build(self, n_bands: int, n_classes: int) -> nn.Module:
        layers: list[nn.Module] = [_convolution(n_bands, self.widths[0], kernel=4, stride=2)]
        side = self.size // 2
        for stage, (before, width) in enumerate(pairwise(self.widths), start=2):
            layers.append(_convolution(before, width, kernel=3, stride=2))
            if stage < len(self.widths):
                layers.append(_Residual(width))
            side = (side + 1) // 2
        head = nn.Linear(self.widths[-1] * side * side, n_classes)
        return nn.Sequential(*layers, nn.Flatten(), nn.Dropout(self.dropout), head)


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = _convolution(width, width, kernel=3, stride=1)

    def forward(self, features: Tensor) -> Tensor:
        return features.add(self.branch(features))


def _convolution(before: int, after: int, kernel: int, stride: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(before, after, kernel, stride, padding=1, bias=False),
        nn.BatchNorm2d(after),
        nn.ReLU(inplace=True),
    )
