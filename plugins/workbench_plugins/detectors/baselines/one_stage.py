"""The part that torchvision's RetinaNet and SSD have in common: a head's output for each anchor."""

from abc import abstractmethod

from torch import Tensor
from torchvision.models.detection import RetinaNet
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.ssd import SSD

from workbench.api.model import Detections
from workbench_plugins.detectors.baselines.base import Baseline


class OneStage(Baseline):
    model: RetinaNet | SSD

    @abstractmethod
    def scores(self, logits: Tensor) -> Tensor:
        """For each class, without the background."""

    def outputs(
        self, images: ImageList, maps: list[Tensor]
    ) -> tuple[dict[str, Tensor], list[Tensor]]:
        """The head's, and each image's anchors, in full precision."""
        features = self.model.backbone(maps)
        outputs = {name: each.float() for name, each in self.model.head(features).items()}
        return outputs, self.model.anchor_generator(images, [each.float() for each in features])

    def candidates(self, images: ImageList, maps: list[Tensor]) -> list[Detections]:
        outputs, anchors = self.outputs(images, maps)
        parts = outputs["bbox_regression"].unbind(), outputs["cls_logits"].unbind(), anchors
        return [
            Detections(self.model.box_coder.decode_single(offsets, own), self.scores(logits))
            for offsets, logits, own in zip(*parts, strict=True)
        ]
