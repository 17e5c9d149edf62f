"""Overlaps and loss terms. Boxes are corners in the last axis, and the other axes broadcast.

torchvision's `box_iou` and `complete_box_iou_loss` give NaN for the empty boxes that pad a batch,
and the latter indexes by a mask, which makes every step wait for the GPU.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

_EPS = 1e-7


def iou(first: Tensor, second: Tensor) -> Tensor:
    left1, top1, right1, bottom1 = first.unbind(-1)
    left2, top2, right2, bottom2 = second.unbind(-1)
    width = (torch.minimum(right1, right2) - torch.maximum(left1, left2)).relu()
    height = (torch.minimum(bottom1, bottom2) - torch.maximum(top1, top2)).relu()
    intersection = width * height
    areas = (right1 - left1) * (bottom1 - top1) + (right2 - left2) * (bottom2 - top2)
    return intersection / (areas - intersection + _EPS)


def complete_iou(boxes: Tensor, targets: Tensor) -> Tensor:
    """The CIoU loss: lack of overlap, distance between centres and difference in shape."""
    low, high = boxes[..., :2], boxes[..., 2:]
    target_low, target_high = targets[..., :2], targets[..., 2:]
    iou_loss = 1 - iou(boxes, targets)
    centre_distance = ((low + high - target_low - target_high) / 2).square().sum(-1)
    diagonal = (torch.maximum(high, target_high) - torch.minimum(low, target_low)).square().sum(-1)
    shape = (
        (_aspect_angle(target_high - target_low) - _aspect_angle(high - low)) * (2 / math.pi)
    ).square()
    alpha = (shape / (iou_loss + shape + _EPS)).detach()
    loss: Tensor = iou_loss + centre_distance / (diagonal + _EPS) + alpha * shape
    return loss


def _aspect_angle(sizes: Tensor) -> Tensor:
    return torch.atan(sizes[..., 0] / (sizes[..., 1] + _EPS))


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Binary, and for each element."""
    return functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")


def varifocal(logits: Tensor, targets: Tensor) -> Tensor:
    """Varifocal loss: good positives and confident mistakes count most."""
    weights = torch.where(targets > 0, targets, 0.75 * logits.sigmoid().square())
    return weights * cross_entropy(logits, targets)


def distribution_focal(log_probabilities: Tensor, distances: Tensor) -> Tensor:
    """DFL: pulls each distribution towards the two whole numbers next to its distance."""
    distances = distances.clamp(0, log_probabilities.shape[-1] - 1.01)[..., None]
    below = distances.floor()
    pair = log_probabilities.gather(-1, torch.cat([below, below + 1], -1).long())
    return -torch.lerp(pair[..., 0], pair[..., 1], (distances - below)[..., 0])
