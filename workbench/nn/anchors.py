"""The anchor points of a head's feature maps, one for each position, laid out in one row."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

STRIDES = (8, 16, 32)


class AnchorPoints(NamedTuple):
    centres: Tensor
    """Anchors × 2: x and y, in pixels of the input."""
    strides: Tensor
    """Anchors × 1."""


def positions(feature: Tensor) -> tuple[Tensor, Tensor]:
    """The column and the row of each position of a feature map, row by row."""
    height, width = feature.shape[2:]
    columns = torch.arange(width, device=feature.device).float()
    rows = torch.arange(height, device=feature.device).float()
    return (
        columns[None].expand(height, width).flatten(),
        rows[:, None].expand(height, width).flatten(),
    )


def anchor_points(features: Sequence[Tensor], strides: Sequence[int] = STRIDES) -> AnchorPoints:
    centres = [
        (torch.stack(positions(feature), 1) + 0.5) * stride
        for feature, stride in zip(features, strides, strict=True)
    ]
    steps = [
        torch.ones_like(level[:, :1]) * stride
        for level, stride in zip(centres, strides, strict=True)
    ]
    return AnchorPoints(torch.cat(centres), torch.cat(steps))


def flatten_levels(maps: Sequence[Tensor]) -> Tensor:
    """Batch × anchors × channels, in the order of `anchor_points` and in full precision."""
    return torch.cat([level.flatten(2).transpose(1, 2) for level in maps], 1).float()


def inside(centres: Tensor, boxes: Tensor) -> Tensor:
    """Batch × boxes × anchors: whether the anchor point lies in the box."""
    x, y = centres.unbind(1)
    left, top, right, bottom = boxes[..., None].unbind(2)
    return (x > left) & (x < right) & (y > top) & (y < bottom)
