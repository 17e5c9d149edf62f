"""LH-VoVNet. With every switch off it is VoVNet-39."""

from torch import Tensor, nn

from workbench.nn.network import Backbone
from workbench_plugins.detectors.ftr_yolo.blocks import LDS, OSA, conv3

# The width inside a stage's blocks, the width that they give, and their number.
_STAGES = ((128, 128, 1), (160, 256, 1), (192, 512, 2), (224, 1024, 2))


class LHVoVNet(Backbone):
    def __init__(self, *, lds: bool, re: bool, ghost: bool) -> None:
        super().__init__()
        width = 128
        self.stem = nn.Sequential(
            conv3(3, 64, 2, ghost=ghost), conv3(64, 64, ghost=ghost), conv3(64, width, ghost=ghost)
        )
        self.stages = nn.ModuleList()
        for middle, outputs, repeats in _STAGES:
            stage = nn.Sequential(LDS(width) if lds else nn.MaxPool2d(3, 2, 1))
            for _ in range(repeats):
                stage.append(OSA(width, middle, outputs, ghost=ghost, re=re))
                width = outputs
            self.stages.append(stage)
        self.widths = tuple(outputs for _, outputs, _ in _STAGES[1:])

    def forward(self, images: Tensor) -> list[Tensor]:
        features = [self.stem(images)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[-3:]
