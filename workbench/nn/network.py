"""What a detector's module gives to the one training loop.

The module that `Detector.module` names has a function
`build(classes: int, switches: Switches) -> Network`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import Generic, NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from workbench.domain.errors import UserError
from workbench.domain.recipe import Switches

Output = TypeVar("Output")


class Targets(NamedTuple):
    """The labels of a batch, padded to the same number for each picture, and to at least one."""

    boxes: Tensor
    """Pictures × truths × 4: corners, in pixels of the input."""
    classes: Tensor
    """Pictures × truths."""
    real: Tensor
    """Pictures × truths: False for padding."""
    ignored: Tensor
    """Pictures × regions × 4: the ignore regions. Padding has no area."""


class Network(nn.Module, ABC, Generic[Output]):
    """Only `forward` runs in mixed precision, so the other two convert what they need."""

    @abstractmethod
    def forward(self, images: Tensor) -> Output:
        """Takes pictures × RGB × height × width, from 0 to 1. The sides are multiples of 32."""

    @abstractmethod
    def loss(self, output: Output, truths: Targets) -> Tensor:
        """One number, whose scale does not grow with the batch."""

    @abstractmethod
    def decode(self, output: Output) -> tuple[Tensor, Tensor]:
        """Corners (pictures × cells × 4) and confidences (pictures × cells × classes)."""

    def start_from(self, source: str, tensors: Mapping[str, Tensor]) -> None:
        """Take in the pretrained weights that came from this `Weights.source`."""
        raise NotImplementedError

    def mark_pretrained(self, source: str) -> None:
        """Freeze or note the parts that came from this source, directly or by an earlier run."""

    def pretrained(self) -> Iterable[nn.Parameter]:
        """Those that a recipe's `frozen` and `pretrained_rate` apply to."""
        return ()


class FrozenBackboneNetwork(Network[Output]):
    """A network whose costly part never learns. Its features are made once and used many times."""

    @abstractmethod
    def features(self, images: Tensor) -> list[Tensor]:
        """Maps at strides that divide 32, and vectors that describe the whole picture."""

    @abstractmethod
    def head(self, features: Sequence[Tensor]) -> Output:
        """Takes those features, or the same part of each map."""

    def forward(self, images: Tensor) -> Output:
        return self.head(self.features(images))


class Backbone(nn.Module):
    """Gives a list of features, at strides 8, 16 and 32. A neck needs to know only `widths`."""

    widths: tuple[int, ...]


def build_network(module: str, classes: int, switches: Switches) -> Network[object]:
    try:
        plugin = import_module(module)
    except ImportError as error:
        raise UserError(
            f"The detector's code did not load ({error}); install its plugin on this computer."
        ) from error
    network: Network[object] = plugin.build(classes, switches)
    return network


def as_images(pixels: Tensor) -> Tensor:
    """A network's input, from pictures × height × width × RGB in bytes."""
    return pixels.permute(0, 3, 1, 2).to(torch.float32) / 255


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


Truths, FrozenTrunk = Targets, FrozenBackboneNetwork
"""Their names in version 1 of the plugin API."""
