"""YOLOX's loss: squared IoU, objectness and classes, over SimOTA's positives."""

from torch import Tensor

from workbench.api.model import Targets
from workbench.nn.assign import assign, sim_ota
from workbench.nn.losses import cross_entropy, iou
from workbench_plugins.detectors.gfcd_yoloxs.head import Output


def yolox_loss(output: Output, targets: Targets) -> Tensor:
    boxes = output.boxes()
    assigned = assign(sim_ota, output.scores().sqrt(), boxes, output.anchors, targets)
    positive = assigned.positive.float()
    box_loss = 1 - iou(boxes, assigned.boxes).square()
    classes = cross_entropy(output.classes, assigned.scores).sum(2)
    objectness = cross_entropy(output.objectness[..., 0], positive)
    total: Tensor = (positive * (5 * box_loss + classes) + assigned.counted * objectness).sum()
    return total / positive.sum().clamp_min(1)
