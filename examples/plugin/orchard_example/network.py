"""Five convolutions, and for each cell of 8 pixels a box and a score for each class."""

import torch
from torch import Tensor, nn

from workbench.domain.recipe import Switches
from workbench.nn.anchors import AnchorPoints, anchor_points, flatten_levels
from workbench.nn.assign import assign, task_aligned
from workbench.nn.blocks import CBS, start_at
from workbench.nn.losses import complete_iou, varifocal
from workbench.nn.network import Network, Targets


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
        boxes, logits, _ = _parts(output)
        return boxes, logits.sigmoid()

    def loss(self, output: Tensor, truths: Targets) -> Tensor:
        boxes, logits, cells = _parts(output)
        wanted = assign(task_aligned, logits.sigmoid(), boxes, cells, truths)
        naming = varifocal(logits, wanted.scores).sum(2) * wanted.counted
        placing = complete_iou(boxes, wanted.boxes) * wanted.quality
        return (naming + 2 * placing).sum() / wanted.quality.sum().clamp_min(1)


def _parts(output: Tensor) -> tuple[Tensor, Tensor, AnchorPoints]:
    row, cells = flatten_levels([output]), anchor_points([output], [8])
    reach = 96 * row[..., :4].sigmoid()
    boxes = torch.cat([cells.centres - reach[..., :2], cells.centres + reach[..., 2:]], 2)
    return boxes, row[..., 4:], cells


def build(classes: int, switches: Switches) -> Tiny:
    return Tiny(classes, int(switches["width"]))
