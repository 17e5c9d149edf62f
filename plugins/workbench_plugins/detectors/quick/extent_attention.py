"""Attention that tells each cell where the cells that belong with it lie, and how far they spread.

Convolutions have to learn an object's extent from many examples. This measures it.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from workbench.nn.blocks import CBS

_HEADS = 4


class ExtentAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.qkv, self.out = CBS(width, 3 * width, activate=False), CBS(width + 4 * _HEADS, width)
        self.nearness = nn.Parameter(-1.5 - torch.arange(float(_HEADS)))
        """Each head prefers near cells, by a Gaussian with the exponential of this as precision."""
        self._scale = (width // _HEADS) ** -0.5

    def forward(self, x: Tensor) -> Tensor:
        pictures, _, rows, columns = x.shape
        parts = self.qkv(x).flatten(2).reshape(pictures, 3, _HEADS, -1, rows * columns)
        query, key, value = parts.transpose(3, 4).float().unbind(1)
        down, across = (torch.arange(n, device=x.device) - n / 2 for n in (rows, columns))
        places = torch.stack(torch.meshgrid(down, across, indexing="ij"), 2).reshape(-1, 2)
        places = places.expand(pictures, _HEADS, -1, -1)
        # −|p − q|² / 2 is p·q − |q|² / 2 and a constant, so the Gaussian fits in the dot product,
        # and no table of all pairs is kept. Half precision would lose it in rounding.
        pull = self.nearness.exp()[:, None, None] * torch.cat([places, places * 0 - 0.5], 3)
        moments = torch.cat([places, places.square()], 3)
        with torch.autocast(x.device.type, enabled=False):
            mixed = functional.scaled_dot_product_attention(
                torch.cat([query * self._scale, pull], 3),
                torch.cat([key, moments], 3),
                torch.cat([value, moments], 3),
                scale=1.0,
            )
        seen, middle, squares = mixed[..., :-4], mixed[..., -4:-2], mixed[..., -2:]
        spread = ((squares - middle.square()).clamp_min(0) + 0.1).sqrt()
        told = torch.cat([seen, (middle - places) / 2, spread / 2], 3).to(x.dtype)
        told = told.transpose(1, 2).reshape(pictures, rows, columns, -1).permute(0, 3, 1, 2)
        y: Tensor = x + self.out(told)
        return y
