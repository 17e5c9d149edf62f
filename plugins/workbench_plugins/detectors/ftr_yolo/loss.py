"""Varifocal loss on the classes; CIoU and distribution focal loss on the boxes."""

import torch
from torch import Tensor

from workbench.nn.assign import Rule, assign
from workbench.nn.losses import complete_iou, distribution_focal, varifocal
from workbench.nn.network import Targets
from workbench_plugins.detectors.ftr_yolo.head import Output


def ftr_loss(output: Output, truths: Targets, rule: Rule) -> Tensor:
    boxes, cells = output.boxes(), output.cells
    wanted = assign(rule, output.classes.sigmoid(), boxes, cells, truths)
    classes = (varifocal(output.classes, wanted.scores).sum(2) * wanted.counted).sum()

    pictures, chosen = wanted.likely_positives(truths)
    quality = wanted.quality[pictures, chosen]
    true, centres = wanted.boxes[pictures, chosen], cells.centres[chosen]
    distances = torch.cat([centres - true[..., :2], true[..., 2:] - centres], 2)
    overlap = complete_iou(boxes[pictures, chosen], true)
    sides = distribution_focal(
        output.sides[pictures, chosen].log_softmax(3), distances / cells.strides[chosen]
    )
    places = (quality * (2.5 * overlap + 0.5 * sides.mean(2))).sum()
    return (classes + places) / quality.sum().clamp_min(1)
