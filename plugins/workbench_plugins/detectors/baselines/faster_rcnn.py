"""Faster R-CNN (Ren and others, 2015) on a feature pyramid: proposals, then their classes."""

import torch
from torch import Tensor
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import MultiScaleRoIAlign

from workbench.api.model import Detections
from workbench.domain.recipe import Switches
from workbench_plugins.detectors.baselines.base import (
    LEVELS,
    Baseline,
    Labels,
    Pyramid,
    anchor_generator,
    full_precision,
)


class FasterRcnnBaseline(Baseline):
    def __init__(self, classes: int, switches: Switches) -> None:
        super().__init__(switches)
        self.model = FasterRCNN(
            Pyramid(self.resnet.widths),
            classes + 1,
            rpn_anchor_generator=anchor_generator(),
            box_roi_pool=MultiScaleRoIAlign(list(LEVELS), output_size=7, sampling_ratio=2),
            # The images are a few hundred pixels, not torchvision's 800 by 1,333.
            rpn_post_nms_top_n_train=500,
            rpn_post_nms_top_n_test=300,
            box_batch_size_per_image=64,
        )

    def losses(self, images: ImageList, maps: list[Tensor], labels: Labels) -> dict[str, Tensor]:
        features = self._features(maps)
        with full_precision(images.tensors):
            proposals, first = self.model.rpn(images, features, labels)
            _, second = self.model.roi_heads(features, proposals, images.image_sizes, labels)
        return {**first, **second}

    def candidates(self, images: ImageList, maps: list[Tensor]) -> list[Detections]:
        """Each proposal gives the box of its likeliest class."""
        features, heads, found = self._features(maps), self.model.roi_heads, []
        with full_precision(images.tensors):
            for n, proposals in enumerate(self.model.rpn(images, features)[0]):
                own = {name: each[n : n + 1] for name, each in features.items()}
                pooled = heads.box_roi_pool(own, [proposals], images.image_sizes[:1])
                logits, offsets = heads.box_predictor(heads.box_head(pooled))
                scores = logits.softmax(1)[:, 1:]
                columns = 4 * (1 + scores.argmax(1, keepdim=True)) + torch.arange(4).to(
                    logits.device
                )
                boxes = heads.box_coder.decode_single(offsets.gather(1, columns), proposals)
                found.append(Detections(boxes, scores))
        return found

    def _features(self, maps: list[Tensor]) -> dict[str, Tensor]:
        return {n: each.float() for n, each in zip(LEVELS, self.model.backbone(maps), strict=True)}


build = FasterRcnnBaseline
