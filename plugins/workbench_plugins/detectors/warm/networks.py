"""A paper's network on a MobileNet that learns, on frozen DINOv2, or on both as two views."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from workbench.api.model import DetectionModel, Detections, Targets
from workbench.domain.recipe import Switches
from workbench.nn import dino, mobilenet
from workbench.nn.anchors import anchor_points
from workbench.nn.network import FrozenBackboneNetwork, Network
from workbench_plugins.detectors import probe
from workbench_plugins.detectors.tuning import RANGE_OVERLAP
from workbench_plugins.detectors.views import TOKEN, DinoAndMobileNet, box_edges
from workbench_plugins.detectors.warm import MIN_LARGE_BOX, OVERVIEW_SIZE
from workbench_plugins.detectors.warm.pyramid import Pyramid

PaperNetwork = Callable[[Pyramid], Network[Any]]
"""Builds a paper's neck and head on this stand-in for its backbone."""

_LAYERS = (6, 9, 12)
_TOKEN_WIDTH = len(_LAYERS) * dino.WIDTH
_DROPOUT = 0.25


def build(paper: PaperNetwork, classes: int, switches: Switches) -> DetectionModel | None:
    """None where the switches name another backbone."""
    match switches["backbone"]:
        case "dino":
            return OnDino(paper, classes)
        case "mobilenet":
            return OnMobileNet(paper, stride=8)
        case "mobilenet-16":
            return OnMobileNet(paper, stride=16)
        case "two-views":
            return TwoViews(paper, classes)
    return None


class OnMobileNet(Network[Any]):
    def __init__(self, paper: PaperNetwork, stride: int) -> None:
        super().__init__()
        self.mobilenet, self.stride = mobilenet.MobileNet(), stride
        w4, w8, w16 = mobilenet.WIDTHS
        self.top = paper(Pyramid(4 * w4 + w8 + w16 if stride == 8 else 4 * w8 + w16, stride))

    def start_from(self, source: str, tensors: Mapping[str, Tensor]) -> None:
        self.mobilenet.load(tensors)

    def mark_pretrained(self, source: str) -> None:
        self.mobilenet.freeze_first_stage()

    def pretrained(self) -> Iterable[nn.Parameter]:
        return self.mobilenet.parameters()

    def forward(self, images: Tensor) -> Any:
        stride4, stride8, stride16 = self.mobilenet(images)
        if self.stride == 8:
            enlarged = functional.interpolate(stride16, scale_factor=2.0)
            maps = [functional.pixel_unshuffle(stride4, 2), stride8, enlarged]
        else:
            maps = [functional.pixel_unshuffle(stride8, 2), stride16]
        return self.top(torch.cat(maps, 1))

    def loss(self, output: Any, targets: Targets) -> Tensor:
        return self.top.loss(output, targets)

    def decode(self, output: Any) -> tuple[Tensor, Tensor]:
        return self.top.decode(output)


class Probed(NamedTuple):
    paper: Any
    """The output of the paper's head."""
    classes: Tensor
    """A map of logits for the boxes that are found here; below it, those for smaller ones."""

    @property
    def extent(self) -> Tensor:
        """The image's width and height."""
        return anchor_points([self.classes], [TOKEN]).centres[-1] + TOKEN / 2


class OnDino(FrozenBackboneNetwork[Probed]):
    """The paper's head finds the boxes, and a linear probe of the tokens votes on their classes."""

    def __init__(self, paper: PaperNetwork, classes: int, min_box: float = 0.0) -> None:
        """Boxes under `min_box` pixels are only named, for another view that finds them."""
        super().__init__()
        self.dino, self.min_box = dino.Dino(_LAYERS, TOKEN), min_box
        self.top = paper(Pyramid(_TOKEN_WIDTH, TOKEN))
        self.probe = probe.zeroed_linear(_TOKEN_WIDTH, 2 * classes)
        self.context = probe.zeroed_linear(dino.WIDTH, 2 * classes)

    def start_from(self, source: str, tensors: Mapping[str, Tensor]) -> None:
        self.dino.load(tensors)

    def features(self, images: Tensor) -> list[Tensor]:
        return list(self.dino(images))

    def head(self, features: Sequence[Tensor]) -> Probed:
        tokens = functional.dropout2d(features[0], _DROPOUT, self.training)
        summary = functional.dropout(features[1], _DROPOUT, self.training)
        return Probed(
            self.top(tokens), probe.linear_probe(tokens, summary, self.probe, self.context)
        )

    def loss(self, output: Probed, targets: Targets) -> Tensor:
        edges = box_edges(targets)
        large = targets.real & (edges >= self.min_box)
        small = targets.real & (edges < RANGE_OVERLAP * self.min_box)
        logits = probe.logits_in_boxes(output.classes, targets.boxes, output.extent).chunk(2, 2)
        return (
            self.top.loss(output.paper, targets._replace(real=large))
            + probe.naming_loss(logits[0], targets.classes, large)
            + probe.naming_loss(logits[1], targets.classes, small)
        )

    def decode(self, output: Probed) -> tuple[Tensor, Tensor]:
        boxes, scores = self.top.decode(output.paper)
        votes = probe.logits_in_boxes(output.classes.chunk(2, 1)[0], boxes, output.extent)
        return boxes, _with_votes(scores, votes)


class TwoViews(DinoAndMobileNet):
    """Each view has a neck and a head of its own, and the overview votes on the small boxes."""

    detail: OnMobileNet
    overview: OnDino

    def __init__(self, paper: PaperNetwork, classes: int) -> None:
        super().__init__()
        self.detail = OnMobileNet(paper, stride=8)
        self.overview = OnDino(paper, classes, MIN_LARGE_BOX * OVERVIEW_SIZE)
        self.overview_size, self.max_detail_box = OVERVIEW_SIZE, RANGE_OVERLAP * MIN_LARGE_BOX

    def from_views(
        self, images: Tensor, overview_features: Sequence[Tensor]
    ) -> tuple[list[Detections], Tensor | None]:
        detail, overview = self.detail(images), self.overview.head(overview_features)
        with torch.autocast(images.device.type, enabled=False):
            extent = anchor_points([images[:, :, ::32, ::32]], [32]).centres[-1] + 16
            small_boxes, small_scores = self.detail.decode(detail)
            votes = probe.logits_in_boxes(overview.classes.chunk(2, 1)[1], small_boxes, extent, 1)
            large_boxes, large_scores = self.overview.decode(overview)
            scale = extent / overview.extent
            boxes = torch.cat([small_boxes, large_boxes * torch.cat([scale, scale])], 1)
            scores = torch.cat([_with_votes(small_scores, votes), large_scores], 1)
            return list(map(Detections, boxes.unbind(), scores.unbind())), None


def _with_votes(scores: Tensor, votes: Tensor) -> Tensor:
    """The head's confidence in each box, shared among the classes by both opinions."""
    return scores.amax(2, keepdim=True) * (votes + (scores + 1e-6).log()).softmax(2)
