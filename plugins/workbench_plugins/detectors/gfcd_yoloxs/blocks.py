"""The blocks of YOLOX's backbone that no other detector uses."""

import torch
from torch import Tensor, nn

from workbench.nn.blocks import CBS


class Focus(nn.Module):
    """Halves the height and width without loss, by moving each 2 × 2 square into the channels."""

    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__()
        self.conv = CBS(4 * inputs, outputs, kernel)

    def forward(self, x: Tensor) -> Tensor:
        corners = [x[:, :, row::2, column::2] for column in (0, 1) for row in (0, 1)]
        y: Tensor = self.conv(torch.cat(corners, 1))
        return y


class SPP(nn.Module):
    """Adds the maxima over 5, 9 and 13 positions."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = CBS(width, width // 2)
        self.pool = nn.MaxPool2d(5, 1, 2)
        self.merge = CBS(2 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        pooled = [self.narrow(x)]
        for _ in range(3):  # Pooling a pool again gives the wider ones at a fraction of the cost.
            pooled.append(self.pool(pooled[-1]))
        y: Tensor = self.merge(torch.cat(pooled, 1))
        return y
