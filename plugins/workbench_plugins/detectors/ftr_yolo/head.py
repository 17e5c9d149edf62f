"""The ITAP head: classes and box edges from separate branches, without objectness."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from workbench.nn.anchors import AnchorPoints, anchor_points, flatten_levels
from workbench.nn.blocks import CBS, PRIOR_LOGIT, start_at
from workbench_plugins.detectors.ftr_yolo.blocks import ESE

BINS = 17
"""A box's edge lies 0 to 16 strides from its anchor."""


class Output(NamedTuple):
    classes: Tensor
    """Batch × anchors × classes, as logits."""
    distance_logits: Tensor
    """Batch × anchors × 4 × BINS: logits of the distances left, up, right and down."""
    anchors: AnchorPoints

    def boxes(self) -> Tensor:
        steps = torch.arange(BINS, device=self.distance_logits.device).float()
        distances = (self.distance_logits.softmax(3) * steps).sum(3) * self.anchors.strides
        centres = self.anchors.centres
        return torch.cat([centres - distances[..., :2], centres + distances[..., 2:]], 2)


class Level(nn.Module):
    def __init__(self, width: int, classes: int, *, itap: bool) -> None:
        super().__init__()
        self.itap = itap
        if itap:
            self.class_branch = nn.Sequential(ESE(width), CBS(width, width))
            self.box_branch = nn.Sequential(ESE(width), CBS(width, width))
        self.classes = start_at(nn.Conv2d(width, classes, 3, padding=1), PRIOR_LOGIT)
        self.sides = start_at(nn.Conv2d(width, 4 * BINS, 3, padding=1), 1.0)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        if self.itap:
            return self.classes(x + self.class_branch(x)), self.sides(self.box_branch(x))
        return self.classes(x), self.sides(x)


class Head(nn.Module):
    def __init__(self, widths: Sequence[int], classes: int, *, itap: bool) -> None:
        super().__init__()
        self.levels = nn.ModuleList(Level(width, classes, itap=itap) for width in widths)

    def forward(self, features: Sequence[Tensor], strides: Sequence[int]) -> Output:
        maps = [level(x) for level, x in zip(self.levels, features, strict=True)]
        classes, edges = map(flatten_levels, zip(*maps, strict=True))
        return Output(
            classes, edges.reshape(edges.shape[0], -1, 4, BINS), anchor_points(features, strides)
        )
