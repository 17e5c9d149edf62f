"""Varifocal loss on the classes; CIoU and distribution focal loss on the boxes."""

import torch
from torch import Tensor

from workbench.nn.assign import MOST_CELLS, Rule, assign
from workbench.nn.losses import complete_iou, distribution_focal, varifocal
from workbench.nn.network import Truths
from workbench_plugins.detectors.ftr_yolo.head import Output


def ftr_loss(output: Output, truths: Truths, rule: Rule) -> Tensor:
    boxes, cells = output.boxes(), output.cells
    wanted = assign(rule, output.classes.sigmoid(), boxes, cells, truths)
    classes = (varifocal(output.classes, wanted.scores).sum(2) * wanted.counted).sum()

    # Only positives have a box to learn. Taking as many cells as there can be positives
    # skips most of the others, and needs no count from the device.
    most = min(MOST_CELLS * truths.boxes.shape[1], boxes.shape[1])
    quality, chosen = wanted.quality.topk(most)
    pictures = torch.arange(len(boxes), device=boxes.device)[:, None]
    true, centres = wanted.boxes[pictures, chosen], cells.centres[chosen]
    distances = torch.cat([centres - true[..., :2], true[..., 2:] - centres], 2)
    overlap = complete_iou(boxes[pictures, chosen], true)
    sides = distribution_focal(
        output.sides[pictures, chosen].log_softmax(3), distances / cells.strides[chosen]
    )
    places = (quality * (2.5 * overlap + 0.5 * sides.mean(2))).sum()
    return (classes + places) / quality.sum().clamp_min(1)
