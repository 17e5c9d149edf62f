"""Overlaps and loss terms. Boxes are corners in the last axis, and the other axes broadcast."""

import math

import torch
from torch import Tensor
from torch.nn import functional

_TINY = 1e-7


def iou(first: Tensor, second: Tensor) -> Tensor:
    left1, top1, right1, bottom1 = first.unbind(-1)
    left2, top2, right2, bottom2 = second.unbind(-1)
    width = (torch.minimum(right1, right2) - torch.maximum(left1, left2)).relu()
    height = (torch.minimum(bottom1, bottom2) - torch.maximum(top1, top2)).relu()
    shared = width * height
    both = (right1 - left1) * (bottom1 - top1) + (right2 - left2) * (bottom2 - top2)
    return shared / (both - shared + _TINY)


def complete_iou(boxes: Tensor, truths: Tensor) -> Tensor:
    """The CIoU loss: lack of overlap, distance between centres and difference in shape."""
    low, high = boxes[..., :2], boxes[..., 2:]
    true_low, true_high = truths[..., :2], truths[..., 2:]
    miss = 1 - iou(boxes, truths)
    apart = ((low + high - true_low - true_high) / 2).square().sum(-1)
    diagonal = (torch.maximum(high, true_high) - torch.minimum(low, true_low)).square().sum(-1)
    shape = ((_slant(true_high - true_low) - _slant(high - low)) * (2 / math.pi)).square()
    trade = (shape / (miss + shape + _TINY)).detach()
    loss: Tensor = miss + apart / (diagonal + _TINY) + trade * shape
    return loss


def _slant(sizes: Tensor) -> Tensor:
    return torch.atan(sizes[..., 0] / (sizes[..., 1] + _TINY))


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Binary, and for each element."""
    return functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")


def varifocal(logits: Tensor, targets: Tensor) -> Tensor:
    """Good positives and confident mistakes count most."""
    weights = torch.where(targets > 0, targets, 0.75 * logits.sigmoid().square())
    return weights * cross_entropy(logits, targets)


def distribution_focal(log_shares: Tensor, distances: Tensor) -> Tensor:
    """Pulls each distribution towards the two whole numbers on either side of its distance."""
    distances = distances.clamp(0, log_shares.shape[-1] - 1.01)[..., None]
    below = distances.floor()
    pair = log_shares.gather(-1, torch.cat([below, below + 1], -1).long())
    return -torch.lerp(pair[..., 0], pair[..., 1], (distances - below)[..., 0])
