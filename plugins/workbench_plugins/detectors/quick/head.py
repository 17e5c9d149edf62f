"""The head on DINOv2, on a ResNet or on both: where objects are, and which class each is."""

from collections.abc import Sequence
from itertools import zip_longest

from torch import Tensor, nn
from torch.nn import functional

from workbench.nn.anchors import anchor_points
from workbench.nn.blocks import CBS
from workbench_plugins.detectors.probe import linear_probe, zeroed_linear
from workbench_plugins.detectors.quick.extent_attention import ExtentAttention
from workbench_plugins.detectors.quick.output import Output, output_layer

COARSE_WIDTH, FINE_WIDTH = 96, 64
"""The channels at strides 16 and 8."""


def projection(inputs: int, outputs: int) -> CBS:
    return CBS(inputs, outputs, activate=False)


def dilated_convs() -> nn.ModuleList:
    return nn.ModuleList(CBS(COARSE_WIDTH, COARSE_WIDTH, 3, dilation=rate) for rate in (1, 2, 4))


def upsampler(inputs: int, outputs: int) -> nn.Sequential:
    """A sub-pixel convolution, which halves the stride."""
    return nn.Sequential(projection(inputs, 4 * outputs), nn.PixelShuffle(2))


class Head(nn.Module):
    """Finds objects whatever their class, which a linear probe of the tokens then names."""

    def __init__(
        self,
        tokens: int,
        summary: int,
        fine: Sequence[int],
        classes: int,
        regression_range: float,
        *,
        dropout: float,
    ) -> None:
        """`fine` has the widths of further features at strides 8 and 16, if there are any."""
        super().__init__()
        self.regression_range, self.stride = regression_range, 8 if fine else 16
        self.dropout = dropout
        self.from_tokens = projection(tokens, COARSE_WIDTH)
        self.body = dilated_convs()
        # Stored weights know the attention layers by this name.
        self.belonging = nn.ModuleList(
            ExtentAttention(COARSE_WIDTH) for _ in range(0 if fine else 2)
        )
        if fine[1:]:
            self.from_coarse = projection(fine[1], COARSE_WIDTH)
        if fine:
            self.from_fine = projection(fine[0], FINE_WIDTH)
            self.up = upsampler(COARSE_WIDTH, FINE_WIDTH)
            self.sharpen = CBS(FINE_WIDTH, FINE_WIDTH, 3)
        self.out = output_layer(FINE_WIDTH if fine else COARSE_WIDTH)
        self.probe, self.context = zeroed_linear(tokens, classes), zeroed_linear(summary, classes)

    def forward(self, features: Sequence[Tensor]) -> Output:
        tokens, summary, *fine = features
        tokens = functional.dropout2d(tokens, self.dropout, self.training)
        x = self.from_tokens(tokens)
        if fine[1:]:
            x = functional.interpolate(x, fine[1].shape[2:], mode="bilinear")
            x = x + self.from_coarse(functional.dropout2d(fine[1], self.dropout, self.training))
        for conv, attention in zip_longest(self.body, self.belonging):
            x = x + conv(x)
            x = attention(x) if attention else x
        if fine:
            x = self.up(x) + self.from_fine(fine[0])
            x = x + self.sharpen(x)
        summary = functional.dropout(summary, self.dropout, self.training)
        return Output(
            self.out(x),
            linear_probe(tokens, summary, self.probe, self.context),
            anchor_points([x], [self.stride]),
            self.regression_range,
            hidden=x,
        )
