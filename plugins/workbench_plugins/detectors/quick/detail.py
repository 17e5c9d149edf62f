"""The network for small objects: a MobileNet that learns from crops, and then sees whole photos."""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from workbench.api.model import Targets
from workbench.domain.masks import LESION_PLANE, ORGAN_PLANE
from workbench.domain.recipe import Switches
from workbench.nn.anchors import anchor_points
from workbench.nn.blocks import CBS, start_at
from workbench.nn.mobilenet import WIDTHS, MobileNet
from workbench_plugins.detectors.quick.dense import QuickNetwork
from workbench_plugins.detectors.quick.head import (
    COARSE_WIDTH,
    FINE_WIDTH,
    dilated_convs,
    projection,
    upsampler,
)
from workbench_plugins.detectors.quick.mask_losses import coverage_loss, lesion_class_loss
from workbench_plugins.detectors.quick.output import Output, output_layer

_MASK_WIDTH = 32


class _MaskHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.up = upsampler(FINE_WIDTH, _MASK_WIDTH)
        self.lateral = projection(WIDTHS[0], _MASK_WIDTH)
        self.refine = nn.Sequential(
            CBS(_MASK_WIDTH, _MASK_WIDTH, 3, groups=_MASK_WIDTH), CBS(_MASK_WIDTH, _MASK_WIDTH)
        )
        self.out = nn.Conv2d(_MASK_WIDTH, 2, 1)
        self.out.bias = nn.Parameter(torch.tensor([0.0, -3.0]))  # Lesions are rare.

    def forward(self, stride8: Tensor, stride4: Tensor) -> Tensor:
        x = self.up(stride8) + self.lateral(stride4)
        logits: Tensor = self.out(x + self.refine(x))
        return logits.float()


class Detail(QuickNetwork):
    """No layer looks at the whole image, so a photo needs no tiles to give what its crops gave."""

    def __init__(self, classes: int, switches: Switches) -> None:
        super().__init__()
        self.mirror, self.regression_range = bool(switches["mirror"]), float(switches["reach"])
        self.backbone = MobileNet()
        self.from_stride4 = projection(4 * WIDTHS[0], FINE_WIDTH)
        self.from_stride8 = projection(WIDTHS[1], FINE_WIDTH)
        self.from_stride16 = projection(WIDTHS[2], COARSE_WIDTH)
        self.body, self.up = dilated_convs(), upsampler(COARSE_WIDTH, FINE_WIDTH)
        self.sharpen = CBS(FINE_WIDTH, FINE_WIDTH, 3)
        self.out = output_layer(FINE_WIDTH)
        self.classifier = start_at(nn.Conv2d(COARSE_WIDTH + WIDTHS[2], classes, 1))
        self.mask_head = _MaskHead() if switches["severity"] else None

    def start_from(self, source: str, tensors: Mapping[str, Tensor]) -> None:
        self.backbone.load(tensors)

    def mark_pretrained(self, source: str) -> None:
        self.backbone.freeze_first_stage()

    def pretrained(self) -> Iterable[nn.Parameter]:
        return self.backbone.parameters()

    def forward(self, images: Tensor) -> Output:
        output = self._single_pass(images)
        if self.mirror and not self.training:
            return output.with_mirror(self._single_pass(images.flip(3)))
        return output

    def _single_pass(self, images: Tensor) -> Output:
        stride4, stride8, stride16 = self.backbone(images)
        x = self.from_stride16(stride16)
        for conv in self.body:
            x = x + conv(x)
        classes = self.classifier(torch.cat([x, stride16], 1))
        x = self.up(x) + self.from_stride8(stride8)
        x = x + self.from_stride4(functional.pixel_unshuffle(stride4, 2))
        x = x + self.sharpen(x)
        return Output(
            self.out(x),
            classes.float(),
            anchor_points([x], [8]),
            self.regression_range,
            hidden=x,
            mask_logits=self.mask_head(x, stride4) if self.mask_head else None,
            class_grid=1,
        )

    def loss(self, output: Output, targets: Targets) -> Tensor:
        loss = super().loss(output, targets)
        if output.mask_logits is None or targets.masks is None:
            return loss
        organs, lesions = targets.masks[:, ORGAN_PLANE], targets.masks[:, LESION_PLANE]
        return (
            loss
            + 2 * coverage_loss(output.mask_logits[:, ORGAN_PLANE], organs)
            + 15 * coverage_loss(output.mask_logits[:, LESION_PLANE], lesions)
            + 0.2 * lesion_class_loss(output.classes, lesions)
        )
