"""Fits a paper's neck to one map of a pretrained backbone, and to a training of minutes."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from workbench.nn.blocks import CBS
from workbench.nn.neck import Neck
from workbench.nn.network import Backbone


class Pyramid(Backbone):
    """From a `stride` of 16, the neck and head do a quarter of their usual work."""

    widths = (128, 256, 256)

    def __init__(self, inputs: int, stride: int) -> None:
        super().__init__()
        self.strides = (stride, 2 * stride, 4 * stride)
        self.stem = CBS(inputs, self.widths[0], activate=False)
        self.stages = nn.ModuleList(
            nn.Sequential(nn.AvgPool2d(2), CBS(*self.widths[n : n + 2])) for n in (0, 1)
        )

    def forward(self, finest: Tensor) -> list[Tensor]:
        rows, columns = finest.shape[2:]
        padding = 0, (columns + 3) // 4 * 4 - columns, 0, (rows + 3) // 4 * 4 - rows
        features = [functional.pad(self.stem(finest), padding)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features


class ResidualNeck(nn.Module):
    """Adds a neck's inputs to its outputs, which start small, so that the head learns at once."""

    def __init__(self, neck: Neck) -> None:
        super().__init__()
        self.neck = neck
        for block in (neck.p3, neck.p4, neck.p5):
            nn.init.constant_(block.get_parameter("merge.bn.weight"), 0.1)

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        (c3, c4, c5), (p3, p4, p5) = features, self.neck(features)
        return [p3 + c3, p4 + c4, p5 + torch.cat([c5, c5], 1)]
