"""FTR-YOLO, put together from its parts."""

from collections.abc import Iterable, Mapping

from torch import Tensor, nn

from workbench.api.model import DetectionModel, Targets
from workbench.domain.recipe import Switches
from workbench.nn.assign import sim_ota, task_aligned
from workbench.nn.neck import WIDTHS, csp_neck
from workbench.nn.network import Backbone, Network
from workbench.nn.resnet import ResNet
from workbench_plugins.detectors.ftr_yolo import DETECTOR, encoder
from workbench_plugins.detectors.ftr_yolo.backbone import LHVoVNet
from workbench_plugins.detectors.ftr_yolo.head import Head, Output
from workbench_plugins.detectors.ftr_yolo.loss import ftr_loss
from workbench_plugins.detectors.ftr_yolo.neck import osa_neck
from workbench_plugins.detectors.warm import networks


class FtrYolo(Network[Output]):
    def __init__(self, backbone: Backbone, classes: int, switches: Switches) -> None:
        super().__init__()
        c3, c4, c5 = backbone.widths
        self.backbone = backbone
        self.encoder = encoder.Encoder(c5) if switches["encoder"] else nn.Identity()
        widths = c3, c4, encoder.WIDTH if switches["encoder"] else c5
        self.neck = osa_neck(widths) if switches["neck"] == "osa" else csp_neck(widths, depth=3)
        self.head = Head(WIDTHS, classes, itap=switches["head"] == "itap")
        self.rule = task_aligned if switches["assigner"] == "tal" else sim_ota

    def start_from(self, source: str, tensors: Mapping[str, Tensor]) -> None:
        assert isinstance(self.backbone, ResNet)
        self.backbone.load(tensors)

    def mark_pretrained(self, source: str) -> None:
        if isinstance(self.backbone, ResNet):
            self.backbone.freeze_first_stage()

    def pretrained(self) -> Iterable[nn.Parameter]:
        return self.backbone.parameters() if isinstance(self.backbone, ResNet) else ()

    def forward(self, images: Tensor) -> Output:
        c3, c4, c5 = self.backbone(images)
        output: Output = self.head(self.neck([c3, c4, self.encoder(c5)]), self.backbone.strides)
        return output

    def loss(self, output: Output, targets: Targets) -> Tensor:
        return ftr_loss(output, targets, self.rule)

    def decode(self, output: Output) -> tuple[Tensor, Tensor]:
        return output.boxes(), output.classes.sigmoid()


def build(classes: int, switches: Switches) -> DetectionModel:
    chosen = DETECTOR.chosen(switches)
    if warm := networks.build(lambda maps: FtrYolo(maps, classes, chosen), classes, chosen):
        return warm
    if chosen["backbone"] != "own":
        return FtrYolo(ResNet(str(chosen["backbone"])), classes, chosen)
    backbone = LHVoVNet(lds=bool(chosen["lds"]), re=bool(chosen["re"]), ghost=bool(chosen["ghost"]))
    return FtrYolo(backbone, classes, chosen)
