"""Varifocal loss on the classes; CIoU and distribution focal loss on the boxes."""

import torch
from torch import Tensor

from workbench.api.model import Targets
from workbench.nn.assign import Rule, assign
from workbench.nn.losses import complete_iou, distribution_focal, varifocal
from workbench_plugins.detectors.ftr_yolo.head import Output


def ftr_loss(output: Output, targets: Targets, rule: Rule) -> Tensor:
    boxes, anchors = output.boxes(), output.anchors
    assigned = assign(rule, output.classes.sigmoid(), boxes, anchors, targets)
    class_loss = (varifocal(output.classes, assigned.scores).sum(2) * assigned.counted).sum()

    rows, chosen = assigned.likely_positives(targets)
    quality = assigned.quality[rows, chosen]
    target_boxes, centres = assigned.boxes[rows, chosen], anchors.centres[chosen]
    distances = torch.cat([centres - target_boxes[..., :2], target_boxes[..., 2:] - centres], 2)
    ciou = complete_iou(boxes[rows, chosen], target_boxes)
    dfl = distribution_focal(
        output.distance_logits[rows, chosen].log_softmax(3), distances / anchors.strides[chosen]
    )
    box_loss = (quality * (2.5 * ciou + 0.5 * dfl.mean(2))).sum()
    return (class_loss + box_loss) / quality.sum().clamp_min(1)
