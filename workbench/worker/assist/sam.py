"""SAM 2.1: from points or a box on a photo to the masks of what they may mean."""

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
from workbench.imaging.decode import Pixels, open_photo, upright, upright_size
from workbench.imaging.masks import outline_of
from workbench.jobs.job import Region
from workbench.nn.resnet import imagenet_normalise
from workbench.worker.hardware import choose_hardware
from workbench.worker.train.initial_weights import read_tensors

_INPUT_SIZE, _MASK_SIZE = 1024, 512
_STRIDES = (4, 8, 16)
_TOP_LEFT, _BOTTOM_RIGHT = 2, 3
"""SAM's labels for the corners of a box."""


class Sam:
    def __init__(self, weights: Path, between_layers: Callable[[], None] = lambda: None) -> None:
        """`between_layers` is called many times during an encoding, and may raise to give it up."""
        self.hardware = choose_hardware()
        model = Sam2Model.from_pretrained(
            None, config=Sam2Config(), state_dict=read_tensors(weights)
        )
        self._model = self.hardware.place(model).requires_grad_(False)
        for layer in self._model.vision_encoder.modules():
            if isinstance(layer, torch.nn.Linear | torch.nn.Conv2d):
                layer.register_forward_pre_hook(lambda *_: between_layers())

    @torch.inference_mode()
    def encode(self, region: Region) -> list[Tensor]:
        left, top, right, bottom = region.corners
        with open_photo(region.path) as file:
            longest = max(upright_size(file))
            image = upright(file, round(longest * _INPUT_SIZE / max(right - left, bottom - top)))
        scale = max(image.size) / longest
        corners = np.minimum(np.multiply(region.corners, scale), np.tile(image.size, 2))
        crop = image.resize(
            (_INPUT_SIZE, _INPUT_SIZE), Image.Resampling.BILINEAR, tuple(corners.tolist())
        )
        images = self.hardware.images(self.hardware.tensor(np.array(crop)[None]))
        with self.hardware.autocast():
            embeddings: list[Tensor] = self._model.get_image_embeddings(imagenet_normalise(images))
        return embeddings

    def outlines(
        self,
        region: Region,
        embeddings: list[Tensor],
        points: Sequence[tuple[float, float, bool]],
        usual_size: Sequence[float],
    ) -> Boxes:
        """Three from the points alone. With a `usual_size`, three more, of class 1."""
        origin = np.array(region.corners[:2])
        size = np.subtract(region.corners[2:], region.corners[:2])
        mask_to_photo = np.column_stack([np.diag(size / _MASK_SIZE), origin])
        clicks = np.array(points, float)
        positives = clicks[clicks[:, 2] > 0, :2]
        prompts = [clicks]
        if len(usual_size):
            centre, half = positives.mean(axis=0), np.divide(usual_size, 2)
            box_prompt = [(*(centre - half), _TOP_LEFT), (*(centre + half), _BOTTOM_RIGHT)]
            prompts.append(np.vstack([box_prompt, clicks]))
        outlines, classes, scores = [], [], []
        for class_index, prompt in enumerate(prompts):
            masks, ious = self._masks(embeddings, (prompt[:, :2] - origin) / size, prompt[:, 2])
            for mask, iou in zip(masks, ious, strict=True):
                if outline := outline_of(_without_specks(mask, (positives - origin) / size)):
                    outlines.append(outline.transformed(mask_to_photo))
                    classes.append(class_index)
                    scores.append(iou)
        corners = [outline.bounds for outline in outlines]
        boxes = Boxes.of(corners, classes, scores=scores, outlines=outlines)
        return boxes[boxes.sizes.min(axis=1) >= 1]

    @torch.inference_mode()
    def box_logits(self, crop: Pixels, corners: Floats) -> tuple[NDArray[np.float32], list[float]]:
        """Three masks for a box on a small square crop, with their estimated IoUs.

        The corners are 2 × 2 shares of the crop. `Sam2Model` takes only its full size, so its parts
        are called here. The positional encoding is that of a window in the middle of a full input,
        as SAM's sense of scale depends on it.
        """
        model, span = self._model, len(crop) / _INPUT_SIZE
        images = imagenet_normalise(self.hardware.images(self.hardware.tensor(crop[None])))
        cells = len(crop) // _STRIDES[-1]
        centres = 0.5 + span * ((np.arange(cells) + 0.5) / cells - 0.5)
        grid = np.stack(np.meshgrid(centres, centres), axis=-1).astype(np.float32)
        box = (0.5 + span * (corners - 0.5)) * _INPUT_SIZE - 0.5  # SAM adds that half pixel again.
        with self.hardware.autocast():
            levels = model.get_image_features(images, return_dict=True).fpn_hidden_states
            *fine, coarse = (
                level.permute(1, 2, 0).unflatten(2, (len(crop) // stride, -1))
                for level, stride in zip(levels, _STRIDES, strict=True)
            )
            sparse, dense = model.prompt_encoder(
                input_points=None,
                input_labels=None,
                input_boxes=self.hardware.tensor(box.astype(np.float32).reshape(1, 1, 4)),
                input_masks=None,
            )
            positions = model.shared_image_embedding(self.hardware.tensor(grid))
            logits, ious, *_ = model.mask_decoder(
                image_embeddings=coarse + model.no_memory_embedding.view(1, -1, 1, 1),
                image_positional_embeddings=positions.permute(2, 0, 1)[None],
                sparse_prompt_embeddings=sparse,
                dense_prompt_embeddings=dense[..., :cells, :cells],
                multimask_output=True,
                high_resolution_features=fine,
            )
        return logits[0, 0].float().cpu().numpy(), ious.flatten().tolist()

    @torch.inference_mode()
    def _masks(
        self, embeddings: list[Tensor], points: Floats, labels: Floats
    ) -> tuple[NDArray[np.bool_], list[float]]:
        """Three masks with their estimated IoUs. The points are in shares of the region."""
        in_pixels = np.asarray(points.clip(0, 1) * _INPUT_SIZE, np.float32)
        with self.hardware.autocast():
            output = self._model(
                input_points=self.hardware.tensor(in_pixels)[None, None],
                input_labels=self.hardware.tensor(labels.astype(np.int64))[None, None],
                image_embeddings=embeddings,
                multimask_output=True,
            )
        logits = functional.interpolate(output.pred_masks[0].float(), _MASK_SIZE, mode="bilinear")
        return (logits[0] > 0).cpu().numpy(), output.iou_scores.flatten().tolist()


def _without_specks(mask: NDArray[np.bool_], points: Floats) -> NDArray[np.bool_]:
    """The large connected components, and those under the points. Specks would stretch the box."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    if count <= 2:  # Component 0 is the background.
        return mask
    components = np.asarray(labels, np.int32)
    x, y = (points * _MASK_SIZE).astype(int).clip(0, _MASK_SIZE - 1).T
    areas = stats[:, cv2.CC_STAT_AREA]
    # A leaf that a twig crosses falls into pieces, and each large one belongs to it.
    kept: NDArray[np.bool_] = areas >= 0.3 * areas[1:].max()
    kept[components[y, x]] = True
    kept[0] = False
    return kept.take(components)
