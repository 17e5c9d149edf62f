"""Attention that gives each token the mean and spread of the positions that it attends to.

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
        """Each head prefers near tokens, by a Gaussian. This is the log of its precision."""
        self._scale = (width // _HEADS) ** -0.5

    def forward(self, x: Tensor) -> Tensor:
        batch_size, _, rows, columns = x.shape
        qkv = self.qkv(x).flatten(2).reshape(batch_size, 3, _HEADS, -1, rows * columns)
        query, key, value = qkv.transpose(3, 4).float().unbind(1)
        down, across = (torch.arange(n, device=x.device) - n / 2 for n in (rows, columns))
        positions = torch.stack(torch.meshgrid(down, across, indexing="ij"), 2).reshape(-1, 2)
        positions = positions.expand(batch_size, _HEADS, -1, -1)
        # −|p − q|² / 2 is p·q − |q|² / 2 and a constant, so the Gaussian fits in the dot product,
        # and no table of all pairs is kept. Half precision would lose it in rounding.
        position_query = self.nearness.exp()[:, None, None] * torch.cat(
            [positions, positions * 0 - 0.5], 3
        )
        moments = torch.cat([positions, positions.square()], 3)
        with torch.autocast(x.device.type, enabled=False):
            output = functional.scaled_dot_product_attention(
                torch.cat([query * self._scale, position_query], 3),
                torch.cat([key, moments], 3),
                torch.cat([value, moments], 3),
                scale=1.0,
            )
        values, mean, squares = output[..., :-4], output[..., -4:-2], output[..., -2:]
        spread = ((squares - mean.square()).clamp_min(0) + 0.1).sqrt()
        attended = torch.cat([values, (mean - positions) / 2, spread / 2], 3).to(x.dtype)
        attended = (
            attended.transpose(1, 2).reshape(batch_size, rows, columns, -1).permute(0, 3, 1, 2)
        )
        y: Tensor = x + self.out(attended)
        return y
