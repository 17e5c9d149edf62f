"""YOLOX's decoupled head, with attention and residual edges in each branch."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from workbench.nn.anchors import AnchorPoints, anchor_points, flatten_levels
from workbench.nn.blocks import CBS, PRIOR_LOGIT
from workbench_plugins.detectors.gfcd_yoloxs.attention import ATTENTION

_WIDTH = 128


class Output(NamedTuple):
    classes: Tensor
    """Batch × anchors × classes, as logits."""
    objectness: Tensor
    """Batch × anchors × 1, as logits."""
    shapes: Tensor
    """Batch × anchors × 4, in strides: the offset from the grid corner, then the log size."""
    anchors: AnchorPoints

    def scores(self) -> Tensor:
        return self.classes.sigmoid() * self.objectness.sigmoid()

    def boxes(self) -> Tensor:
        centres = self.anchors.centres + (self.shapes[..., :2] - 0.5) * self.anchors.strides
        # No loss holds a background anchor's size, and an infinite one would spread as NaN.
        halves = self.shapes[..., 2:].clamp(max=10.0).exp() * self.anchors.strides / 2
        return torch.cat([centres - halves, centres + halves], 2)


class Branch(nn.Module):
    """The edges bring the features from before the attention, through gains that start at 0."""

    def __init__(self, attention: str, edges: int) -> None:
        super().__init__()
        self.attention = ATTENTION[attention](_WIDTH)
        self.first, self.second = CBS(_WIDTH, _WIDTH, 3), CBS(_WIDTH, _WIDTH, 3)
        self.first_gain = nn.Parameter(torch.zeros(_WIDTH)) if edges == 2 else None
        self.second_gain = nn.Parameter(torch.zeros(_WIDTH)) if edges >= 1 else None

    def forward(self, x: Tensor) -> Tensor:
        def with_edge(y: Tensor, gain: Tensor | None) -> Tensor:
            return y if gain is None else y + x * gain.to(x.dtype)[:, None, None]

        y = with_edge(self.first(self.attention(x)), self.first_gain)
        return with_edge(self.second(y), self.second_gain)


class Level(nn.Module):
    def __init__(self, inputs: int, classes: int, attention: str, edges: int) -> None:
        super().__init__()
        self.stem = CBS(inputs, _WIDTH)
        self.class_branch, self.box_branch = Branch(attention, edges), Branch(attention, edges)
        self.classes = _predictor(*[PRIOR_LOGIT] * classes)
        self.objectness = _predictor(PRIOR_LOGIT)
        # A box one stride wide barely overlaps its target, and then has next to no gradient.
        self.shapes = _predictor(0.5, 0.5, math.log(4), math.log(4))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x = self.stem(x)
        box = self.box_branch(x)
        return self.classes(self.class_branch(x)), self.objectness(box), self.shapes(box)


class Head(nn.Module):
    def __init__(self, widths: Sequence[int], classes: int, attention: str, edges: int) -> None:
        super().__init__()
        self.levels = nn.ModuleList(Level(width, classes, attention, edges) for width in widths)

    def forward(self, features: Sequence[Tensor], strides: Sequence[int]) -> Output:
        maps = [level(x) for level, x in zip(self.levels, features, strict=True)]
        classes, objectness, shapes = map(flatten_levels, zip(*maps, strict=True))
        return Output(classes, objectness, shapes, anchor_points(features, strides))


def _predictor(*biases: float) -> nn.Conv2d:
    conv = nn.Conv2d(_WIDTH, len(biases), 1)
    conv.bias = nn.Parameter(torch.tensor(biases))
    return conv
