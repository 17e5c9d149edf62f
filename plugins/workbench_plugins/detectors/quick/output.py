"""What the heads of `quick` give: a distribution over bins for each edge of each anchor's box."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from workbench.nn.anchors import AnchorPoints, flatten_levels
from workbench.nn.losses import iou
from workbench_plugins.detectors.probe import logits_in_boxes

BINS = 16


def output_layer(inputs: int) -> nn.Conv2d:
    """Gives `Output.logits_map`. At first, objectness is low and boxes are small."""
    layer = nn.Conv2d(inputs, 1 + 4 * BINS, 1)
    nn.init.normal_(layer.weight, std=0.006)
    distances = (-0.15 * torch.arange(BINS)).repeat(4)
    layer.bias = nn.Parameter(torch.cat([torch.tensor([-4.0]), distances]))
    return layer


class Output(NamedTuple):
    logits_map: Tensor
    """Batch × (1 + 4 × BINS) × rows × columns: logits of objectness, then of the distances."""
    classes: Tensor
    """A map of logits, as coarse as the tokens."""
    anchors: AnchorPoints
    regression_range: float
    """The last bin's distance. Bins grow with the square, so small boxes get fine ones."""
    hidden: Tensor
    """The features from which `logits_map` was made."""
    mask_logits: Tensor | None = None
    """At `MASK_STRIDE`, where severity is learned: of the organs and, in detail, the lesions."""
    small_classes: Tensor | None = None
    """From an overview: like `classes`, for the boxes that are too small to be found in it."""
    class_grid: int = 3
    """A box's class is read at this many points each way."""

    @property
    def extent(self) -> Tensor:
        """The image's width and height."""
        return self.anchors.centres[-1] + self.anchors.strides[-1] / 2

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
        classes, mask_logits = (self.classes + mirrored.classes.flip(3)) / 2, self.mask_logits
        if mask_logits is not None and mirrored.mask_logits is not None:
            mask_logits = (mask_logits + mirrored.mask_logits.flip(3)) / 2
        return self._replace(logits_map=logits_map, classes=classes, mask_logits=mask_logits)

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
        return logits_in_boxes(self.classes, boxes, self.extent, self.class_grid)
