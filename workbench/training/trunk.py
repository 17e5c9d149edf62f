"""Runs a frozen trunk as fast as the hardware allows."""

from copy import deepcopy

import torch
from torch import Tensor

from workbench.imaging.decode import Pixels
from workbench.nn.network import FrozenTrunk
from workbench.training.hardware import Hardware


class Trunk:
    def __init__(self, network: FrozenTrunk[object], hardware: Hardware) -> None:
        self._hardware = hardware
        # A copy in bf16 spares autocast's conversions. fp16 could overflow, and is not used.
        self._dtype = torch.bfloat16 if hardware.dtype == torch.bfloat16 else torch.float32
        self._network = deepcopy(network).eval().to(self._dtype)

    @torch.no_grad()
    def __call__(self, pixels: Pixels) -> list[Tensor]:
        """The features, in the precision in which they are stored."""
        images = self._hardware.images(self._hardware.tensor(pixels)).to(self._dtype)
        return [each.to(torch.bfloat16) for each in self._network.features(images)]
