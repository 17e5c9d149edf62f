"""A small head on frozen DINOv2, on a ResNet that goes on learning, or on both."""

from collections.abc import Iterable, Mapping, Sequence

from torch import Tensor, nn

from workbench.api.pretrained import DINOV2
from workbench.domain.recipe import Switches
from workbench.nn import dino
from workbench.nn.network import FrozenBackboneNetwork
from workbench.nn.resnet import ResNet
from workbench_plugins.detectors.quick.dense import QuickNetwork
from workbench_plugins.detectors.quick.head import Head
from workbench_plugins.detectors.quick.output import Output

_LAYERS = (6, 9, 12)
_COARSE_PATCH = 21
"""Beside the ResNet, which has the detail, fewer patches nearly halve DINOv2's cost."""


class OneView(QuickNetwork):
    """DINOv2 tells things apart from few examples. The ResNet places small, crowded boxes."""

    def __init__(self, classes: int, switches: Switches) -> None:
        super().__init__()
        backbone = switches["trunk"]
        # DINOv2's features are kept, so it sees no mirrored image.
        self.mirror = bool(switches["mirror"]) and backbone != "dino"
        patch = _COARSE_PATCH if backbone == "fused" else 16
        self.dino = dino.Dino(_LAYERS, patch) if backbone != "resnet" else None
        self.resnet = ResNet("resnet18", stages=3) if backbone != "dino" else None
        regression_range, fine = float(switches["reach"]), self.resnet.widths if self.resnet else ()
        if self.dino:
            self.top = Head(
                len(_LAYERS) * dino.WIDTH, dino.WIDTH, fine, classes, regression_range, dropout=0.25
            )
        else:
            self.top = Head(fine[1], fine[1], fine[:1], classes, regression_range, dropout=0.0)

    def start_from(self, source: str, tensors: Mapping[str, Tensor]) -> None:
        backbone = self.dino if source == DINOV2.source else self.resnet
        if backbone is not None:
            backbone.load(tensors)

    def mark_pretrained(self, source: str) -> None:
        if self.resnet and source != DINOV2.source:
            self.resnet.freeze_first_stage()

    def pretrained(self) -> Iterable[nn.Parameter]:
        return self.resnet.parameters() if self.resnet else ()

    def features(self, images: Tensor) -> list[Tensor]:
        maps = self.resnet(images) if self.resnet else []
        if self.dino:
            return [*self.dino(images), *maps]
        return [maps[1], maps[1].mean((2, 3)), maps[0]]

    def head(self, features: Sequence[Tensor]) -> Output:
        output: Output = self.top(features)
        return output

    def forward(self, images: Tensor) -> Output:
        output = self.head(self.features(images))
        if self.mirror and not self.training:
            return output.with_mirror(self.head(self.features(images.flip(3))))
        return output


class FrozenOneView(OneView, FrozenBackboneNetwork[Output]):
    """With DINOv2 alone, its features can be kept and learned from many times."""
