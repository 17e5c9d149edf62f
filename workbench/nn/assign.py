"""Decides which cells answer for which truths.

Every shape here follows from the input's shapes, never from its values, so a GPU works
through a whole step without reporting back.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from workbench.nn.anchors import AnchorPoints, inside
from workbench.nn.losses import iou
from workbench.nn.network import Targets

MOST_CELLS = 13
"""No rule gives a truth more cells than this."""

PAIRS = 8_000_000
"""Truth and cell pairs weighed at once, 32 MB a table. A crowded batch is taken in parts."""

Rule = Callable[[Tensor, Tensor, AnchorPoints, Targets], tuple[Tensor, Tensor, Tensor]]
"""From scores and boxes, for each cell: whether it has a truth, which one, and its quality."""


class Assignment(NamedTuple):
    """Each field is pictures × cells, or starts so."""

    positive: Tensor
    owner: Tensor
    """The position of the cell's truth."""
    boxes: Tensor
    """The corners of the cell's truth. They mean nothing where the cell is not positive."""
    quality: Tensor
    """The score that the cell should give its truth's class; 0 where it is not positive."""
    scores: Tensor
    """The quality, at the class's place in a last axis of zeros."""
    counted: Tensor
    """False for the cells of ignore regions, unless a truth has claimed them."""

    def likely_positives(self, truths: Targets) -> tuple[Tensor, Tensor]:
        """An index of as many cells as there can be positives, the best first.

        Only positives have a box to learn. This skips most of the others, and needs no count
        from the device.
        """
        pictures, count = self.quality.shape
        chosen = self.quality.topk(min(MOST_CELLS * truths.boxes.shape[1], count)).indices
        return torch.arange(pictures, device=chosen.device)[:, None], chosen


@torch.no_grad()
def assign(
    rule: Rule, scores: Tensor, boxes: Tensor, cells: AnchorPoints, truths: Targets
) -> Assignment:
    pictures, count, _ = scores.shape
    together = max(1, PAIRS // (count * truths.boxes.shape[1]))
    parts = [
        rule(scores[part], boxes[part], cells, Targets(*(field[part] for field in truths)))
        for part in (slice(start, start + together) for start in range(0, pictures, together))
    ]
    positive, owner, quality = (torch.cat(column) for column in zip(*parts, strict=True))
    quality = torch.where(positive, quality, 0)
    classes = truths.classes.gather(1, owner)
    return Assignment(
        positive,
        owner,
        truths.boxes.gather(1, owner[..., None].expand(-1, -1, 4)),
        quality,
        torch.zeros_like(scores).scatter_(2, classes[..., None], quality[..., None]),
        positive | ~inside(cells.centres, truths.ignored).any(1),
    )


def task_aligned(
    scores: Tensor, boxes: Tensor, cells: AnchorPoints, truths: Targets
) -> tuple[Tensor, Tensor, Tensor]:
    """TAL: a truth takes the 13 cells inside it that are best at class and place together."""
    overlap = iou(truths.boxes[:, :, None], boxes[:, None])
    # A truth that fits between the centres of the finest cells would otherwise never be learnt.
    middles, reach = _middles(truths), cells.strides.min() * 0.51
    grown = torch.cat(
        [
            torch.minimum(truths.boxes[..., :2], middles - reach),
            torch.maximum(truths.boxes[..., 2:], middles + reach),
        ],
        2,
    )
    eligible = inside(cells.centres, grown) & truths.real[..., None]
    alignment = torch.where(eligible, _of_true_class(scores, truths) * overlap**6, -1)
    best = alignment.topk(min(MOST_CELLS, alignment.shape[2])).indices
    claimed = torch.zeros_like(eligible).scatter_(2, best, True) & eligible

    owner = torch.where(claimed, overlap, -1).max(1, keepdim=True).indices
    won = torch.zeros_like(claimed).scatter_(1, owner, True) & claimed
    alignment, overlap = alignment * won, overlap * won
    # The sixth power of a small box's first overlaps is far below the usual 1e-9.
    quality = alignment / alignment.amax(2, keepdim=True).clamp_min(1e-30)
    quality = quality * overlap.amax(2, keepdim=True)
    return won.any(1), owner[:, 0], quality.gather(1, owner)[:, 0]


def sim_ota(
    scores: Tensor, boxes: Tensor, cells: AnchorPoints, truths: Targets
) -> tuple[Tensor, Tensor, Tensor]:
    """SimOTA: a truth takes its cheapest cells, and more of them the better they already fit."""
    real = truths.real[..., None]
    within = inside(cells.centres, truths.boxes)
    x, y = _middles(truths)[..., None].unbind(2)
    radius = 2.5 * cells.strides[:, 0]
    near = ((cells.centres[:, 0] - x).abs() < radius) & ((cells.centres[:, 1] - y).abs() < radius)
    eligible = ((within | near) & real).any(1, keepdim=True) & real
    overlap = iou(truths.boxes[:, :, None], boxes[:, None]) * eligible

    # Cross-entropy against a one-hot row is that against zeros, less the true class's logit.
    # So no table of truths × cells × classes is needed.
    scores = scores.clamp(1e-7, 1 - 1e-7)
    cost = -(-scores).log1p().sum(2)[:, None] - _of_true_class(scores.logit(), truths)
    cost = cost - 3 * (overlap + 1e-8).log() + 1e5 * ~(within & near)
    cost = torch.where(eligible, cost, torch.inf)

    most = min(10, cost.shape[2])
    wanted = overlap.topk(most).values.sum(2, keepdim=True).floor().clamp_min(1)
    cheapest = cost.topk(most, largest=False).indices
    taken = torch.arange(most, device=cost.device) < wanted
    claimed = torch.zeros_like(eligible).scatter_(2, cheapest, taken) & eligible
    owner = torch.where(claimed, cost, torch.inf).min(1, keepdim=True).indices
    return claimed.any(1), owner[:, 0], overlap.gather(1, owner)[:, 0]


def _middles(truths: Targets) -> Tensor:
    return (truths.boxes[..., :2] + truths.boxes[..., 2:]) / 2


def _of_true_class(scores: Tensor, truths: Targets) -> Tensor:
    """Pictures × truths × cells: what each cell gives to each truth's class."""
    wanted = truths.classes[..., None].expand(-1, -1, scores.shape[1])
    return scores.transpose(1, 2).gather(1, wanted)
