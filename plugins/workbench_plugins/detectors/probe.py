"""Names boxes by a linear probe of DINOv2's tokens, which a few hundred photos cannot overfit."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def linear_probe(tokens: Tensor, summary: Tensor, probe: nn.Linear, context: nn.Linear) -> Tensor:
    """A map of class logits from the tokens, each with the whole image's added."""
    logits: Tensor = probe(tokens.permute(0, 2, 3, 1)) + context(summary)[:, None, None]
    return logits.permute(0, 3, 1, 2).float() / 4


def zeroed_linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    return layer


def logits_in_boxes(logits_map: Tensor, boxes: Tensor, extent: Tensor, count: int = 3) -> Tensor:
    """Each box's logits: the mean of `count` × `count` points in its middle half.

    `extent` is the width and height of the image that the map covers.
    """
    points = torch.arange(count**2, device=boxes.device)
    shares = (torch.stack([points % count, points // count], 1) - (count - 1) / 2) / 4 + 0.5
    low, high = boxes.detach()[:, :, None, :2], boxes.detach()[:, :, None, 2:]
    grid = (low + (high - low) * shares) / extent * 2 - 1
    sampled = functional.grid_sample(
        logits_map, grid, mode="bilinear", padding_mode="border", align_corners=False
    )
    return sampled.mean(3).transpose(1, 2)


def naming_loss(logits: Tensor, classes: Tensor, counted: Tensor) -> Tensor:
    """Cross-entropy over the `counted` boxes of a batch."""
    losses = functional.cross_entropy(
        logits.transpose(1, 2), classes, reduction="none", label_smoothing=0.05
    )
    # The boxes of one image share their surroundings, so each of many counts for less.
    weights = counted / counted.sum(1, keepdim=True).clamp_min(1).sqrt()
    return (weights * losses).sum() / weights.sum().clamp_min(1)
