"""SAM 2.1: from points on a photo to the boxes of what they may mean."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from torch.nn import functional
from transformers import Sam2Config, Sam2Model

from workbench.domain.boxes import Boxes, Floats
from workbench.imaging.decode import opened, upright, upright_size
from workbench.jobs.job import Region
from workbench.nn.resnet import standardised
from workbench.worker.hardware import choose_hardware
from workbench.worker.train.initial_weights import read_tensors

_SIDE, _MASK = 1024, 512
_TOP_LEFT, _BOTTOM_RIGHT = 2, 3
"""SAM's labels for the corners of a box."""


class Sam:
    def __init__(self, weights: Path, meanwhile: Callable[[], None] = lambda: None) -> None:
        """`meanwhile` is called many times during an encoding, and may raise to give it up."""
        self.hardware = choose_hardware()
        model = Sam2Model.from_pretrained(
            None, config=Sam2Config(), state_dict=read_tensors(weights)
        )
        self._model = self.hardware.place(model).requires_grad_(False)
        for layer in self._model.vision_encoder.modules():
            if isinstance(layer, torch.nn.Linear | torch.nn.Conv2d):
                layer.register_forward_pre_hook(lambda *_: meanwhile())

    @torch.inference_mode()
    def encode(self, region: Region) -> list[Tensor]:
        left, top, right, bottom = region.corners
        with opened(region.path) as image:
            longest = max(upright_size(image))
            picture = upright(image, round(longest * _SIDE / max(right - left, bottom - top)))
        scale = max(picture.size) / longest
        corners = np.minimum(np.multiply(region.corners, scale), picture.size * 2)
        part = picture.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, tuple(corners.tolist()))
        images = standardised(self.hardware.images(self.hardware.tensor(np.array(part)[None])))
        with self.hardware.autocast():
            encoded: list[Tensor] = self._model.get_image_embeddings(images)
        return encoded

    def outlines(
        self,
        region: Region,
        encoded: list[Tensor],
        points: Sequence[tuple[float, float, bool]],
        usual: Sequence[float],
    ) -> Boxes:
        """Three from the points alone. With a `usual` size, three more, of class 1."""
        origin = np.array(region.corners[:2])
        size = np.subtract(region.corners[2:], region.corners[:2])
        given = np.array(points, float)
        prompts = [given]
        if len(usual):
            middle, half = given[given[:, 2] > 0, :2].mean(axis=0), np.divide(usual, 2)
            frame = [(*(middle - half), _TOP_LEFT), (*(middle + half), _BOTTOM_RIGHT)]
            prompts.append(np.vstack([frame, given]))
        corners, scores = [], []
        for prompt in prompts:
            masks, sureness = self._masks(encoded, (prompt[:, :2] - origin) / size, prompt[:, 2])
            own = (given[given[:, 2] > 0, :2] - origin) / size
            corners += [
                _extent(mask, own) * np.tile(size, 2) + np.tile(origin, 2) for mask in masks
            ]
            scores += sureness
        found = Boxes.of(corners, np.arange(len(scores)) // 3, scores=scores)
        return found[found.sizes.min(axis=1) >= 1]

    @torch.inference_mode()
    def _masks(
        self, encoded: list[Tensor], shares: Floats, labels: Floats
    ) -> tuple[NDArray[np.bool_], list[float]]:
        with self.hardware.autocast():
            output = self._model(
                input_points=self.hardware.tensor(
                    np.asarray(shares.clip(0, 1) * _SIDE, np.float32)
                )[None, None],
                input_labels=self.hardware.tensor(labels.astype(np.int64))[None, None],
                image_embeddings=encoded,
                multimask_output=True,
            )
        logits = functional.interpolate(output.pred_masks[0].float(), _MASK, mode="bilinear")[0]
        return (logits > 0).cpu().numpy(), output.iou_scores.flatten().tolist()


def _extent(mask: NDArray[np.bool_], points: Floats) -> Floats:
    """Of the patches nearest to the points, in shares. Stray specks would stretch the box."""
    count, patches, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    if count == 1:
        return np.zeros(4)
    x, y = (points * _MASK).astype(int).clip(0, _MASK - 1).T
    areas = stats[1:, cv2.CC_STAT_AREA]
    # A leaf that a twig crosses falls into parts, and each large one belongs to it.
    kept = stats[1:][(areas >= 0.3 * areas.max()) | np.isin(np.arange(1, count), patches[y, x])]
    low, high = kept[:, :2], kept[:, :2] + kept[:, 2:4]
    extent: Floats = np.concatenate([low.min(axis=0), high.max(axis=0)]) / _MASK
    return extent
