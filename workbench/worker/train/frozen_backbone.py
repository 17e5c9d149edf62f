"""Runs a frozen trunk as fast as the hardware allows."""

import sys
from collections.abc import Hashable, Sequence
from copy import deepcopy

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from workbench.domain.clock import working_seconds
from workbench.domain.errors import out_of_memory
from workbench.imaging.decode import Pixels
from workbench.nn.network import FrozenBackboneNetwork
from workbench.worker.hardware import Hardware


class FeatureExtractor:
    def __init__(self, network: FrozenBackboneNetwork[object], hardware: Hardware) -> None:
        self._original, self._hardware = network, hardware
        # A copy in bf16 spares autocast's conversions. fp16 could overflow, and is not used.
        self.dtype = torch.bfloat16 if hardware.dtype == torch.bfloat16 else torch.float32
        self._network = deepcopy(network).eval().to(self.dtype)
        self._part = sys.maxsize
        """How many pictures go through at once."""

    def use_full_precision(self) -> None:
        """Whoever keeps features sees `dtype` change, and makes them again."""
        if self.dtype != torch.float32:
            self.dtype, self._network = torch.float32, deepcopy(self._original).eval()

    def __call__(self, pixels: Pixels) -> list[Tensor]:
        """The features. Where the memory runs out, fewer pictures go at once from then on."""
        while True:
            try:
                if len(pixels) <= self._part:
                    return self._features(pixels)
                starts = range(0, len(pixels), self._part)
                parts = [self._features(pixels[at : at + self._part]) for at in starts]
                return [torch.cat(same) for same in zip(*parts, strict=True)]
            except RuntimeError as error:
                if min(self._part, len(pixels)) == 1 or not out_of_memory(error):
                    raise
            self._part = min(self._part, len(pixels)) // 2

    @torch.no_grad()
    def _features(self, pixels: Pixels) -> list[Tensor]:
        """They are stored in bf16, which has the range of fp32 at half the size."""
        images = self._hardware.images(self._hardware.tensor(pixels)).to(self.dtype)
        return [each.to(torch.bfloat16) for each in self._network.features(images)]


class ValidationFeatureCache:
    """Looks at pictures with a network. A frozen trunk sees each only once, while there is room."""

    def __init__(self, limit: int = 500_000_000) -> None:
        self.seconds = 0.0
        """Spent on the features that are kept."""
        self._limit = self._room = limit
        self._dtype: torch.dtype | None = None
        self._features: dict[Hashable, list[Tensor]] = {}

    @torch.inference_mode()
    def look(
        self,
        network: FrozenBackboneNetwork[object],
        trunk: FeatureExtractor,
        pixels: Pixels,
        names: Sequence[Hashable],
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        if trunk.dtype != self._dtype:
            self._dtype, self._room, self._features = trunk.dtype, self._limit, {}
        features = self._features.get(tuple(names))
        if features is None:
            began = working_seconds()
            features = trunk(pixels)
            self._room -= sum(each.nbytes for each in features)
            if self._room >= 0:
                self._features[tuple(names)] = features
                self.seconds += working_seconds() - began
        boxes, scores = network.decode(network.head([each.float() for each in features]))
        return boxes.cpu().numpy(), scores.cpu().numpy()
