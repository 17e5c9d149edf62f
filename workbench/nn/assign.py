"""Label assignment: decides which anchors learn which target.

Every shape here follows from the input's shapes, never from its values, so a GPU works
through a whole step without synchronising.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from workbench.api.model import Targets
from workbench.nn.anchors import AnchorPoints, inside
from workbench.nn.losses import iou

TOP_K = 13
"""No rule gives a target more anchors than this."""

PAIRS = 8_000_000
"""Target and anchor pairs weighed at once, 32 MB a table. A crowded batch is taken in chunks."""

Rule = Callable[[Tensor, Tensor, AnchorPoints, Targets], tuple[Tensor, Tensor, Tensor]]
"""From scores and boxes, for each anchor: whether it has a target, which one, and its quality."""


class Assignment(NamedTuple):
    """Each field is batch × anchors, or starts so."""

    positive: Tensor
    owner: Tensor
    """The index of the anchor's target."""
    boxes: Tensor
    """The box of the anchor's target. It means nothing where the anchor is not positive."""
    quality: Tensor
    """The score that the anchor should give its target's class; 0 where it is not positive."""
    scores: Tensor
    """The quality, at the class's index in a last axis of zeros."""
    counted: Tensor
    """False for the anchors in ignore regions, unless a target has claimed them."""

    def likely_positives(self, targets: Targets) -> tuple[Tensor, Tensor]:
        """An index of as many anchors as there can be positives, the best first.

        Only positives have a box to learn. This skips most of the others, and needs no count
        from the device.
        """
        batch_size, count = self.quality.shape
        chosen = self.quality.topk(min(TOP_K * targets.boxes.shape[1], count)).indices
        return torch.arange(batch_size, device=chosen.device)[:, None], chosen


@torch.no_grad()
def assign(
    rule: Rule, scores: Tensor, boxes: Tensor, anchors: AnchorPoints, targets: Targets
) -> Assignment:
    batch_size, count, _ = scores.shape
    chunk_size = max(1, PAIRS // (count * targets.boxes.shape[1]))
    chunks = [slice(start, start + chunk_size) for start in range(0, batch_size, chunk_size)]
    results = [rule(scores[chunk], boxes[chunk], anchors, targets.rows(chunk)) for chunk in chunks]
    positive, owner, quality = (torch.cat(column) for column in zip(*results, strict=True))
    quality = torch.where(positive, quality, 0)
    classes = targets.classes.gather(1, owner)
    return Assignment(
        positive=positive,
        owner=owner,
        boxes=targets.boxes.gather(1, owner[..., None].expand(-1, -1, 4)),
        quality=quality,
        scores=torch.zeros_like(scores).scatter_(2, classes[..., None], quality[..., None]),
        counted=positive | ~inside(anchors.centres, targets.ignored).any(1),
    )


def task_aligned(
    scores: Tensor, boxes: Tensor, anchors: AnchorPoints, targets: Targets
) -> tuple[Tensor, Tensor, Tensor]:
    """TAL: a target takes the 13 anchors inside it that are best at class and box together."""
    overlap = iou(targets.boxes[:, :, None], boxes[:, None])
    # A target that fits between the finest anchors would otherwise never be learnt.
    centres, min_radius = _centres(targets), anchors.strides.min() * 0.51
    grown = torch.cat(
        [
            torch.minimum(targets.boxes[..., :2], centres - min_radius),
            torch.maximum(targets.boxes[..., 2:], centres + min_radius),
        ],
        2,
    )
    eligible = inside(anchors.centres, grown) & targets.real[..., None]
    alignment = torch.where(eligible, _target_class_scores(scores, targets) * overlap**6, -1)
    best = alignment.topk(min(TOP_K, alignment.shape[2])).indices
    claimed = torch.zeros_like(eligible).scatter_(2, best, True) & eligible

    owner = torch.where(claimed, overlap, -1).max(1, keepdim=True).indices
    won = torch.zeros_like(claimed).scatter_(1, owner, True) & claimed
    alignment, overlap = alignment * won, overlap * won
    # The sixth power of a small box's first overlaps is far below the usual 1e-9.
    quality = alignment / alignment.amax(2, keepdim=True).clamp_min(1e-30)
    quality = quality * overlap.amax(2, keepdim=True)
    return won.any(1), owner[:, 0], quality.gather(1, owner)[:, 0]


def sim_ota(
    scores: Tensor, boxes: Tensor, anchors: AnchorPoints, targets: Targets
) -> tuple[Tensor, Tensor, Tensor]:
    """SimOTA: a target takes its cheapest anchors, and more of them the better they already fit."""
    real = targets.real[..., None]
    within = inside(anchors.centres, targets.boxes)
    x, y = _centres(targets)[..., None].unbind(2)
    anchor_x, anchor_y = anchors.centres.unbind(1)
    radius = 2.5 * anchors.strides[:, 0]
    near = ((anchor_x - x).abs() < radius) & ((anchor_y - y).abs() < radius)
    eligible = ((within | near) & real).any(1, keepdim=True) & real
    overlap = iou(targets.boxes[:, :, None], boxes[:, None]) * eligible

    # Cross-entropy against a one-hot row is that against zeros, less the true class's logit.
    # So no table of targets × anchors × classes is needed.
    scores = scores.clamp(1e-7, 1 - 1e-7)
    cost = -(-scores).log1p().sum(2)[:, None] - _target_class_scores(scores.logit(), targets)
    cost = cost - 3 * (overlap + 1e-8).log() + 1e5 * ~(within & near)
    cost = torch.where(eligible, cost, torch.inf)

    max_k = min(10, cost.shape[2])
    dynamic_k = overlap.topk(max_k).values.sum(2, keepdim=True).floor().clamp_min(1)
    cheapest = cost.topk(max_k, largest=False).indices
    taken = torch.arange(max_k, device=cost.device) < dynamic_k
    claimed = torch.zeros_like(eligible).scatter_(2, cheapest, taken) & eligible
    owner = torch.where(claimed, cost, torch.inf).min(1, keepdim=True).indices
    return claimed.any(1), owner[:, 0], overlap.gather(1, owner)[:, 0]


def _centres(targets: Targets) -> Tensor:
    return (targets.boxes[..., :2] + targets.boxes[..., 2:]) / 2


def _target_class_scores(scores: Tensor, targets: Targets) -> Tensor:
    """Batch × targets × anchors: what each anchor gives to each target's class."""
    index = targets.classes[..., None].expand(-1, -1, scores.shape[1])
    return scores.transpose(1, 2).gather(1, index)
