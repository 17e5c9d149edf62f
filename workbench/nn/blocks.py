"""Convolution blocks that more than one detector uses."""

import math
from collections import OrderedDict

import torch
from torch import Tensor, nn

PRIOR_LOGIT = -math.log(99)
"""The focal-loss prior: scores start at 1%, or the background would swamp the first steps."""


class CBS(nn.Sequential):
    """Convolution, batch norm and SiLU."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 1,
        stride: int = 1,
        *,
        groups: int = 1,
        dilation: int = 1,
        activate: bool = True,
    ) -> None:
        layers: OrderedDict[str, nn.Module] = OrderedDict(
            conv=nn.Conv2d(
                inputs,
                outputs,
                kernel_size=kernel,
                stride=stride,
                padding=dilation * (kernel // 2),
                dilation=dilation,
                groups=groups,
                bias=False,
            ),
            bn=nn.BatchNorm2d(outputs, eps=0.001, momentum=0.03),
        )
        if activate:
            layers["act"] = nn.SiLU()
        super().__init__(layers)


class Bottleneck(nn.Module):
    def __init__(self, width: int, residual: bool) -> None:
        super().__init__()
        self.convs = nn.Sequential(CBS(width, width), CBS(width, width, 3))
        self.residual = residual

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.convs(x)
        return x + y if self.residual else y


class CSP(nn.Module):
    """Half of the channels go through bottlenecks, half go round. YOLOv5 calls it C3."""

    def __init__(self, inputs: int, outputs: int, depth: int, *, residual: bool = False) -> None:
        super().__init__()
        half = outputs // 2
        self.through = nn.Sequential(
            CBS(inputs, half), *(Bottleneck(half, residual) for _ in range(depth))
        )
        self.around = CBS(inputs, half)
        self.merge = CBS(outputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.merge(torch.cat([self.through(x), self.around(x)], 1))
        return y


def start_at(conv: nn.Conv2d, bias: float = 0.0) -> nn.Conv2d:
    """Make `conv` give `bias` whatever it sees, until it has learnt better."""
    nn.init.zeros_(conv.weight)
    if conv.bias is not None:
        nn.init.constant_(conv.bias, bias)
    return conv
