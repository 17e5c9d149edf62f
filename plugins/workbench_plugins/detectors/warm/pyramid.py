"""Makes the three maps that a paper's neck takes from one map of a pretrained backbone."""

from torch import Tensor, nn
from torch.nn import functional

from workbench.nn.blocks import CBS
from workbench.nn.network import Backbone


class Pyramid(Backbone):
    """From a `stride` of 16, the neck and head do a quarter of their usual work."""

    widths = (128, 192, 256)

    def __init__(self, inputs: int, stride: int) -> None:
        super().__init__()
        self.strides = (stride, 2 * stride, 4 * stride)
        self.stem = CBS(inputs, self.widths[0], activate=False)
        self.stages = nn.ModuleList(
            nn.Sequential(nn.AvgPool2d(2), CBS(*self.widths[n : n + 2])) for n in (0, 1)
        )

    def forward(self, finest: Tensor) -> list[Tensor]:
        rows, columns = finest.shape[2:]
        padding = 0, (columns + 3) // 4 * 4 - columns, 0, (rows + 3) // 4 * 4 - rows
        features = [functional.pad(self.stem(finest), padding)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features
