"""Base classes for dense one-stage detectors, which predict a box at every anchor point."""

from abc import abstractmethod
from collections.abc import Sequence
from importlib import import_module
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from workbench.api.model import DetectionModel, Detections, FrozenBackboneModel, Targets
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.recipe import Switches
from workbench.nn.anchors import STRIDES

Output = TypeVar("Output")


class Network(DetectionModel, Generic[Output]):
    """Only `forward` runs in mixed precision, so `loss` and `decode` convert what they need."""

    static_shapes = True

    @abstractmethod
    def forward(self, images: Tensor) -> Output:
        """The raw output of the head."""

    @abstractmethod
    def loss(self, output: Output, targets: Targets, /) -> Tensor:
        """One number, whose scale does not grow with the batch."""

    @abstractmethod
    def decode(self, output: Output) -> tuple[Tensor, Tensor]:
        """Boxes (batch × anchors × 4) and scores (batch × anchors × classes)."""

    def training_loss(self, images: Tensor, targets: Targets) -> Tensor:
        return self._full_precision_loss(self(images), targets)

    def detections(self, images: Tensor) -> list[Detections]:
        return self._full_precision_detections(self(images), images.device)

    def _full_precision_loss(self, output: Output, targets: Targets) -> Tensor:
        with torch.autocast(targets.boxes.device.type, enabled=False):
            return self.loss(output, targets)

    def _full_precision_detections(self, output: Output, device: torch.device) -> list[Detections]:
        with torch.autocast(device.type, enabled=False):
            boxes, scores = self.decode(output)
        return list(map(Detections, boxes.unbind(), scores.unbind()))


class FrozenBackboneNetwork(Network[Output], FrozenBackboneModel):
    """A dense detector whose `forward` is split into a frozen `features` and a `head`."""

    @abstractmethod
    def head(self, features: Sequence[Tensor]) -> Output:
        """Takes the features, or the same crop of each map."""

    def forward(self, images: Tensor) -> Output:
        return self.head(self.features(images))

    def loss_from_features(self, features: Sequence[Tensor], targets: Targets) -> Tensor:
        return self._full_precision_loss(self.head(features), targets)

    def detections_from_features(self, features: Sequence[Tensor]) -> list[Detections]:
        return self._full_precision_detections(self.head(features), features[0].device)


class Backbone(nn.Module):
    """Gives a list of features, at its `strides`. A neck needs to know only `widths`."""

    widths: tuple[int, ...]
    strides: tuple[int, ...] = STRIDES


def build_network(module: str, classes: int, switches: Switches) -> DetectionModel:
    """A new model of any detector, dense or not, from the module that its record names."""
    try:
        plugin = import_module(module)
    except ImportError as error:
        raise UserError(
            tr(
                "The detector's code did not load ({error}); install its plugin on this computer.",
                error=error,
            )
        ) from error
    model: DetectionModel = plugin.build(classes, switches)
    return model


def as_images(pixels: Tensor) -> Tensor:
    """A model's input, from batch × height × width × RGB in bytes."""
    return pixels.permute(0, 3, 1, 2).to(torch.float32) / 255


def count_parameters(model: nn.Module) -> int:
    return sum(parameter.numel() for parameter in model.parameters())


Truths, FrozenTrunk = Targets, FrozenBackboneNetwork
"""Their names in version 1 of the plugin API."""
