"""What a detector's torch code gives: a loss from images and targets, and detections from images.

This module loads torch, so only the module that `Detector.module` names may import it. That one
has a function `build(classes: int, switches: Switches) -> DetectionModel`.

Images are batch × RGB × height × width, from 0 to 1; the height and width are multiples of 32.
Boxes are x1, y1, x2, y2, in pixels of the image. `workbench.nn.network` has base classes for dense
one-stage detectors.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from torch import Tensor, nn


class Targets(NamedTuple):
    """The labels of a batch, padded to the same number for each image, and to at least one."""

    boxes: Tensor
    """Batch × targets × 4."""
    classes: Tensor
    """Batch × targets, counted from 0. There is no class for the background."""
    real: Tensor
    """Batch × targets: False for padding."""
    ignored: Tensor
    """Batch × regions × 4: the ignore regions. Padding has no area."""
    masks: Tensor | None = None
    """Batch × 2 × height × width, for a model that learns severity: the organs' pixels, then the
    lesions'. Each is 0 for the background, its class plus 1, or `UNKNOWN` of `domain.masks`."""

    def rows(self, chosen: slice) -> "Targets":
        """The targets of some of the images."""
        masks = None if self.masks is None else self.masks[chosen]
        boxes, classes, real, ignored = (each[chosen] for each in self[:4])
        return Targets(boxes, classes, real, ignored, masks)

    def unpadded(self) -> list[tuple[Tensor, Tensor]]:
        """Each image's own boxes and classes, which may be none. This waits for a GPU."""
        return [
            (boxes[real], classes[real])
            for boxes, classes, real in zip(self.boxes, self.classes, self.real, strict=True)
        ]


class Detections(NamedTuple):
    """One image's candidates, of any number. The caller applies the threshold and NMS."""

    boxes: Tensor
    """Candidates × 4."""
    scores: Tensor
    """Candidates × classes, from 0 to 1."""


class DetectionModel(nn.Module, ABC):
    """All that training, prediction, measuring and export ask of a detector.

    Both abstract methods may be called under autocast.
    """

    static_shapes = False
    """Whether the number and order of the candidates follow from the image's shape alone.

    A GPU then replays prediction as a CUDA graph, and export compares the candidates one by one.
    """

    @abstractmethod
    def training_loss(self, images: Tensor, targets: Targets) -> Tensor:
        """One number, whose scale does not grow with the batch. The model is in training mode."""

    @abstractmethod
    def detections(self, images: Tensor) -> list[Detections]:
        """One for each image. The model is in evaluation mode.

        Export traces this on one image, so it must not turn the height, the width or the number
        of candidates into a Python number.
        """

    def detections_and_masks(self, images: Tensor) -> tuple[list[Detections], Tensor | None]:
        """A model that has learned severity also gives masks, as `domain.masks` describes them."""
        return self.detections(images), None

    def start_from(self, source: str, tensors: Mapping[str, Tensor]) -> None:
        """Take in the pretrained weights that came from this `Weights.source`."""
        raise NotImplementedError

    def mark_pretrained(self, source: str) -> None:
        """Freeze or note the parts that came from this source, directly or by an earlier run."""

    def pretrained(self) -> Iterable[nn.Parameter]:
        """Those that a recipe's `frozen` and `pretrained_rate` apply to."""
        return ()


class FrozenBackboneModel(DetectionModel):
    """A model whose backbone never learns. Its features are made once and used many times."""

    feature_key: Hashable = None
    """Models of one class share cached features if this is equal. Set it if backbones vary."""

    @abstractmethod
    def features(self, images: Tensor) -> list[Tensor]:
        """Maps at strides that divide 32, and vectors that describe the whole image."""

    @abstractmethod
    def loss_from_features(self, features: Sequence[Tensor], targets: Targets) -> Tensor:
        """Takes those features, or the same crop of each map."""

    @abstractmethod
    def detections_from_features(self, features: Sequence[Tensor]) -> list[Detections]:
        """One for each image."""

    def training_loss(self, images: Tensor, targets: Targets) -> Tensor:
        return self.loss_from_features(self.features(images), targets)

    def detections(self, images: Tensor) -> list[Detections]:
        return self.detections_from_features(self.features(images))


class TwoViewModel(DetectionModel):
    """A model that finds large objects in a small overview, and small ones at full detail.

    Training alternates between crops, with only the small boxes, and features of overviews, with
    all boxes. `Recipe.overview_share` sets the ratio.
    """

    detail: DetectionModel
    """It learns from crops at the recipe's size."""
    overview: FrozenBackboneModel
    overview_size: int
    """An overview's longer edge; a multiple of 32."""
    max_detail_box: float
    """The root of the largest area that `detail` learns, as a share of the photo's longer edge."""

    @abstractmethod
    def shrink(self, images: Tensor) -> Tensor:
        """The overviews of whole images."""

    @abstractmethod
    def from_views(
        self, images: Tensor, overview_features: Sequence[Tensor]
    ) -> tuple[list[Detections], Tensor | None]:
        """What `detections_and_masks` gives, from features that may have been kept."""

    def training_loss(self, images: Tensor, targets: Targets) -> Tensor:
        return self.detail.training_loss(images, targets)

    def detections(self, images: Tensor) -> list[Detections]:
        return self.detections_and_masks(images)[0]

    def detections_and_masks(self, images: Tensor) -> tuple[list[Detections], Tensor | None]:
        return self.from_views(images, self.overview.features(self.shrink(images)))
