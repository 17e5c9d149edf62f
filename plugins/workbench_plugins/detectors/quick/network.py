"""The quick detector: a small head on frozen DINOv2, or on a ResNet that goes on learning."""

from collections.abc import Iterable, Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from workbench.api.pretrained import DINOV2
from workbench.domain.recipe import Switches
from workbench.nn import dino
from workbench.nn.assign import assign, task_aligned
from workbench.nn.losses import complete_iou, cross_entropy, distribution_focal
from workbench.nn.network import FrozenBackboneNetwork, Network, Targets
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
        trunk = switches["trunk"]
        # DINOv2's features are kept, so it sees no mirrored picture.
        self.mirror = bool(switches["mirror"]) and trunk != "dino"
        patch = _COARSE_PATCH if trunk == "fused" else 16
        self.dino = dino.Dino(_LAYERS, patch) if trunk != "resnet" else None
        self.resnet = ResNet("resnet18", stages=3) if trunk != "dino" else None
        reach, fine = float(switches["reach"]), self.resnet.widths if self.resnet else ()
        if self.dino:
            self.top = Head(
                len(_LAYERS) * dino.WIDTH, dino.WIDTH, fine, classes, reach, dropout=0.25
            )
        else:
            self.top = Head(fine[1], fine[1], fine[:1], classes, reach, dropout=0.0)

    def start_from(self, source: str, tensors: Mapping[str, Tensor]) -> None:
        trunk = self.dino if source == DINOV2.source else self.resnet
        if trunk is not None:
            trunk.load(tensors)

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
        logits, _, boxes = output.parts()
        found = logits.sigmoid()
        return output.voted(found, boxes), found * output.classes_of(boxes).softmax(2)

    def loss(self, output: Output, truths: Targets) -> Tensor:
        logits, sides, boxes = output.parts()
        found = logits.sigmoid()
        one_kind = truths._replace(classes=torch.zeros_like(truths.classes))
        wanted = assign(task_aligned, found, boxes, output.cells, one_kind)
        objectness = cross_entropy(logits, wanted.scores) * (found - wanted.scores).square()

        at = wanted.likely_positives(truths)
        quality, true, centres = wanted.quality[at], wanted.boxes[at], output.cells.centres[at[1]]
        distances = torch.cat([centres - true[..., :2], true[..., 2:] - centres], 2).clamp_min(0)
        spread = distribution_focal(
            sides[at].log_softmax(3), (distances / output.reach).sqrt() * (BINS - 1)
        )
        # On the CPU, grid_sample's backward pass crashes the process at a place that is NaN.
        classes = functional.cross_entropy(
            output.classes_of(boxes[at].nan_to_num()).transpose(1, 2),
            truths.classes.gather(1, wanted.owner[at]),
            reduction="none",
            label_smoothing=0.05,
        )
        each = 2.5 * complete_iou(boxes[at], true) + 0.5 * spread.mean(2) + 0.5 * classes
        total = (objectness[..., 0] * wanted.counted).sum() + (quality * each).sum()
        return total / quality.sum().clamp_min(1)


class Frozen(Quick, FrozenBackboneNetwork[Output]):
    """With DINOv2 alone, its features can be kept and learned from many times."""


def build(classes: int, switches: Switches) -> Quick:
    chosen = DETECTOR.chosen(switches)
    return (Frozen if chosen["trunk"] == "dino" else Quick)(classes, chosen)
