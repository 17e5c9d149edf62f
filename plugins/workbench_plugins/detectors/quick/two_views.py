"""Organs and lesions together: frozen DINOv2 on an overview, and a MobileNet at full detail.

Each view finds the boxes of its own sizes. The ranges overlap, and NMS merges what both find. The
overview also helps to name the small boxes, as a lesion's surroundings tell much about it.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from workbench.api.model import Detections, Targets
from workbench.domain.masks import LESION_PLANE, MASK_STRIDE, ORGAN_PLANE
from workbench.domain.recipe import Switches
from workbench_plugins.detectors.probe import linear_probe, naming_loss, zeroed_linear
from workbench_plugins.detectors.quick.detail import Detail
from workbench_plugins.detectors.quick.head import COARSE_WIDTH
from workbench_plugins.detectors.quick.mask_losses import coverage_loss, lesion_class_loss
from workbench_plugins.detectors.quick.one_view import FrozenOneView
from workbench_plugins.detectors.quick.output import Output
from workbench_plugins.detectors.tuning import RANGE_OVERLAP
from workbench_plugins.detectors.views import TOKEN, DinoAndMobileNet, box_edges

_EDGE_LOGITS = (-3.0, 0.5)
"""How far the detail may move an organ's edges: mostly inwards, as it takes twigs for lesions."""


class Overview(FrozenOneView):
    def __init__(self, classes: int, switches: Switches) -> None:
        size = int(switches["overview"])
        super().__init__(classes, {**switches, "trunk": "dino", "reach": size})
        self.min_box = size * int(switches["large"]) / 100
        self.small_probe = zeroed_linear(self.top.probe.in_features, classes)
        self.small_context = zeroed_linear(self.top.context.in_features, classes)
        self.organ_head, cells = None, TOKEN // MASK_STRIDE
        if switches["severity"]:
            self.organ_head = nn.Sequential(
                nn.Conv2d(COARSE_WIDTH, cells**2, 3, padding=1), nn.PixelShuffle(cells)
            )

    def head(self, features: Sequence[Tensor]) -> Output:
        output = super().head(features)
        tokens = functional.dropout2d(features[0], self.top.dropout, self.training)
        summary = functional.dropout(features[1], self.top.dropout, self.training)
        return output._replace(
            small_classes=linear_probe(tokens, summary, self.small_probe, self.small_context),
            mask_logits=self.organ_head(output.hidden).float() if self.organ_head else None,
        )

    def loss(self, output: Output, targets: Targets) -> Tensor:
        assert output.small_classes is not None
        edges = box_edges(targets)
        loss = super().loss(output, targets._replace(real=targets.real & (edges >= self.min_box)))

        small = targets.real & (edges <= RANGE_OVERLAP * self.min_box)
        logits = output._replace(classes=output.small_classes).classes_of(targets.boxes)
        loss = loss + naming_loss(logits, targets.classes, small)
        if output.mask_logits is None or targets.masks is None:
            return loss
        return (
            loss
            + 5 * coverage_loss(output.mask_logits[:, 0], targets.masks[:, ORGAN_PLANE])
            + 0.3 * lesion_class_loss(output.small_classes, targets.masks[:, LESION_PLANE])
        )


class TwoViews(DinoAndMobileNet):
    detail: Detail
    overview: Overview

    def __init__(self, classes: int, switches: Switches) -> None:
        super().__init__()
        self.detail, self.overview = Detail(classes, switches), Overview(classes, switches)
        self.overview_size = int(switches["overview"])
        self.max_detail_box = RANGE_OVERLAP * int(switches["large"]) / 100

    def from_views(
        self, images: Tensor, overview_features: Sequence[Tensor]
    ) -> tuple[list[Detections], Tensor | None]:
        detail, overview = self.detail(images), self.overview.head(overview_features)
        assert overview.small_classes is not None
        with torch.autocast(images.device.type, enabled=False):
            context = _resized_like(overview.small_classes, detail.classes)
            detail = detail._replace(classes=detail.classes + context)
            small_boxes, small_scores = self.detail.decode(detail)
            large_boxes, large_scores = self.overview.decode(overview)
            scale = detail.extent / overview.extent
            boxes = torch.cat([small_boxes, large_boxes * torch.cat([scale, scale])], 1)
            scores = torch.cat([small_scores, large_scores], 1)
            return list(map(Detections, boxes.unbind(), scores.unbind())), _masks(detail, overview)


def _masks(detail: Output, overview: Output) -> Tensor | None:
    if detail.mask_logits is None or overview.mask_logits is None:
        return None
    edges, lesions = detail.mask_logits.split(1, 1)
    organs = _resized_like(overview.mask_logits, edges)
    organs = organs + edges.clamp(*_EDGE_LOGITS)
    classes = _resized_like(detail.classes.softmax(1), lesions)
    return torch.cat([organs.sigmoid(), lesions.sigmoid() * classes], 1)


def _resized_like(coarse: Tensor, fine: Tensor) -> Tensor:
    resized: Tensor = functional.interpolate(coarse, fine.shape[2:], mode="bilinear")
    return resized
