"""The loss and the decoding that all networks of `quick` share."""

import torch
from torch import Tensor
from torch.nn import functional

from workbench.api.model import Targets
from workbench.nn.assign import assign, task_aligned
from workbench.nn.losses import complete_iou, cross_entropy, distribution_focal
from workbench.nn.network import Network
from workbench_plugins.detectors.quick.output import BINS, Output


class QuickNetwork(Network[Output]):
    """Objects are found whatever their class, and a softmax then shares each among the classes."""

    def decode(self, output: Output) -> tuple[Tensor, Tensor]:
        logits, _, boxes = output.flatten()
        objectness = logits.sigmoid()
        scores = objectness * output.classes_of(boxes).softmax(2)
        return output.box_voting(objectness, boxes), scores

    def loss(self, output: Output, targets: Targets) -> Tensor:
        logits, distance_logits, boxes = output.flatten()
        objectness = logits.sigmoid()
        class_agnostic = targets._replace(classes=torch.zeros_like(targets.classes))
        assigned = assign(task_aligned, objectness, boxes, output.anchors, class_agnostic)
        objectness_loss = (
            cross_entropy(logits, assigned.scores) * (objectness - assigned.scores).square()
        )

        positives = assigned.likely_positives(targets)
        quality, target_boxes, centres = (
            assigned.quality[positives],
            assigned.boxes[positives],
            output.anchors.centres[positives[1]],
        )
        distances = torch.cat(
            [centres - target_boxes[..., :2], target_boxes[..., 2:] - centres], 2
        ).clamp_min(0)
        dfl = distribution_focal(
            distance_logits[positives].log_softmax(3),
            (distances / output.regression_range).sqrt() * (BINS - 1),
        )
        # On the CPU, grid_sample's backward pass crashes the process at a position that is NaN.
        class_loss = functional.cross_entropy(
            output.classes_of(boxes[positives].nan_to_num()).transpose(1, 2),
            targets.classes.gather(1, assigned.owner[positives]),
            reduction="none",
            label_smoothing=0.05,
        )
        positive_loss = (
            2.5 * complete_iou(boxes[positives], target_boxes)
            + 0.5 * dfl.mean(2)
            + 0.5 * class_loss
        )
        total = (objectness_loss[..., 0] * assigned.counted).sum() + (quality * positive_loss).sum()
        return total / quality.sum().clamp_min(1)
