"""CBAM, and the two kinds of attention that the paper compares it with.

Each gate is twice a sigmoid whose input starts at zero, so a new block changes nothing.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from workbench.nn.blocks import CBS, start_at

_RATIO = 8


def _gate(logits: Tensor) -> Tensor:
    return 2 * logits.sigmoid()


def _squeeze(width: int) -> nn.Sequential:
    narrow = width // _RATIO
    return nn.Sequential(
        nn.Conv2d(width, narrow, 1, bias=False),
        nn.ReLU(),
        start_at(nn.Conv2d(narrow, width, 1, bias=False)),
    )


class CBAM(nn.Module):
    """Weighs the channels, then the positions."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.channels = _squeeze(width)
        self.places = start_at(nn.Conv2d(2, 1, 7, padding=3, bias=False))

    def forward(self, x: Tensor) -> Tensor:
        mean, peak = x.mean((2, 3), keepdim=True), x.amax((2, 3), keepdim=True)
        x = x * _gate(self.channels(mean) + self.channels(peak))
        mean, peak = x.mean(1, keepdim=True), x.amax(1, keepdim=True)
        return x * _gate(self.places(torch.cat([mean, peak], 1)))


class SE(nn.Module):
    """Squeeze and excitation: weighs the channels by their means."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.channels = _squeeze(width)

    def forward(self, x: Tensor) -> Tensor:
        return x * _gate(self.channels(x.mean((2, 3), keepdim=True)))


class CA(nn.Module):
    """Coordinate attention: weighs each channel's rows and columns."""

    def __init__(self, width: int) -> None:
        super().__init__()
        narrow = width // _RATIO
        self.shared = CBS(width, narrow)
        self.rows = start_at(nn.Conv2d(narrow, width, 1, bias=False))
        self.columns = start_at(nn.Conv2d(narrow, width, 1, bias=False))

    def forward(self, x: Tensor) -> Tensor:
        height = x.shape[2]
        # As one strip, so that rows and columns share their batch statistics.
        strip = self.shared(torch.cat([x.mean(3), x.mean(2)], 2)[..., None])
        rows, columns = self.rows(strip[:, :, :height]), self.columns(strip[:, :, height:])
        return x * _gate(rows) * _gate(columns.transpose(2, 3))


ATTENTION: dict[str, Callable[[int], nn.Module]] = {
    "cbam": CBAM,
    "se": SE,
    "ca": CA,
    "none": nn.Identity,
}
