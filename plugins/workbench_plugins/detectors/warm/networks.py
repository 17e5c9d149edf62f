"""A paper's network on a MobileNet that learns, on frozen DINOv2, or on both as two views."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from workbench.api.model import DetectionModel, Detections, Targets
from workbench.domain.recipe import Switches
from workbench.nn import mobilenet
from workbench.nn.anchors import anchor_points
from workbench.nn.losses import iou
from workbench.nn.neck import Neck
from workbench.nn.network import FrozenBackboneNetwork, Network
from workbench_plugins.detectors.probe import logits_in_boxes
from workbench_plugins.detectors.quick.head import COARSE_WIDTH
from workbench_plugins.detectors.quick.one_view import FrozenOneView
from workbench_plugins.detectors.quick.output import Output
from workbench_plugins.detectors.quick.two_views import Overview
from workbench_plugins.detectors.tuning import RANGE_OVERLAP
from workbench_plugins.detectors.views import TOKEN, DinoAndMobileNet, box_edges
from workbench_plugins.detectors.warm import LARGE_PERCENT, OVERVIEW_SIZE
from workbench_plugins.detectors.warm.pyramid import Pyramid, ResidualNeck

PaperNetwork = Callable[[Pyramid], Network[Any]]
"""Builds a paper's `neck` and head on this stand-in for its backbone."""

_QUICK: Switches = {
    "trunk": "dino",
    "reach": 384,
    "mirror": False,
    "overview": OVERVIEW_SIZE,
    "large": LARGE_PERCENT,
    "severity": False,
}
_VOTERS = 128


def build(paper: PaperNetwork, classes: int, switches: Switches) -> DetectionModel | None:
    """None where the switches name another backbone."""
    match switches["backbone"]:
        case "dino":
            return OnDino(paper, FrozenOneView(classes, _QUICK))
        case "mobilenet":
            return OnMobileNet(paper, stride=8)
        case "mobilenet-16":
            return OnMobileNet(paper, stride=16)
        case "two-views":
            return TwoViews(paper, classes)
    return None


def _on_map(paper: PaperNetwork, width: int, stride: int) -> Network[Any]:
    network = paper(Pyramid(width, stride))
    assert isinstance(network.neck, Neck)
    network.neck = ResidualNeck(network.neck)
    return network


class OnMobileNet(Network[Any]):
    def __init__(self, paper: PaperNetwork, stride: int) -> None:
        super().__init__()
        self.mobilenet, self.stride = mobilenet.MobileNet(), stride
        w4, w8, w16 = mobilenet.WIDTHS
        self.top = _on_map(paper, 4 * w4 + w8 + w16 if stride == 8 else 4 * w8 + w16, stride)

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
        boxes, scores = self.top.decode(output)
        return _box_voting(boxes, scores), scores


class OnDino(FrozenBackboneNetwork[tuple[Output, Any]]):
    """`quick`'s layers on DINOv2 are the backbone, and its loss is an auxiliary one.

    Through the paper's neck alone, they would take many times as long to learn a box's extent. The
    paper's head finds the boxes, and `quick`'s linear probe votes on their classes.
    """

    def __init__(self, paper: PaperNetwork, base: FrozenOneView, min_box: float = 0.0) -> None:
        super().__init__()
        self.base, self.min_box = base, min_box
        self.top = _on_map(paper, COARSE_WIDTH, TOKEN)

    def start_from(self, source: str, tensors: Mapping[str, Tensor]) -> None:
        self.base.start_from(source, tensors)

    def features(self, images: Tensor) -> list[Tensor]:
        return self.base.features(images)

    def head(self, features: Sequence[Tensor]) -> tuple[Output, Any]:
        base = self.base.head(features)
        return base, self.top(base.hidden)

    def loss(self, output: tuple[Output, Any], targets: Targets) -> Tensor:
        large = targets._replace(real=targets.real & (box_edges(targets) >= self.min_box))
        return self.base.loss(output[0], targets) + self.top.loss(output[1], large)

    def decode(self, output: tuple[Output, Any]) -> tuple[Tensor, Tensor]:
        boxes, scores = self.top.decode(output[1])
        return _box_voting(boxes, scores), _with_votes(scores, output[0].classes_of(boxes))


class TwoViews(DinoAndMobileNet):
    """Each view has a neck and a head of its own, and the overview votes on the small boxes."""

    detail: OnMobileNet
    overview: OnDino

    def __init__(self, paper: PaperNetwork, classes: int) -> None:
        super().__init__()
        base = Overview(classes, _QUICK)
        self.detail, self.overview = OnMobileNet(paper, stride=8), OnDino(paper, base, base.min_box)
        self.overview_size, self.max_detail_box = OVERVIEW_SIZE, RANGE_OVERLAP * LARGE_PERCENT / 100

    def from_views(
        self, images: Tensor, overview_features: Sequence[Tensor]
    ) -> tuple[list[Detections], Tensor | None]:
        detail, (base, overview) = self.detail(images), self.overview.head(overview_features)
        assert base.small_classes is not None
        with torch.autocast(images.device.type, enabled=False):
            extent = anchor_points([images[:, :1, ::32, ::32]], [32]).centres[-1] + 16
            small_boxes, small_scores = self.detail.decode(detail)
            votes = logits_in_boxes(base.small_classes, small_boxes, extent, count=1)
            large_boxes, large_scores = self.overview.decode((base, overview))
            scale = extent / base.extent
            boxes = torch.cat([small_boxes, large_boxes * torch.cat([scale, scale])], 1)
            scores = torch.cat([_with_votes(small_scores, votes), large_scores], 1)
            return list(map(Detections, boxes.unbind(), scores.unbind())), None


def _with_votes(scores: Tensor, votes: Tensor) -> Tensor:
    """The head's confidence in each box, shared among the classes by both opinions."""
    confidence = scores.sum(2, keepdim=True).clamp(max=1)
    return confidence * (votes + 0.5 * (scores + 1e-6).log()).softmax(2)


def _box_voting(boxes: Tensor, scores: Tensor) -> Tensor:
    """Each box moves to the mean of the confident ones that overlap it, on any level.

    Every weight fades to 0, so that rounding in a model file cannot move a box by much.
    """
    confidence = scores.amax(2, keepdim=True).square()
    padded = functional.pad(torch.cat([boxes, confidence], 2), (0, 0, 0, _VOTERS))
    best = padded[..., 4:].topk(_VOTERS, 1).indices
    voters = padded.gather(1, best.expand(-1, -1, 5))
    least = voters[:, -1:, 4:]
    closeness = ((iou(boxes[:, :, None], voters[:, None, :, :4]) - 0.4).relu() / 0.6).square()
    weights = closeness * (voters[..., 4:] - least).transpose(1, 2)
    own = torch.minimum(confidence, least) + 1e-8
    return (weights @ voters[..., :4] + own * boxes) / (weights.sum(2, keepdim=True) + own)
