"""The quick detector: a small head on frozen DINOv2, or on a ResNet that goes on learning."""

from collections.abc import Iterable, Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from workbench.api.model import Targets
from workbench.api.pretrained import DINOV2
from workbench.domain.recipe import Switches
from workbench.nn import dino
from workbench.nn.assign import assign, task_aligned
from workbench.nn.losses import complete_iou, cross_entropy, distribution_focal
from workbench.nn.network import FrozenBackboneNetwork, Network
from workbench.nn.resnet import ResNet
from workbench_plugins.detectors.quick import DETECTOR
from workbench_plugins.detectors.quick.head import BINS, Head, Output

_LAYERS = (6, 9, 12)
_COARSE_PATCH = 21
"""Beside the ResNet, which has the detail, fewer patches nearly halve DINOv2's cost."""


class Quick(Network[Output]):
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

    def decode(self, output: Output) -> tuple[Tensor, Tensor]:
        logits, _, boxes = output.flatten()
        objectness = logits.sigmoid()
        return output.box_voting(objectness, boxes), objectness * output.classes_of(boxes).softmax(
            2
        )

    def loss(self, output: Output, targets: Targets) -> Tensor:
        logits, distance_logits, boxes = output.flatten()
        objectness = logits.sigmoid()
        class_agnostic = targets._replace(classes=torch.zeros_like(targets.classes))
        assigned = assign(task_aligned, objectness, boxes, output.anchors, class_agnostic)
        objectness_loss = (
            cross_entropy(logits, assigned.scores) * (objectness - assigned.scores).square()
        )

        positives = assigned.likely_positives(targets)
        quality, target_boxes, centres = (
            assigned.quality[positives],
            assigned.boxes[positives],
            output.anchors.centres[positives[1]],
        )
        distances = torch.cat(
            [centres - target_boxes[..., :2], target_boxes[..., 2:] - centres], 2
        ).clamp_min(0)
        dfl = distribution_focal(
            distance_logits[positives].log_softmax(3),
            (distances / output.regression_range).sqrt() * (BINS - 1),
        )
        # On the CPU, grid_sample's backward pass crashes the process at a position that is NaN.
        class_loss = functional.cross_entropy(
            output.classes_of(boxes[positives].nan_to_num()).transpose(1, 2),
            targets.classes.gather(1, assigned.owner[positives]),
            reduction="none",
            label_smoothing=0.05,
        )
        positive_loss = (
            2.5 * complete_iou(boxes[positives], target_boxes)
            + 0.5 * dfl.mean(2)
            + 0.5 * class_loss
        )
        total = (objectness_loss[..., 0] * assigned.counted).sum() + (quality * positive_loss).sum()
        return total / quality.sum().clamp_min(1)


class Frozen(Quick, FrozenBackboneNetwork[Output]):
    """With DINOv2 alone, its features can be kept and learned from many times."""


def build(classes: int, switches: Switches) -> Quick:
    chosen = DETECTOR.chosen(switches)
    return (Frozen if chosen["trunk"] == "dino" else Quick)(classes, chosen)
