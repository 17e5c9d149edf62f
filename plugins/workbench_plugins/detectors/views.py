"""What models with two views share: frozen DINOv2 on the overview, and a MobileNet for detail."""

from collections.abc import Iterable, Mapping

from torch import Tensor, nn
from torch.nn import functional

from workbench.api.model import DetectionModel, Targets, TwoViewModel
from workbench.api.pretrained import DINOV2

TOKEN = 16
"""Pixels of the overview, each way."""
_SUPERSAMPLING = 3
"""ONNX export has no antialiased resize, so an overview is made this much too large and pooled."""


class DinoAndMobileNet(TwoViewModel):
    static_shapes = True

    def _view_for(self, source: str) -> DetectionModel:
        return self.overview if source == DINOV2.source else self.detail

    def start_from(self, source: str, tensors: Mapping[str, Tensor]) -> None:
        self._view_for(source).start_from(source, tensors)

    def mark_pretrained(self, source: str) -> None:
        self._view_for(source).mark_pretrained(source)

    def pretrained(self) -> Iterable[nn.Parameter]:
        return self.detail.pretrained()

    def shrink(self, images: Tensor) -> Tensor:
        height, width = images.shape[2:]
        longer = (height + width + abs(height - width)) // 2  # Export cannot trace `max`.
        tokens = self.overview_size // TOKEN
        size = [
            (length * tokens + longer - 1) // longer * TOKEN * _SUPERSAMPLING
            for length in (height, width)
        ]
        resized = functional.interpolate(images, size, mode="bilinear")
        return functional.avg_pool2d(resized, _SUPERSAMPLING)


def box_edges(targets: Targets) -> Tensor:
    """The root of each box's area, which decides its view."""
    return (targets.boxes[..., 2:] - targets.boxes[..., :2]).prod(2).sqrt()
