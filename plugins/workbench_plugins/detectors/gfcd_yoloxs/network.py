"""GFCD-YOLOXS, put together from its parts. With every switch off it is YOLOX-s."""

from torch import Tensor

from workbench.domain.recipe import Switches
from workbench.nn.neck import WIDTHS, csp_neck
from workbench.nn.network import Backbone, Network, Truths
from workbench_plugins.detectors.gfcd_yoloxs import DETECTOR
from workbench_plugins.detectors.gfcd_yoloxs.backbone import darknet
from workbench_plugins.detectors.gfcd_yoloxs.head import Head, Output
from workbench_plugins.detectors.gfcd_yoloxs.loss import yolox_loss


class GfcdYoloxs(Network[Output]):
    def __init__(self, backbone: Backbone, classes: int, switches: Switches) -> None:
        super().__init__()
        self.backbone = backbone
        self.neck = csp_neck(backbone.widths, depth=1)
        self.head = Head(
            WIDTHS, classes, str(switches["attention"]), int(switches["residual_edges"])
        )

    def forward(self, images: Tensor) -> Output:
        output: Output = self.head(self.neck(self.backbone(images)))
        return output

    def loss(self, output: Output, truths: Truths) -> Tensor:
        return yolox_loss(output, truths)

    def decode(self, output: Output) -> tuple[Tensor, Tensor]:
        return output.boxes(), output.scores()


def build(classes: int, switches: Switches) -> GfcdYoloxs:
    chosen = DETECTOR.chosen(switches)
    return GfcdYoloxs(darknet(focus=bool(chosen["focus"])), classes, chosen)
