"""Runs a frozen backbone as fast as the hardware allows."""

import sys
from collections.abc import Hashable, Sequence
from copy import deepcopy

import torch
from torch import Tensor

from workbench.api.model import DetectionModel, FrozenBackboneModel, TwoViewModel
from workbench.domain.clock import working_seconds
from workbench.domain.errors import out_of_memory
from workbench.imaging.decode import Pixels
from workbench.nn import dino
from workbench.nn.int8 import int8_supported
from workbench.worker.hardware import Hardware
from workbench.worker.predict import Outputs, to_arrays


class FeatureExtractor:
    def __init__(self, model: FrozenBackboneModel | TwoViewModel, hardware: Hardware) -> None:
        self.model, self.hardware = model, hardware
        # A copy in bf16 spares autocast's conversions. fp16 could overflow, and is not used.
        self.dtype = torch.bfloat16 if hardware.dtype == torch.bfloat16 else torch.float32
        self._copy = self._fast_copy()
        self._micro_batch = sys.maxsize
        """How many images go through at once."""

    def _fast_copy(self) -> FrozenBackboneModel:
        copy = deepcopy(frozen_part(self.model)).eval().to(self.dtype)
        if self.dtype == torch.float32 and self.hardware.device.type == "cpu" and int8_supported():
            for block in [each for each in copy.modules() if isinstance(each, dino.Block)]:
                block.quantise()
        return copy

    def use_full_precision(self) -> None:
        """Whoever keeps features sees `dtype` change, and makes them again."""
        if self.dtype != torch.float32:
            self.dtype = torch.float32
            self._copy = self._fast_copy()

    def __call__(self, pixels: Pixels, *, full_size: bool = False) -> list[Tensor]:
        """The features. Where the memory runs out, fewer images go at once from then on.

        For a model with two views, the images are overviews unless they have their `full_size`.
        """
        while True:
            size = min(self._micro_batch, len(pixels))
            try:
                if size == len(pixels):
                    return self._features(pixels, full_size)
                starts = range(0, len(pixels), size)
                chunks = [self._features(pixels[at : at + size], full_size) for at in starts]
                return [torch.cat(level) for level in zip(*chunks, strict=True)]
            except RuntimeError as error:
                if size == 1 or not out_of_memory(error):
                    raise
            self._micro_batch = size // 2

    @torch.no_grad()
    def _features(self, pixels: Pixels, full_size: bool) -> list[Tensor]:
        """They are stored in bf16, which has the range of fp32 at half the size."""
        images = self.hardware.images(self.hardware.tensor(pixels))
        if full_size and isinstance(self.model, TwoViewModel):
            images = self.model.shrink(images)
        return [each.to(torch.bfloat16) for each in self._copy.features(images.to(self.dtype))]


def frozen_part(model: DetectionModel) -> FrozenBackboneModel:
    """What learns from the features."""
    part = model.overview if isinstance(model, TwoViewModel) else model
    assert isinstance(part, FrozenBackboneModel)
    return part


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
        model: FrozenBackboneModel | TwoViewModel,
        extractor: FeatureExtractor,
        pixels: Pixels,
        keys: Sequence[Hashable],
    ) -> Outputs:
        if extractor.dtype != self._dtype:
            self._dtype, self._free_bytes, self._features = extractor.dtype, self._limit, {}
        features = self._features.get(tuple(keys))
        if features is None:
            began = working_seconds()
            features = extractor(pixels, full_size=True)
            self._free_bytes -= sum(each.nbytes for each in features)
            if self._free_bytes >= 0:
                self._features[tuple(keys)] = features
                self.seconds += working_seconds() - began
        features = [each.float() for each in features]
        if isinstance(model, FrozenBackboneModel):
            return to_arrays(model.detections_from_features(features))
        images = extractor.hardware.images(extractor.hardware.tensor(pixels))
        return to_arrays(model.from_views(images, features)[0])
