"""Five convolutions, and for every 8 × 8 pixels a box and a score for each class."""

import torch
from torch import Tensor, nn

from workbench.api.model import Targets
from workbench.domain.recipe import Switches
from workbench.nn.anchors import AnchorPoints, anchor_points, flatten_levels
from workbench.nn.assign import assign, task_aligned
from workbench.nn.blocks import CBS, start_at
from workbench.nn.losses import complete_iou, varifocal
from workbench.nn.network import Network


class Tiny(Network[Tensor]):
    def __init__(self, classes: int, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(CBS(inputs, width, 3, 2) for inputs in (3, width, width)),
            CBS(width, width, 3, dilation=2),
            start_at(nn.Conv2d(width, 4 + classes, 1), -2.0),
        )

    def forward(self, images: Tensor) -> Tensor:
        output: Tensor = self.layers(images)
        return output

    def decode(self, output: Tensor) -> tuple[Tensor, Tensor]:
        boxes, logits, _ = _flatten(output)
        return boxes, logits.sigmoid()

    def loss(self, output: Tensor, targets: Targets) -> Tensor:
        boxes, logits, anchors = _flatten(output)
        assigned = assign(task_aligned, logits.sigmoid(), boxes, anchors, targets)
        class_loss = varifocal(logits, assigned.scores).sum(2) * assigned.counted
        box_loss = complete_iou(boxes, assigned.boxes) * assigned.quality
        return (class_loss + 2 * box_loss).sum() / assigned.quality.sum().clamp_min(1)


def _flatten(output: Tensor) -> tuple[Tensor, Tensor, AnchorPoints]:
    row, anchors = flatten_levels([output]), anchor_points([output], [8])
    distances = 96 * row[..., :4].sigmoid()
    boxes = torch.cat(
        [anchors.centres - distances[..., :2], anchors.centres + distances[..., 2:]], 2
    )
    return boxes, row[..., 4:], anchors


def build(classes: int, switches: Switches) -> Tiny:
    return Tiny(classes, int(switches["width"]))
