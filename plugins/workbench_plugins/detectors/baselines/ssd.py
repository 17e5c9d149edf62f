"""SSD (Liu and others, 2016): one convolution on each map, and hard negatives."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.ssd import SSD
from torchvision.ops import box_iou

from workbench.domain.recipe import Switches
from workbench_plugins.detectors.baselines.base import Labels, anchor_generator
from workbench_plugins.detectors.baselines.one_stage import OneStage

_UNUSED_SIZE = (300, 300)


class _Maps(nn.Identity):
    """SSD has no neck."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.out_channels = list(widths)


class SsdBaseline(OneStage):
    def __init__(self, classes: int, switches: Switches) -> None:
        super().__init__(switches)
        self.model = SSD(_Maps(self.resnet.widths), anchor_generator(), _UNUSED_SIZE, classes + 1)

    def scores(self, logits: Tensor) -> Tensor:
        return logits.softmax(1)[:, 1:]

    def losses(self, images: ImageList, maps: list[Tensor], labels: Labels) -> dict[str, Tensor]:
        outputs, anchors = self.outputs(images, maps)
        matches = [
            self.model.proposal_matcher(box_iou(each["boxes"], own))
            if len(each["boxes"])
            else torch.full((len(own),), -1, device=own.device)
            for each, own in zip(labels, anchors, strict=True)
        ]
        losses: dict[str, Tensor] = self.model.compute_loss(labels, outputs, anchors, matches)
        return losses


build = SsdBaseline
