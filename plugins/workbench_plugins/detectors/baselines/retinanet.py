"""RetinaNet (Lin and others, 2017): a feature pyramid, and a head that learns by the focal loss."""

from torch import Tensor
from torchvision.models.detection import RetinaNet
from torchvision.models.detection.image_list import ImageList

from workbench.domain.recipe import Switches
from workbench_plugins.detectors.baselines.base import Labels, Pyramid, anchor_generator
from workbench_plugins.detectors.baselines.one_stage import OneStage


class RetinaNetBaseline(OneStage):
    first_label = 0

    def __init__(self, classes: int, switches: Switches) -> None:
        super().__init__(switches)
        self.model = RetinaNet(
            Pyramid(self.resnet.widths), classes, anchor_generator=anchor_generator()
        )

    def scores(self, logits: Tensor) -> Tensor:
        return logits.sigmoid()

    def losses(self, images: ImageList, maps: list[Tensor], labels: Labels) -> dict[str, Tensor]:
        losses: dict[str, Tensor] = self.model.compute_loss(labels, *self.outputs(images, maps))
        return losses


build = RetinaNetBaseline
