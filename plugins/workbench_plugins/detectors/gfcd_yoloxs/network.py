"""GFCD-YOLOXS, put together from its parts. With every switch off it is YOLOX-s."""

from collections.abc import Iterable, Mapping

from torch import Tensor, nn

from workbench.api.model import DetectionModel, Targets
from workbench.domain.recipe import Switches
from workbench.nn.neck import WIDTHS, csp_neck
from workbench.nn.network import Backbone, Network
from workbench_plugins.detectors.gfcd_yoloxs import DETECTOR, megvii
from workbench_plugins.detectors.gfcd_yoloxs.backbone import Darknet, LinkedResNet, with_links
from workbench_plugins.detectors.gfcd_yoloxs.head import Head, Output
from workbench_plugins.detectors.gfcd_yoloxs.loss import yolox_loss
from workbench_plugins.detectors.warm import networks
from workbench_plugins.detectors.warm.pyramid import Pyramid


class GfcdYoloxs(Network[Output]):
    def __init__(self, backbone: Backbone, classes: int, switches: Switches) -> None:
        super().__init__()
        self.backbone = backbone
        self._pretrained_prefixes: tuple[str, ...] = ()
        self.neck = csp_neck(backbone.widths, depth=1)
        self.head = Head(
            WIDTHS, classes, str(switches["attention"]), int(switches["residual_edges"])
        )

    def start_from(self, source: str, tensors: Mapping[str, Tensor]) -> None:
        if isinstance(self.backbone, LinkedResNet):
            self.backbone.body.load(tensors)
        else:
            megvii.load(self, tensors)

    def mark_pretrained(self, source: str) -> None:
        if isinstance(self.backbone, LinkedResNet):
            self.backbone.body.freeze_first_stage()
            self._pretrained_prefixes = ("backbone.body.",)
        else:
            self._pretrained_prefixes = ("backbone.stem.", "backbone.stages.", "neck.")

    def pretrained(self) -> Iterable[nn.Parameter]:
        return (
            one
            for name, one in self.named_parameters()
            if name.startswith(self._pretrained_prefixes)
        )

    def forward(self, images: Tensor) -> Output:
        output: Output = self.head(self.neck(self.backbone(images)), self.backbone.strides)
        return output

    def loss(self, output: Output, targets: Targets) -> Tensor:
        return yolox_loss(output, targets)

    def decode(self, output: Output) -> tuple[Tensor, Tensor]:
        return output.boxes(), output.scores()


def build(classes: int, switches: Switches) -> DetectionModel:
    chosen = DETECTOR.chosen(switches)
    name, focus = str(chosen["backbone"]), bool(chosen["focus"])

    def on_pyramid(pyramid: Pyramid) -> GfcdYoloxs:
        return GfcdYoloxs(with_links(pyramid) if focus else pyramid, classes, chosen)

    if warm := networks.build(on_pyramid, classes, chosen):
        return warm
    backbone = Darknet(focus=focus) if name == "own" else LinkedResNet(name, focus=focus)
    return GfcdYoloxs(backbone, classes, chosen)
