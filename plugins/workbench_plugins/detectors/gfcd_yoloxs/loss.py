"""YOLOX's loss: squared IoU, objectness and classes, over SimOTA's positives."""

from torch import Tensor

from workbench.nn.assign import assign, sim_ota
from workbench.nn.losses import cross_entropy, iou
from workbench.nn.network import Targets
from workbench_plugins.detectors.gfcd_yoloxs.head import Output


def yolox_loss(output: Output, truths: Targets) -> Tensor:
    boxes = output.boxes()
    wanted = assign(sim_ota, output.scores().sqrt(), boxes, output.cells, truths)
    positive = wanted.positive.float()
    places = 1 - iou(boxes, wanted.boxes).square()
    classes = cross_entropy(output.classes, wanted.scores).sum(2)
    objectness = cross_entropy(output.objectness[..., 0], positive)
    total: Tensor = (positive * (5 * places + classes) + wanted.counted * objectness).sum()
    return total / positive.sum().clamp_min(1)
