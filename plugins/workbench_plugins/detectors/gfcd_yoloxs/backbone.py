"""YOLOX-s's backbone, and the FOCUS links that join its depths."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from torch import Tensor, nn

from workbench.nn.blocks import CBS, CSP
from workbench.nn.network import Backbone
from workbench.nn.resnet import ResNet
from workbench_plugins.detectors.gfcd_yoloxs.blocks import SPP, Focus
from workbench_plugins.detectors.warm.pyramid import Pyramid


class Darknet(Backbone):
    def __init__(self, *, focus: bool) -> None:
        super().__init__()
        self.stem = nn.Sequential(Focus(3, 32, 3), CBS(32, 64, 3, 2), CSP(64, 64, 1, residual=True))
        self.stages = nn.Sequential(
            nn.Sequential(CBS(64, 128, 3, 2), CSP(128, 128, 3, residual=True)),
            nn.Sequential(CBS(128, 256, 3, 2), CSP(256, 256, 3, residual=True)),
            nn.Sequential(CBS(256, 512, 3, 2), SPP(512), CSP(512, 512, 1)),
        )
        self.links = _links((64, 128, 256, 512), focus)
        self.widths = (128, 256, 512)

    def forward(self, images: Tensor) -> list[Tensor]:
        return _run_stages(self.stem(images), self.stages, self.links)


class LinkedResNet(Backbone):
    def __init__(self, name: str, *, focus: bool) -> None:
        super().__init__()
        self.body = ResNet(name)
        self.links = _links(self.body.all_widths, focus)
        self.widths = self.body.widths

    def forward(self, images: Tensor) -> list[Tensor]:
        return _run_stages(
            self.body.stride4_features(images), [self.body.stage(n) for n in (1, 2, 3)], self.links
        )


class _LinkedStage(nn.Module):
    def __init__(self, stage: nn.Module, link: nn.Module) -> None:
        super().__init__()
        self.stage, self.link = stage, link

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.stage(x) + self.link(x)
        return y


def with_links(pyramid: Pyramid) -> Pyramid:
    links = _links(pyramid.widths, focus=True)
    pyramid.stages = nn.ModuleList(map(_LinkedStage, pyramid.stages, links))
    return pyramid


def _links(widths: Sequence[int], focus: bool) -> nn.ModuleList:
    return nn.ModuleList(_link(*pair) for pair in pairwise(widths) if focus)


def _run_stages(x: Tensor, stages: Iterable[nn.Module], links: nn.ModuleList) -> list[Tensor]:
    features = []
    for depth, stage in enumerate(stages):
        x = stage(x) + links[depth](x) if links else stage(x)
        features.append(x)
    return features


def _link(inputs: int, outputs: int) -> Focus:
    """A link starts silent, so that it does not disturb pretrained stages."""
    link = Focus(inputs, outputs, 1)
    nn.init.zeros_(link.get_parameter("conv.bn.weight"))
    return link
