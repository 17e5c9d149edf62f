"""The ITAP head: classes and box sides from separate branches, without objectness."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from workbench.nn.anchors import AnchorPoints, anchor_points, flatten_levels
from workbench.nn.blocks import CBS, RARE, start_at
from workbench_plugins.detectors.ftr_yolo.blocks import ESE

BINS = 17
"""A side lies 0 to 16 strides from its cell."""


class Output(NamedTuple):
    classes: Tensor
    """Pictures × cells × classes, as logits."""
    sides: Tensor
    """Pictures × cells × 4 × BINS: logits of the distances left, up, right and down."""
    cells: AnchorPoints

    def boxes(self) -> Tensor:
        steps = torch.arange(BINS, device=self.sides.device).float()
        distances = (self.sides.softmax(3) * steps).sum(3) * self.cells.strides
        centres = self.cells.centres
        return torch.cat([centres - distances[..., :2], centres + distances[..., 2:]], 2)


class Level(nn.Module):
    def __init__(self, width: int, classes: int, *, itap: bool) -> None:
        super().__init__()
        self.itap = itap
        if itap:
            self.class_branch = nn.Sequential(ESE(width), CBS(width, width))
            self.box_branch = nn.Sequential(ESE(width), CBS(width, width))
        self.classes = start_at(nn.Conv2d(width, classes, 3, padding=1), RARE)
        self.sides = start_at(nn.Conv2d(width, 4 * BINS, 3, padding=1), 1.0)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        if self.itap:
            return self.classes(x + self.class_branch(x)), self.sides(self.box_branch(x))
        return self.classes(x), self.sides(x)


class Head(nn.Module):
    def __init__(self, widths: Sequence[int], classes: int, *, itap: bool) -> None:
        super().__init__()
        self.levels = nn.ModuleList(Level(width, classes, itap=itap) for width in widths)

    def forward(self, features: Sequence[Tensor]) -> Output:
        maps = [level(x) for level, x in zip(self.levels, features, strict=True)]
        classes, sides = map(flatten_levels, zip(*maps, strict=True))
        return Output(classes, sides.reshape(sides.shape[0], -1, 4, BINS), anchor_points(features))
