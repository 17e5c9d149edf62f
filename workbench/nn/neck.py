"""The top-down, then bottom-up pass over three feature maps (FPN and PAN)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from workbench.nn.blocks import CBS, CSP

WIDTHS = (128, 256, 512)
"""Of a neck's outputs, at strides 8, 16 and 32."""


class Neck(nn.Module):
    """The wiring alone. Each argument is the block that makes the node of that name."""

    def __init__(
        self,
        *,
        t5: nn.Module,
        t4: nn.Module,
        p3: nn.Module,
        down3: nn.Module,
        p4: nn.Module,
        down4: nn.Module,
        p5: nn.Module,
    ) -> None:
        super().__init__()
        self.t5, self.t4, self.p3 = t5, t4, p3
        self.down3, self.p4, self.down4, self.p5 = down3, p4, down4, p5

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        c3, c4, c5 = features
        t5 = self.t5(c5)
        t4 = self.t4(torch.cat([_upsample(t5), c4], 1))
        p3 = self.p3(torch.cat([_upsample(t4), c3], 1))
        p4 = self.p4(torch.cat([self.down3(p3), t4], 1))
        p5 = self.p5(torch.cat([self.down4(p4), t5], 1))
        return [p3, p4, p5]


def csp_neck(inputs: Sequence[int], depth: int) -> Neck:
    """The neck that YOLOv5 and YOLOX have in common."""
    c3, c4, c5 = inputs
    return Neck(
        t5=CBS(c5, 256),
        t4=nn.Sequential(CSP(256 + c4, 256, depth), CBS(256, 128)),
        p3=CSP(128 + c3, 128, depth),
        down3=CBS(128, 128, 3, 2),
        p4=CSP(256, 256, depth),
        down4=CBS(256, 256, 3, 2),
        p5=CSP(512, 512, depth),
    )


def _upsample(x: Tensor) -> Tensor:
    y: Tensor = functional.interpolate(x, scale_factor=2.0, mode="nearest")
    return y
