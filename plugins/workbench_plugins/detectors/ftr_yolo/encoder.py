"""One transformer layer over the coarsest features, so that each token sees the whole photo."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from workbench.nn.anchors import positions
from workbench.nn.blocks import CBS

WIDTH = 256
_HEADS = 8
_HIDDEN = 2048
_DROPOUT = 0.1


class Attention(nn.Module):
    """Spelt out, because torch's own module fixes the number of tokens when it is exported."""

    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.out = (nn.Linear(WIDTH, WIDTH) for _ in range(4))

    def forward(self, tokens: Tensor, position_encoding: Tensor) -> Tensor:
        def heads(x: Tensor) -> Tensor:
            return x.reshape(x.shape[0], -1, _HEADS, WIDTH // _HEADS).transpose(1, 2)

        with_positions = tokens + position_encoding
        attended = functional.scaled_dot_product_attention(
            heads(self.query(with_positions)),
            heads(self.key(with_positions)),
            heads(self.value(tokens)),
        )
        y: Tensor = self.out(attended.transpose(1, 2).flatten(2))
        return y


class Encoder(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.project = CBS(inputs, WIDTH, activate=False)
        self.attention = Attention()
        self.feed_forward = nn.Sequential(
            nn.Linear(WIDTH, _HIDDEN), nn.ReLU(), nn.Dropout(_DROPOUT), nn.Linear(_HIDDEN, WIDTH)
        )
        self.dropout = nn.Dropout(_DROPOUT)
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)

    def forward(self, c5: Tensor) -> Tensor:
        batch_size, _, height, width = c5.shape
        tokens = self.project(c5).flatten(2).transpose(1, 2)
        tokens = self.norm1(tokens + self.dropout(self.attention(tokens, _position_encoding(c5))))
        tokens = self.norm2(tokens + self.dropout(self.feed_forward(tokens)))
        f5: Tensor = tokens.reshape(batch_size, height, width, WIDTH).permute(0, 3, 1, 2)
        return f5


def _position_encoding(feature: Tensor) -> Tensor:
    """Positions × WIDTH: sines and cosines of each token's row, then of its column."""
    quarter = WIDTH // 4
    rates = 10000 ** (-torch.arange(quarter, device=feature.device).float() / quarter)
    columns, rows = (index[:, None] * rates for index in positions(feature))
    return torch.cat([rows.sin(), rows.cos(), columns.sin(), columns.cos()], 1)
