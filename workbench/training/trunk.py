"""Runs a frozen trunk as fast as the hardware allows."""

import time
from collections.abc import Hashable, Sequence
from copy import deepcopy

import numpy as np
import torch
from numpy.typing import NDArray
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


class KeptFeatures:
    """Looks at pictures with a network. A frozen trunk sees each only once, while there is room."""

    def __init__(self, limit: int = 500_000_000) -> None:
        self.seconds = 0.0
        """Spent on the features that are kept."""
        self._room = limit
        self._features: dict[Hashable, list[Tensor]] = {}

    @torch.inference_mode()
    def look(
        self, network: FrozenTrunk[object], trunk: Trunk, pixels: Pixels, names: Sequence[Hashable]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        features = self._features.get(tuple(names))
        if features is None:
            began = time.monotonic()
            features = trunk(pixels)
            self._room -= sum(each.nbytes for each in features)
            if self._room >= 0:
                self._features[tuple(names)] = features
                self.seconds += time.monotonic() - began
        boxes, scores = network.decode(network.head([each.float() for each in features]))
        return boxes.cpu().numpy(), scores.cpu().numpy()
