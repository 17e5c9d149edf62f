"""Runs a frozen backbone as fast as the hardware allows."""

import sys
from collections.abc import Hashable, Sequence
from copy import deepcopy

import torch
from torch import Tensor

from workbench.api.model import FrozenBackboneModel
from workbench.domain.clock import working_seconds
from workbench.domain.errors import out_of_memory
from workbench.imaging.decode import Pixels
from workbench.worker.hardware import Hardware
from workbench.worker.predict import Outputs, to_arrays


class FeatureExtractor:
    def __init__(self, model: FrozenBackboneModel, hardware: Hardware) -> None:
        self._original, self._hardware = model, hardware
        # A copy in bf16 spares autocast's conversions. fp16 could overflow, and is not used.
        self.dtype = torch.bfloat16 if hardware.dtype == torch.bfloat16 else torch.float32
        self._model = deepcopy(model).eval().to(self.dtype)
        self._micro_batch = sys.maxsize
        """How many images go through at once."""

    def use_full_precision(self) -> None:
        """Whoever keeps features sees `dtype` change, and makes them again."""
        if self.dtype != torch.float32:
            self.dtype, self._model = torch.float32, deepcopy(self._original).eval()

    def __call__(self, pixels: Pixels) -> list[Tensor]:
        """The features. Where the memory runs out, fewer images go at once from then on."""
        while True:
            size = min(self._micro_batch, len(pixels))
            try:
                if size == len(pixels):
                    return self._features(pixels)
                starts = range(0, len(pixels), size)
                chunks = [self._features(pixels[start : start + size]) for start in starts]
                return [torch.cat(level) for level in zip(*chunks, strict=True)]
            except RuntimeError as error:
                if size == 1 or not out_of_memory(error):
                    raise
            self._micro_batch = size // 2

    @torch.no_grad()
    def _features(self, pixels: Pixels) -> list[Tensor]:
        """They are stored in bf16, which has the range of fp32 at half the size."""
        images = self._hardware.images(self._hardware.tensor(pixels)).to(self.dtype)
        return [each.to(torch.bfloat16) for each in self._model.features(images)]


class ValidationFeatureCache:
    """Predicts so that a frozen backbone sees each image only once, while there is room."""

    def __init__(self, limit: int = 500_000_000) -> None:
        self.seconds = 0.0
        """Spent on the features that are kept."""
        self._limit = self._free_bytes = limit
        self._dtype: torch.dtype | None = None
        self._features: dict[Hashable, list[Tensor]] = {}

    @torch.inference_mode()
    def predict(
        self,
        model: FrozenBackboneModel,
        extractor: FeatureExtractor,
        pixels: Pixels,
        keys: Sequence[Hashable],
    ) -> Outputs:
        if extractor.dtype != self._dtype:
            self._dtype, self._free_bytes, self._features = extractor.dtype, self._limit, {}
        features = self._features.get(tuple(keys))
        if features is None:
            began = working_seconds()
            features = extractor(pixels)
            self._free_bytes -= sum(each.nbytes for each in features)
            if self._free_bytes >= 0:
                self._features[tuple(keys)] = features
                self.seconds += working_seconds() - began
        return to_arrays(model.detections_from_features([each.float() for each in features]))
