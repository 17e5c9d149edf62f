"""The part that learns: where objects are, and which class each is."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from workbench.nn.anchors import AnchorPoints, anchor_points, flatten_levels
from workbench.nn.blocks import CBS
from workbench.nn.losses import iou
from workbench_plugins.detectors.quick.extent_attention import ExtentAttention

BINS = 16
_WIDE, _FINE = 96, 64


class Output(NamedTuple):
    logits_map: Tensor
    """Batch × (1 + 4 × BINS) × rows × columns: logits of objectness, then of the distances."""
    classes: Tensor
    """A map of logits, as coarse as the tokens."""
    anchors: AnchorPoints
    regression_range: float
    """The last bin's distance. Bins grow with the square, so small boxes get fine ones."""

    def flatten(self) -> tuple[Tensor, Tensor, Tensor]:
        """For each anchor: the logits of objectness and of the four distances, and the box."""
        row = flatten_levels([self.logits_map])
        distance_logits = row[..., 1:].reshape(row.shape[0], -1, 4, BINS)
        bins = (torch.arange(BINS, device=row.device) / (BINS - 1)).square() * self.regression_range
        distances, centres = (distance_logits.softmax(3) * bins).sum(3), self.anchors.centres
        return (
            row[..., :1],
            distance_logits,
            torch.cat([centres - distances[..., :2], centres + distances[..., 2:]], 2),
        )

    def with_mirror(self, mirrored: "Output") -> "Output":  # not translated
        """The mean of this and what was seen in the mirrored image."""
        objectness, left, up, right, down = mirrored.logits_map.flip(3).split([1, *[BINS] * 4], 1)
        logits_map = (self.logits_map + torch.cat([objectness, right, up, left, down], 1)) / 2
        return self._replace(
            logits_map=logits_map, classes=(self.classes + mirrored.classes.flip(3)) / 2
        )

    def box_voting(self, objectness: Tensor, boxes: Tensor) -> Tensor:
        """Each box moves to the mean of its neighbours', weighted by confidence and IoU."""
        shape = self.logits_map.shape[0], *self.logits_map.shape[2:], 5
        grid = torch.cat([boxes, objectness], 2).reshape(shape)
        padded = functional.pad(grid, (0, 0, 1, 1, 1, 1))
        spans = slice(-2), slice(1, -1), slice(2, None)
        around = torch.stack([padded[:, rows, columns] for rows in spans for columns in spans])
        weights = (iou(around[..., :4], grid[..., :4]) ** 4 * around[..., 4].square())[..., None]
        mean = (weights * around[..., :4]).sum(0) + 1e-12 * grid[..., :4]
        return (mean / (weights.sum(0) + 1e-12)).flatten(1, 2)

    def classes_of(self, boxes: Tensor) -> Tensor:
        """Each box's logits: the mean of nine points in its middle half."""
        steps = torch.arange(9, device=boxes.device)
        shares = torch.stack([steps % 3, steps // 3], 1) / 4 + 0.25
        low, high = boxes.detach()[:, :, None, :2], boxes.detach()[:, :, None, 2:]
        extent = self.anchors.centres[-1] + self.anchors.strides[-1] / 2
        grid = (low + (high - low) * shares) / extent * 2 - 1
        return (
            functional.grid_sample(
                self.classes, grid, mode="bilinear", padding_mode="border", align_corners=False
            )
            .mean(3)
            .transpose(1, 2)
        )


def _linear(inputs: int, outputs: int) -> CBS:
    return CBS(inputs, outputs, activate=False)


class Head(nn.Module):
    """Classes come from a linear probe of the tokens, which a few hundred photos cannot overfit."""

    def __init__(
        self,
        tokens: int,
        summary: int,
        fine: Sequence[int],
        classes: int,
        regression_range: float,
        *,
        dropout: float,
    ) -> None:
        """`fine` has the widths of further features at strides 8 and 16, if there are any."""
        super().__init__()
        self.regression_range, self.stride = regression_range, 8 if fine else 16
        self.dropout = dropout
        self.from_tokens = _linear(tokens, _WIDE)
        self.body = nn.ModuleList(CBS(_WIDE, _WIDE, 3, dilation=rate) for rate in (1, 2, 4))
        # Stored weights know the attention layers by this name.
        self.belonging = nn.ModuleList(ExtentAttention(_WIDE) for _ in range(0 if fine else 2))
        if fine[1:]:
            self.from_coarse = _linear(fine[1], _WIDE)
        if fine:
            self.from_fine = _linear(fine[0], _FINE)
            self.up = nn.Sequential(_linear(_WIDE, 4 * _FINE), nn.PixelShuffle(2))
            self.sharpen = CBS(_FINE, _FINE, 3)
        self.out = nn.Conv2d(_FINE if fine else _WIDE, 1 + 4 * BINS, 1)
        self.out.bias = nn.Parameter(
            torch.cat([torch.tensor([-4.0]), (-0.15 * torch.arange(BINS)).repeat(4)])
        )
        self.probe, self.context = nn.Linear(tokens, classes), nn.Linear(summary, classes)
        nn.init.normal_(self.out.weight, std=0.006)
        for layer in (self.probe, self.context):
            nn.init.zeros_(layer.weight)

    def forward(self, features: Sequence[Tensor]) -> Output:
        tokens, summary, *fine = features
        tokens = functional.dropout2d(tokens, self.dropout, self.training)
        x = self.from_tokens(tokens)
        if fine[1:]:
            x = functional.interpolate(x, fine[1].shape[2:], mode="bilinear")
            x = x + self.from_coarse(functional.dropout2d(fine[1], self.dropout, self.training))
        for conv, attention in zip_longest(self.body, self.belonging):
            x = x + conv(x)
            x = attention(x) if attention else x
        if fine:
            x = self.up(x) + self.from_fine(fine[0])
            x = x + self.sharpen(x)
        context = self.context(functional.dropout(summary, self.dropout, self.training))
        classes = self.probe(tokens.permute(0, 2, 3, 1)) + context[:, None, None]
        return Output(
            self.out(x),
            classes.permute(0, 3, 1, 2).float() / 4,
            anchor_points([x], [self.stride]),
            self.regression_range,
        )
