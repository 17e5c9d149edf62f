"""YOLOX-s's backbone, and the FOCUS links that join its depths."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn

from workbench.nn.blocks import CBS, CSP
from workbench.nn.network import Backbone
from workbench_plugins.detectors.gfcd_yoloxs.blocks import SPP, Focus


class LinkedBackbone(Backbone):
    """A stem that ends at stride 4 and three stages, of any family. `widths` covers all four."""

    def __init__(
        self, stem: nn.Module, stages: Sequence[nn.Module], widths: Sequence[int], *, focus: bool
    ) -> None:
        super().__init__()
        self.stem = stem
        self.stages = nn.ModuleList(stages)
        self.links = nn.ModuleList(_link(*pair) for pair in pairwise(widths) if focus)
        self.widths = tuple(widths[1:])

    def forward(self, images: Tensor) -> list[Tensor]:
        x = self.stem(images)
        features = []
        for depth, stage in enumerate(self.stages):
            x = stage(x) + self.links[depth](x) if self.links else stage(x)
            features.append(x)
        return features


def darknet(*, focus: bool) -> LinkedBackbone:
    stem = nn.Sequential(Focus(3, 32, 3), CBS(32, 64, 3, 2), CSP(64, 64, 1, residual=True))
    stages = (
        nn.Sequential(CBS(64, 128, 3, 2), CSP(128, 128, 3, residual=True)),
        nn.Sequential(CBS(128, 256, 3, 2), CSP(256, 256, 3, residual=True)),
        nn.Sequential(CBS(256, 512, 3, 2), SPP(512), CSP(512, 512, 1)),
    )
    return LinkedBackbone(stem, stages, (64, 128, 256, 512), focus=focus)


def _link(inputs: int, outputs: int) -> Focus:
    """A link starts silent, so that it does not disturb pretrained stages."""
    link = Focus(inputs, outputs, 1)
    nn.init.zeros_(link.get_parameter("conv.bn.weight"))
    return link
