"""A small U-Net for 2D or 3D, which works at half its input's resolution."""

from itertools import pairwise

import torch
from torch import nn


class Residual(nn.Module):
    def __init__(self, convolution: nn.Module) -> None:
        super().__init__()
        self.convolution = convolution

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + self.convolution(features.relu())


class UNet(nn.Module):
    """Each side of the input must be a multiple of 2 ** len(widths)."""

    def __init__(self, ndim: int, inputs: int, outputs: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        conv = (nn.Conv2d, nn.Conv3d)[ndim - 2]
        transposed = (nn.ConvTranspose2d, nn.ConvTranspose3d)[ndim - 2]

        def blocks(width: int, count: int) -> list[nn.Module]:
            return [Residual(conv(width, width, 3, padding=1)) for _ in range(count)]

        self.down = nn.ModuleList(
            nn.Sequential(conv(a, b, 2, stride=2), *blocks(b, min(level + 1, 3)))
            for level, (a, b) in enumerate(pairwise((inputs, *widths)))
        )
        self.up = nn.ModuleList(transposed(b, a, 2, stride=2) for a, b in pairwise(widths))
        self.merge = nn.ModuleList(nn.Sequential(*blocks(width, 2)) for width in widths[:-1])
        self.head = transposed(widths[0], outputs, 2, stride=2)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        skips = []
        for down in self.down:
            skips.append(features := down(features))
        for level in reversed(range(len(self.up))):
            features = self.merge[level](skips[level] + self.up[level](features))
        return self.head(features)
